#include "tree/lease.h"

#include "base/clock.h"
#include "base/hash.h"

#define HOLD_AFTER_SIZE SECOND
#define HOLD_AFTER_LOOKUP (150 * MILLISECOND)
#define MOST_OVERTIME (150 * MILLISECOND)
#define GRANTED_FOR (400 * MILLISECOND)

/* Guarded by the tree's lock. */
struct hold {
    uint64_t id;
    int64_t looked_up_at;
    int64_t overdue_since; /* 0 while there is no other reason to let go */
};

static int build_hold(void *value, const void *arg, size_t *cost, struct error *err)
{
    (void)err;
    ((struct hold *)value)->id = *(const uint64_t *)arg;
    *cost = 0;
    return 0;
}

static bool keeps(struct hold *hold, const struct rankfs_node *held, int64_t now)
{
    if (held->stale)
        return false;
    if (held->sizing || (held->sized && now < held->sized_at + HOLD_AFTER_SIZE))
        return true;
    if (!hold->overdue_since)
        hold->overdue_since = now;
    return held->awaited && now < hold->looked_up_at + HOLD_AFTER_LOOKUP &&
           now < hold->overdue_since + MOST_OVERTIME;
}

/* The node that the name gives now. `held` is the older one that it gave before, or NULL. */
static struct rankfs_node *advance(struct hold *hold, struct rankfs_node *held,
                                   struct rankfs_node *newest, int64_t now)
{
    const bool kept = held && keeps(hold, held, now);
    if (!kept)
        *hold = (struct hold){.id = newest->id};
    hold->looked_up_at = now;
    return kept ? held : newest;
}

struct rankfs_node *lease_version(struct rankfs_node *newest, uint64_t caller)
{
    static const struct memo_type hold_type = {sizeof(struct hold), build_hold, NULL};
    struct rankfs *fs = newest->fs;
    struct error ignored;
    const void *value =
        memo_get(fs->nodes, &hold_type, hash_text(0, newest->path), &newest->id, NULL, &ignored);
    if (!value)
        return newest;
    struct hold *hold = (struct hold *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
    const uint64_t key = hash_text(caller, newest->path);
    struct grant *grant = &fs->grants[key % MOST_GRANTS];

    pthread_mutex_lock(&fs->lock);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    struct rankfs_node *held = hold->id == newest->id ? NULL : node_find(fs, hold->id);
    struct rankfs_node *given = advance(hold, held, newest, now);
    struct rankfs_node *granted =
        grant->key == key && grant->id != given->id && now < grant->given_at + GRANTED_FOR
            ? node_find(fs, grant->id)
            : NULL;
    if (granted && !granted->stale)
        given = granted;
    else if (caller)
        *grant = (struct grant){key, given->id, now};
    if (given != newest)
        fs->leased_until = clock_ns(CLOCK_REALTIME) + HOLD_AFTER_SIZE + MOST_OVERTIME;
    given->awaited = true;
    pthread_mutex_unlock(&fs->lock);

    node_hold(given);
    memo_put(granted);
    memo_put(held);
    memo_put(newest);
    memo_put(value);
    return given;
}
