/* Whose turn it is: a heap of the numbers below a bound, whose keys can change. */
#ifndef RANKFS_ANALYSIS_WALK_AGENDA_H
#define RANKFS_ANALYSIS_WALK_AGENDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* They are ordered by `major`, then `minor`, then `id`. */
struct turn {
    int64_t major, minor;
    uint32_t id;
};

struct agenda {
    struct turn *turns; /* the first is next */
    uint32_t *places;   /* by id: its index in `turns` + 1, or 0 */
    size_t count;
};

bool agenda_init(struct agenda *agenda, size_t bound); /* false if memory is out */
void agenda_release(struct agenda *agenda);

/* Adds the turn, or moves the one with its id. */
void agenda_set(struct agenda *agenda, struct turn turn);
void agenda_drop_first(struct agenda *agenda);

#endif
