/* The records of a Cilk recording, and their order by pedigree. */
#ifndef RANKFS_FORMATS_CILK_RECORD_H
#define RANKFS_FORMATS_CILK_RECORD_H

#include "base/array.h"
#include "formats/cilk/line.h"

struct cilk_record {
    const char *key; /* borrowed; see cilk_put_key */
    uint32_t worker, line;
    uint32_t victim;      /* of a Steal */
    uint32_t victim_line; /* of a Steal: the Orphaned that the runtime marks for it, or 0 */
    /* Of a Steal: the Orphaned that stands for the same spawn, in any log. The line may be 0. */
    uint32_t orphan_worker, orphan_line;
    enum cilk_type type;
    bool matched; /* of an Orphaned: the runtime marks it, and so replays it */
    bool paired;  /* of an Orphaned: it is some Steal's orphan */
};

/* By pedigree, then worker, then line. */
static inline int cilk_record_compare(const struct cilk_record *a, const struct cilk_record *b)
{
    const int order = strcmp(a->key, b->key);
    if (order)
        return order;
    return a->worker != b->worker ? COMPARE(a->worker, b->worker) : COMPARE(a->line, b->line);
}

enum {
    CILK_SORTING_COST = 40 /* bytes for each record, while cilk_sort is at work */
};

/* Brings records that are in the order of workers and lines into that of cilk_record_compare. */
int cilk_sort(struct cilk_record **records, size_t count, struct error *err);

#endif
