/*
 * Finds the process group of each operation that does not name it.
 *
 * Each gloo group has two threads of its own, which are started with it. So the threads, by their
 * ids, are in the order of the groups in "pg_config". Only those that did something are recorded,
 * and if that leaves a choice, the times decide: the members of a group are in its collectives at
 * the same time.
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_GROUPS_H
#define RANKFS_FORMATS_CHROME_DERIVE_GROUPS_H

#include "formats/chrome/derive/job.h"

struct membership {
    uint64_t group;
    size_t rank; /* an index */
};

struct memberships {
    struct membership *items;
    size_t count, capacity;
};

/* Sorts them by group and rank, and drops repeats. */
void memberships_sort(struct memberships *memberships);

/* The index of the group's first member, and how many it has. */
size_t memberships_find(const struct memberships *memberships, uint64_t group, size_t *count);

/*
 * The ranks must have their offsets and slacks. An operation for which none fits keeps NO_GROUP.
 * False without memory.
 */
bool groups_infer(struct job *job);

#endif
