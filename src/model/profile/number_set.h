/* A set of ranks or threads that takes no memory of its own while it is one range. */
#ifndef RANKFS_MODEL_PROFILE_NUMBER_SET_H
#define RANKFS_MODEL_PROFILE_NUMBER_SET_H

#include "base/ranges.h"

struct number_set {
    struct range only;   /* unless there are `many` */
    struct ranges *many; /* owned, or NULL */
};

#define NO_NUMBERS ((struct number_set){{1, 0}})

/* False if memory is out. */
bool number_set_add(struct number_set *set, uint32_t number);

/* Borrows from the set, and is not to be changed. */
struct ranges number_set_ranges(struct number_set *set);

size_t number_set_cost(const struct number_set *set); /* besides itself */
void number_set_release(struct number_set *set);

#endif
