/*
 * A run type is one kind of run: how to find it, and which files its folder has. Each is a file in
 * layout/runs/ that wires a format to its views, and a line in layout/run_types.c.
 */
#ifndef RANKFS_LAYOUT_RUN_TYPE_H
#define RANKFS_LAYOUT_RUN_TYPE_H

#include "base/strtab.h"
#include "merge/content.h"
#include "run/finder.h"
#include "run/run.h"

enum {
    MOST_VARIABLES = 2
};

/* Where in a run's tree a request is. */
struct place {
    struct scope scope;
    /* The names that the variable entries on the way matched, outermost first. */
    const char *names[MOST_VARIABLES];
};

/* Files beyond the run's inputs that a merged file is made from, such as binaries and sources. */
struct dependencies {
    uint64_t hash;
    int64_t changed;
    struct visibility visibility;
};

void dependencies_add(struct dependencies *dependencies, const struct input *input);

typedef int render_function(const struct place *place, struct buf *out, struct error *err);
typedef struct content *open_function(const struct place *place, struct error *err);

/* A file or folder in a run's tree. A list of them ends with {0}. */
struct entry {
    const char *name;  /* for a variable entry, what README.txt calls it: "METRIC" */
    const char *about; /* its line in README.txt */

    /* It exists only if the run has all these traits, and the path none and all of these. */
    unsigned traits, without, with; /* `without` and `with` are selectors */

    /* Exactly one of: */
    render_function *render;        /* a small file, computed whole; `out` is checked afterwards */
    open_function *open;            /* a large file; the place outlives the content */
    const struct entry *children;   /* a folder */
    const struct entry *splice;     /* no entry, but more of this list; it has no name */
    const struct follower *follows; /* a file that grows in place; see merge/follow.h */

    /*
     * Makes it variable: it stands for each name that this adds. A name may have slashes, which
     * makes folders, but no empty, "." or ".." parts. The answer is kept for each scope.
     */
    int (*list)(const struct place *place, struct strtab *names, struct error *err);

    /* For this entry and all below it. Called at each lookup, so it keeps its own answer. */
    int (*depends)(const struct place *place, struct dependencies *out, struct error *err);

    bool shareable; /* a merge of streams, whose passes processes can share; see index/share.h */
    bool despite_damage; /* it can be read even with -o strict */
};

struct run_type {
    const char *name;      /* its folder under merged/ */
    const char *title;     /* "TAU" */
    const char *looks_for; /* for the README.txt of a directory without runs */
    int (*find)(struct finder *finder, struct error *err);

    /* Beside README.txt, workers.tsv and check/, which every run has. */
    const struct entry *entries;
    render_function *workers;
    /* Reads every input, and appends all that is wrong. */
    int (*problems)(const struct scope *scope, struct problems *out, struct error *err);

    /*
     * As an entry's, for what all its models rest on. It counts for every file but README.txt and
     * workers.tsv, and for no fixed folder, so that listing the run's own stays cheap. May be NULL.
     */
    int (*depends)(const struct place *place, struct dependencies *out, struct error *err);

    /* The pinned models behind the shared views, for runs with the traits; or NULL. */
    const struct trace *(*trace)(const struct scope *scope, struct error *err);
    const struct profile *(*profile)(const struct scope *scope, struct error *err);

    /* If not 0, its run has the runs of other run types as parts, down to so many levels. */
    unsigned gathers;
};

/* In the order in which they may claim files, and then NULL. */
extern const struct run_type *const run_types[];

#endif
