/* The steals in which two recordings differ. A pedigree names the same spawn in both. */
#ifndef RANKFS_ANALYSIS_CILK_COMPARE_H
#define RANKFS_ANALYSIS_CILK_COMPARE_H

#include "formats/cilk/recording.h"

/* One spawn's Steal in each recording; its line is 0 in the one where it was not stolen. */
struct cilk_difference {
    const char *key;
    struct cilk_record steals[2]; /* without their keys */
};

struct cilk_comparison {
    const struct cilk_recording *sides[2]; /* pinned: the scope's run, and its against= */
    struct cilk_store differences;         /* two records for each */
    size_t difference_count;
    size_t same;        /* steals with one pedigree, thief and victim */
    size_t same_before; /* of those, before the first difference */
    size_t only[2];     /* steals that the other side lacks */
};

/* Pinned, or NULL. */
const struct cilk_comparison *cilk_comparison_get(const struct scope *scope, struct error *err);

/* In pedigree order. Its key is valid until `reader` is used again. */
struct cilk_difference cilk_difference_at(const struct cilk_comparison *comparison,
                                          struct cilk_reader *reader, size_t index);

#endif
