/*
 * The large holes of a sparse input, which would take long to read and hold only zeros. They are
 * left by a log that was emptied while its writer kept its offset, and by files sized in advance.
 */
#ifndef RANKFS_BASE_HOLES_H
#define RANKFS_BASE_HOLES_H

#include "base/input.h"

/* Both are the input's size where there is none. */
struct hole {
    uint64_t start, end;
};

/* The first hole from `offset` on that has LEAST_HOLE bytes. Costs nothing unless it is sparse. */
int hole_find(struct files *files, const struct input *input, uint64_t offset, struct hole *hole,
              struct error *err);

/* A hole is whole blocks. This adds the zeros on both sides of it, but none before `least`. */
int hole_widen(struct files *files, const struct input *input, uint64_t least, struct hole *hole,
               struct error *err);

#endif
