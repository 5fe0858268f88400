/* The steals in which two recordings differ. A pedigree names the same spawn in both. */
#ifndef RANKFS_ANALYSIS_CILK_COMPARE_H
#define RANKFS_ANALYSIS_CILK_COMPARE_H

#include "formats/cilk/recording.h"

/* One spawn's Steal in each recording; NULL in the one where it was not stolen. */
struct cilk_difference {
    const struct cilk_record *steals[2];
};

struct cilk_comparison {
    const struct cilk_recording *sides[2];     /* pinned: the scope's run, and its against= */
    ARRAY(struct cilk_difference) differences; /* in pedigree order */
    size_t same;                               /* steals with one pedigree, thief and victim */
    size_t same_before;                        /* of those, before the first difference */
    size_t only[2];                            /* steals that the other side lacks */
};

/* Pinned, or NULL. */
const struct cilk_comparison *cilk_comparison_get(const struct scope *scope, struct error *err);

static inline const char *cilk_difference_key(const struct cilk_difference *difference)
{
    return difference->steals[difference->steals[0] ? 0 : 1]->key;
}

#endif
