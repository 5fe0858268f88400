#include "tree/lease.h"

#include "base/clock.h"
#include "base/hash.h"

#include <assert.h>

#define LEASE_AFTER_SIZE SECOND
#define LEASE_AFTER_LOOKUP (150 * MILLISECOND)
#define MOST_OVERTIME (150 * MILLISECOND)
#define CALLER_LEASE (400 * MILLISECOND)

/* The version that a name gives. Guarded by the tree's lock. */
struct name_lease {
    uint64_t id;
    int64_t looked_up_at;
    int64_t overdue_since; /* 0 while its time after the size has not run out */
};

static int build_lease(void *value, const void *arg, size_t *cost, struct error *err)
{
    (void)err;
    ((struct name_lease *)value)->id = *(const uint64_t *)arg;
    *cost = 0;
    return 0;
}

static bool is_running(struct name_lease *lease, const struct rankfs_node *leased, int64_t now)
{
    if (leased->stale)
        return false;
    if (leased->sizing || (leased->sized && now < leased->sized_at + LEASE_AFTER_SIZE))
        return true;
    if (!lease->overdue_since)
        lease->overdue_since = now;
    return leased->open_expected && now < lease->looked_up_at + LEASE_AFTER_LOOKUP &&
           now < lease->overdue_since + MOST_OVERTIME;
}

/* The node that the name gives now. `leased` is the older one that it gave before, or NULL. */
static struct rankfs_node *renew(struct name_lease *lease, struct rankfs_node *leased,
                                 struct rankfs_node *newest, int64_t now)
{
    const bool kept = leased && is_running(lease, leased, now);
    if (!kept)
        *lease = (struct name_lease){.id = newest->id};
    lease->looked_up_at = now;
    return kept ? leased : newest;
}

struct rankfs_node *lease_version(struct rankfs_node *newest, uint64_t caller)
{
    static const struct memo_type lease_type = {sizeof(struct name_lease), build_lease, NULL};
    assert(newest->location);
    struct rankfs *fs = newest->fs;
    struct error ignored;
    const void *value =
        memo_get(fs->nodes, &lease_type, hash_text(0, newest->path), &newest->id, NULL, &ignored);
    if (!value)
        return newest;
    struct name_lease *lease =
        (struct name_lease *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
    const uint64_t key = hash_text(caller, newest->path);
    struct caller_lease *own = &fs->caller_leases[key % MOST_CALLER_LEASES];

    pthread_mutex_lock(&fs->lock);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    struct rankfs_node *leased = lease->id == newest->id ? NULL : node_find(fs, lease->id);
    struct rankfs_node *given = renew(lease, leased, newest, now);
    struct rankfs_node *own_node =
        own->key == key && own->id != given->id && now < own->given_at + CALLER_LEASE
            ? node_find(fs, own->id)
            : NULL;
    if (own_node && !own_node->stale)
        given = own_node;
    else if (caller)
        *own = (struct caller_lease){key, given->id, now};
    if (given != newest)
        fs->leased_until = clock_ns(CLOCK_REALTIME) + LEASE_AFTER_SIZE + MOST_OVERTIME;
    given->open_expected = true;
    pthread_mutex_unlock(&fs->lock);

    assert(strcmp(given->path, newest->path) == 0);
    node_hold(given);
    memo_put(own_node);
    memo_put(leased);
    memo_put(newest);
    memo_put(value);
    return given;
}
