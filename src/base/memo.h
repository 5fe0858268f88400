/*
 * Computed values, shared between threads and kept within a budget. Thread-safe.
 *
 * A value is built once, however many threads ask for it at the same time. It is pinned from
 * memo_get to memo_put. Unpinned values stay until newer ones need their room. Models, rendered
 * blocks and even open descriptors are all kept this way.
 */
#ifndef RANKFS_BASE_MEMO_H
#define RANKFS_BASE_MEMO_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memo_type {
    size_t size;
    /* Fills the zeroed `value`, and sets `cost` to what it holds, normally in bytes. */
    int (*build)(void *value, const void *arg, size_t *cost, struct error *err);
    /* Frees what the value holds. It is also called after a failed build. May be NULL. */
    void (*release)(void *value);
};

/* The `spared` newest values stay even over budget, so that one huge value is not rebuilt. */
struct memo *memo_new(size_t budget, size_t spared);

/*
 * The pinned value of this type and key, built from `arg` if need be; or NULL. A failure is not
 * remembered. `parent`, if not NULL, is a pinned value that the new one borrows from: it stays
 * pinned for as long as the new one lives.
 */
const void *memo_get(struct memo *memo, const struct memo_type *type, uint64_t key, const void *arg,
                     const void *parent, struct error *err);

/* The pinned value if it is built, else NULL. */
const void *memo_find(struct memo *memo, const struct memo_type *type, uint64_t key);

/* True if the value is there or being built. */
bool memo_has(struct memo *memo, const struct memo_type *type, uint64_t key);

/* Later calls build the value anew. Those who have it pinned keep the old one. */
void memo_forget(struct memo *memo, const struct memo_type *type, uint64_t key);

/* The same for one pinned value: a newer one under its key stays. */
void memo_forget_value(const void *value);

/* One more pin on a pinned value, and one fewer. Both accept NULL. */
const void *memo_hold(const void *value);
void memo_put(const void *value);

/*
 * Marks what is being built right now. A mark spreads to each value that is being built while a
 * marked one is asked for. So work has used no marked value if memo_marks is the same after it as
 * before. The reverse need not hold, since other threads count too.
 */
void memo_mark(struct memo *memo);
uint64_t memo_marks(const struct memo *memo);

/* Says whether a pinned value, with all that borrows from it, is of no use to new callers. */
void memo_set_obsolete(const void *value, bool obsolete);

/*
 * Both drop the values that have not been pinned for `unused_for` ns, and say whether there were
 * any. The first takes only those that are obsolete or have such an ancestor. A value that goes
 * does not count as a use of those that it pinned, so they can go in the next call.
 */
bool memo_drop_obsolete(struct memo *memo, int64_t unused_for);
bool memo_drop_unused(struct memo *memo, int64_t unused_for);

/* Drops every value that is not pinned. Says whether there was one. */
bool memo_drain(struct memo *memo);

/* No value may be pinned, except by others in the same memo. */
void memo_free(struct memo *memo);

#endif
