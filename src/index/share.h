/*
 * Lets several processes, on any machines that see one cache, share a pass over the inputs.
 *
 * While sharing is on, a pass that finds work to do does only this process's share, leaves it in
 * the cache and fails with EINPROGRESS. Once all have done so, one of them joins the shares, and
 * the request can be made again. This works for any cache record that is a series of entries of
 * which the later wins.
 */
#ifndef RANKFS_INDEX_SHARE_H
#define RANKFS_INDEX_SHARE_H

#include "model/env.h"

/* A piece of a pass. */
struct chore {
    size_t index; /* the caller's own */
    uint64_t size;
};

struct chores {
    struct chore *items;
    size_t count, capacity;
};

/* Keeps this process's chores, in their order, and counts them as planned. All, unless sharing. */
int share_choose(struct env *env, struct chores *chores, struct error *err);

/* Leaves this process's entries for the record in this slot. Always fails. */
int share_leave(struct env *env, uint64_t slot, uint64_t version, const struct buf *entries,
                struct error *err);

/* Adds the shares of the pass that was last left here to its record. False if one was missing. */
bool share_join(struct env *env, unsigned members);

#endif
