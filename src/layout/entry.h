/*
 * The files and folders of a run are described by static tables of entries. Those that come with a
 * model are in layout/folders/, and those that only one format has are in layout/runs/.
 */
#ifndef RANKFS_LAYOUT_ENTRY_H
#define RANKFS_LAYOUT_ENTRY_H

#include "base/strtab.h"
#include "formats/format.h"
#include "merge/content.h"

enum {
    MOST_VARIABLES = 2
};

/* Where in a run's tree a request is. */
struct place {
    struct scope scope;
    /* The names that the variable entries on the way matched, outermost first. */
    const char *names[MOST_VARIABLES];
};

typedef int render_function(const struct place *place, struct buf *out, struct error *err);
typedef struct content *open_function(const struct place *place, struct error *err);
/* Returns a pinned memo value, or NULL. */
typedef const void *model_function(const struct scope *scope, struct error *err);

/* A file or folder in a run's tree. A list of them ends with {0}. */
struct entry {
    const char *name;  /* for a variable entry, what README.txt calls it: "METRIC" */
    const char *about; /* its line in README.txt */

    /* It exists only if the run has all these traits, and the path none and all of these. */
    unsigned traits, without, with;         /* `without` and `with` are selectors */
    bool (*applies)(const struct run *run); /* and, if this is set, only if it says so */

    /* Exactly one of: */
    render_function *render;        /* a small file, computed whole; `out` is checked afterwards */
    open_function *open;            /* a large file; the place outlives the content */
    table_function *table;          /* a small table, as TSV */
    table_function *long_table;     /* one that is written a page at a time */
    const struct entry *children;   /* a folder */
    const struct entry *splice;     /* no entry, but more of this list; it has no name */
    const struct follower *follows; /* a file that grows in place; see merge/follow.h */

    /* Optional, beside `open`: sends as much of the file as needs no index; see merge/one_pass.h.
     */
    int (*send)(const struct place *place, struct sink *sink, struct error *err);

    /*
     * Makes it variable: it stands for each name that this adds. A name may have slashes, which
     * makes folders, but no empty, "." or ".." parts. The answer is kept for each scope.
     */
    int (*list)(const struct place *place, struct strtab *names, struct error *err);

    /* For this entry and all below it. Called at each lookup, so it keeps its own answer. */
    int (*depends)(const struct place *place, struct dependencies *out, struct error *err);

    /* What processes can share (index/share.h): */
    model_function *model; /* the passes for this model, which the entry and all below it need */
    bool shareable;        /* all passes of this file, which is a merge of streams */

    bool despite_damage; /* it can be read even with -o strict */
};

/*
 * What the runs of one format have beyond the views of their models. All of it is optional, and
 * most formats need none.
 */
struct layout {
    /* They come first. One that has the name of a model's file or folder takes its place. */
    const struct entry *entries;

    /* These replace the format's own, where they need a view or an analysis. */
    table_function *workers;
    int (*problems)(const struct scope *scope, struct problems *out, struct error *err);

    /* ENOENT if a selector names something that the run does not have. */
    int (*check_selection)(const struct scope *scope, struct error *err);
};

#endif
