/* Sets of ranks, for the problems of traces and profiles. */
#ifndef RANKFS_FORMATS_TAU_RANKS_H
#define RANKFS_FORMATS_TAU_RANKS_H

#include "base/ranges.h"

/* How many ranges a list of ranks shows: a problem has them all, and a summary stays short. */
#define ALL_RANGES SIZE_MAX
#define FEW_RANGES 6

/* Appends "rank 3" or "ranks 0-2,5", and " and more" beyond `most` ranges. */
void tau_name_ranks(const struct ranges *ranks, size_t most, struct buf *out);

#endif
