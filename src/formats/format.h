/*
 * An input format: how to find its runs, and which models their files turn into.
 *
 * Each folder here describes itself in its format.c, and has one line in layout/formats.c. Its runs
 * then get README.txt, workers.tsv, check/ and every view of the models that they have.
 */
#ifndef RANKFS_FORMATS_FORMAT_H
#define RANKFS_FORMATS_FORMAT_H

#include "model/table.h"
#include "run/finder.h"
#include "run/run.h"

struct history;
struct log;
struct profile;
struct series;
struct sources;
struct trace;

/* Files beyond the run's inputs that a merged file is made from, such as binaries and sources. */
struct dependencies {
    uint64_t hash;
    int64_t changed;
    struct visibility visibility;
};

void dependencies_add(struct dependencies *dependencies, const struct input *input);

struct format {
    const char *name;      /* its folder under merged/ */
    const char *title;     /* "TAU" */
    const char *looks_for; /* for the README.txt of a directory without runs */

    /* Adds the runs in the finder's directory, from names and headers alone. */
    int (*find)(struct finder *finder, struct error *err);
    unsigned traits; /* those of all its runs; `find` may give a run more */

    /*
     * The models, pinned; or NULL on failure. Set those that the format has. Each is asked only of
     * a run with its trait: TRAIT_TRACE, TRAIT_PROFILE or TRAIT_LOG.
     */
    const struct trace *(*trace)(const struct scope *scope, struct error *err);
    const struct profile *(*profile)(const struct scope *scope, struct error *err);
    const struct log *(*log)(const struct scope *scope, struct error *err);

    /* With `log`: the same from the files' first lines alone; see its `scanner`. May be NULL. */
    const struct log *(*log_heads)(const struct scope *scope, struct error *err);

    /* Each rank's last collectives, pinned; or NULL on failure. If set, all its runs have them. */
    const struct history *(*history)(const struct scope *scope, struct error *err);

    /* Each rank's rows of metrics, likewise. */
    const struct series *(*series)(const struct scope *scope, struct error *err);

    /* The source files that its profile refers to, pinned, for layout/folders/sources.h. */
    const struct sources *(*sources)(const struct scope *scope, struct error *err);

    /* Its traces say who waited for whom, so its runs have efficiency/. */
    bool records_waits;

    /* workers.tsv, from names and headers alone. NULL only if its layout does that. */
    table_function *workers;

    /* Appends the problems that none of its models reports. May be NULL. */
    int (*problems)(const struct scope *scope, struct problems *out, struct error *err);

    /*
     * Adds the files beyond the run's inputs that all its models rest on. It is called at each
     * lookup, so it keeps its own answer. It does not count for README.txt, workers.tsv or fixed
     * folders, so that listing the run's own folder stays cheap. May be NULL.
     */
    int (*depends)(const struct scope *scope, struct dependencies *out, struct error *err);

    /*
     * If not 0, its run has no files of its own. Its parts are the other formats' runs in the same
     * directory, and down to so many levels below it.
     */
    unsigned gathers;
};

/* False for a run that gathers others, or that is a part of one in the directory above. */
static inline bool found_is_listed(const struct found *run)
{
    return !run->format->gathers && !run->covered;
}

/* Gives a run that `find` has added the format's traits, and the selectors of its models. */
void format_complete(struct found *run);

#endif
