/*
 * Sorts records of any size within a budget of memory. What does not fit is written to disk as
 * sorted runs, which are merged on the way out. Not thread-safe.
 *
 *     sorter_add ...; sorter_finish; sorter_next ... until it returns 0; sorter_free
 */
#ifndef RANKFS_INDEX_SORTER_H
#define RANKFS_INDEX_SORTER_H

#include "run/env.h"

/* Compared field by field. Give each record its own `serial`, and the order is total. */
struct sort_key {
    uint64_t group;
    int64_t time;
    uint64_t tie, serial;
};

struct sorted {
    struct sort_key key;
    struct str bytes; /* unaligned; valid until the next call */
};

struct sorter *sorter_new(struct env *env, size_t budget, struct error *err);
void sorter_free(struct sorter *sorter); /* accepts NULL */

/* Adds a record of `size` bytes, under 4 GiB, and returns where to write them; or NULL. */
char *sorter_add(struct sorter *sorter, const struct sort_key *key, size_t size, struct error *err);

int sorter_finish(struct sorter *sorter, struct error *err);

/* 1 with the next record, or 0 at the end. */
int sorter_next(struct sorter *sorter, struct sorted *out, struct error *err);

#endif
