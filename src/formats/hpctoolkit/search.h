/* Finds the binaries and sources that measurements name, which have often moved since. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_SEARCH_H
#define RANKFS_FORMATS_HPCTOOLKIT_SEARCH_H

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
    size_t score, namesake;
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
};

/*
 * Looks for each file at its path, after map=; a relative one counts from the run's directory. Of
 * the files of that name in the source= folders, it otherwise takes the one whose path ends most
 * like the wanted one, and the first of equals.
 */
int search_files(const struct search *search, struct error *err);

/* The first member of a memo value that tells how files outside the run were at one moment. */
struct sighting {
    int64_t time;     /* monotonic; 0 until sighting_seal */
    struct input all; /* no real file: it changes when one of them does, and is as private */
};

void sighting_start(struct sighting *sighting);
void sighting_add(struct sighting *sighting, const struct input *file);
void sighting_seal(struct sighting *sighting);

/* As memo_get, but a value that is too old for the promise of freshness is built again. */
const void *sighting_get(struct env *env, const struct memo_type *type, uint64_t key,
                         const void *arg, const void *parent, struct error *err);

#endif
