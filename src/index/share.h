/*
 * Lets several processes, on any machines that see one cache, share a pass over the inputs.
 *
 * While sharing is on, a pass that finds work to do does only this process's share, leaves it in
 * the cache and fails with EINPROGRESS. Once all have done so, one of them joins the shares, and
 * the request can be made again. This works for any bundle (index/bundle.h), and for any spool
 * without metadata.
 */
#ifndef RANKFS_INDEX_SHARE_H
#define RANKFS_INDEX_SHARE_H

#include "index/spool.h"

/* What one thread or process does at a time in a pass, such as one file. */
struct work_item {
    size_t index;  /* the caller's own */
    uint64_t size; /* in input bytes */
};

struct work_list {
    struct work_item *items;
    size_t count, capacity;
};

/* Keeps this process's items, in their order, and counts them as planned. All, unless sharing. */
int share_choose(struct env *env, struct work_list *work, struct error *err);

/* Notes that this process has left its entries for the bundle in this slot. Always fails. */
int share_leave(struct env *env, uint64_t slot, uint64_t version, struct error *err);

/* Where this process makes its part of the file in `slot`: that same slot, unless sharing. */
uint64_t share_slot(const struct env *env, uint64_t slot);

/* Leaves such a part. Always fails. */
int share_leave_spool(struct env *env, uint64_t slot, uint64_t version, struct spool *part,
                      struct error *err);

/*
 * Joins the shares of the pass that was last left here. False if one was missing, or if the same
 * pass keeps coming back, as when the cache is too small to keep its result.
 */
bool share_join(struct env *env, unsigned members);

#endif
