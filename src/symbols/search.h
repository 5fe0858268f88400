/* Finds the binaries and sources that measurements name, which have often moved since. */
#ifndef RANKFS_SYMBOLS_SEARCH_H
#define RANKFS_SYMBOLS_SEARCH_H

#include "run/run.h"

/* A walk down from one folder stops after so many names. */
#define MOST_SEARCHED_NAMES 500000

/* Appends the path after the map= with the longest OLD that its leading folders equal. */
void path_map(const struct options *options, struct str path, struct buf *out);

/* Appends the path without a leading slash, and without empty, "." and ".." parts. */
void path_tidy(struct str path, struct buf *out);

struct wanted {
    const char *recorded;
    struct input found; /* owned; its path is NULL until one is */
    bool by_name;       /* it was not at its path */

    /* Private: */
    const char *tidy;
    size_t score, same_name;
};

struct search {
    const struct scope *scope;
    struct wanted *wanted;
    size_t count;
    bool in_results; /* look through RESULTS too */
    /* 1 if the file is of the right kind, or 0. If NULL, any regular file is. */
    int (*accept)(struct env *env, const struct input *file, struct error *err);
    struct arena *arena; /* for the paths that are found */
    struct problems *problems;
    const char *copies; /* a folder of the run that may have them under their paths, or NULL */
};

/*
 * Looks for each file in `copies`, and then at its path, after map=; a relative one counts from the
 * run's directory. Of the files of that name in the source= folders, it otherwise takes the one
 * whose path ends most like the wanted one, and the first of equals.
 */
int search_files(const struct search *search, struct error *err);

#endif
