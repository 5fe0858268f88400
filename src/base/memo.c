#include "base/memo.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"

#include <assert.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

struct entry {
    struct memo *memo;
    const struct memo_type *type;
    const void *parent;
    uint64_t key;
    atomic_bool obsolete;
    /* Guarded by the memo's lock: */
    TAILQ_ENTRY(entry) link; /* in `idle`, while built, listed and not pinned */
    size_t pins, cost;
    int64_t used_at; /* when it was last put, other than by a value that went */
    bool built, listed, marked;
    alignas(max_align_t) char value[];
};

struct memo {
    size_t budget, spared;
    atomic_uint_fast64_t marks;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t settled;
    struct map entries;
    TAILQ_HEAD(, entry) idle; /* least recently used first */
    size_t idle_count, cost;
};

/* How many values this thread is in the middle of releasing. */
static _Thread_local unsigned destroying;

static int64_t now(void)
{
    return clock_ns(CLOCK_MONOTONIC_COARSE);
}

static struct entry *entry_of(const void *value)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the entry is ours to change; the value is not */
    return (struct entry *)((uintptr_t)value - offsetof(struct entry, value));
}

static struct entry *find(const struct memo *memo, uint64_t key)
{
    const uint64_t *slot = map_find(&memo->entries, key);
    return slot ? (struct entry *)(uintptr_t)*slot : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t full_key(const struct memo_type *type, uint64_t key)
{
    return hash_u64((uintptr_t)type, key);
}

struct memo *memo_new(size_t budget, size_t spared)
{
    struct memo *memo = calloc(1, sizeof *memo);
    if (!memo)
        return NULL;
    memo->budget = budget;
    memo->spared = spared;
    pthread_mutex_init(&memo->lock, NULL);
    pthread_cond_init(&memo->settled, NULL);
    TAILQ_INIT(&memo->idle);
    return memo;
}

/* Without the lock: releasing a value may unpin others. */
static void destroy(struct entry *entry)
{
    destroying++;
    if (entry->type->release)
        entry->type->release(entry->value);
    memo_put(entry->parent);
    destroying--;
    free(entry);
}

static void leave_idle(struct memo *memo, struct entry *entry)
{
    TAILQ_REMOVE(&memo->idle, entry, link);
    memo->idle_count--;
}

static void pin(struct memo *memo, struct entry *entry)
{
    if (entry->pins++ == 0)
        leave_idle(memo, entry);
    if (entry->marked)
        memo_mark(memo);
}

static void unlist(struct memo *memo, struct entry *entry)
{
    if (!entry->listed)
        return;
    if (entry->pins == 0)
        leave_idle(memo, entry);
    map_remove(&memo->entries, entry->key);
    memo->cost -= entry->cost;
    entry->listed = false;
}

static bool evict_one(struct memo *memo, size_t budget, size_t spared)
{
    pthread_mutex_lock(&memo->lock);
    struct entry *oldest = NULL;
    if (memo->idle_count > spared && memo->cost >= budget) {
        oldest = TAILQ_FIRST(&memo->idle);
        unlist(memo, oldest); /* NOLINT(clang-analyzer-unix.Malloc): the freed are unlisted */
    }
    pthread_mutex_unlock(&memo->lock);
    if (oldest)
        destroy(oldest);
    return oldest != NULL;
}

/* Lists a new entry, pinned and not yet built. The lock is held. */
static struct entry *add(struct memo *memo, const struct memo_type *type, uint64_t key)
{
    struct entry *entry = calloc(1, sizeof *entry + type->size);
    uint64_t *slot = entry ? map_put(&memo->entries, key) : NULL;
    if (!slot) {
        free(entry);
        return NULL;
    }
    *slot = (uintptr_t)entry;
    *entry = (struct entry){.memo = memo, .type = type, .key = key, .pins = 1, .listed = true};
    return entry;
}

static const void *build(struct memo *memo, struct entry *entry, const void *arg, struct error *err)
{
    size_t cost = 0;
    const uint64_t marks = memo->marks;
    const int result = entry->type->build(entry->value, arg, &cost, err);
    pthread_mutex_lock(&memo->lock);
    if (result < 0) {
        unlist(memo, entry);
    } else {
        entry->built = true;
        entry->marked = memo->marks != marks;
        entry->cost = cost + sizeof *entry + entry->type->size;
        memo->cost += entry->listed ? entry->cost : 0;
    }
    pthread_cond_broadcast(&memo->settled);
    pthread_mutex_unlock(&memo->lock);
    if (result < 0) {
        destroy(entry);
        return NULL;
    }
    while (evict_one(memo, memo->budget, memo->spared))
        continue;
    return entry->value;
}

const void *memo_get(struct memo *memo, const struct memo_type *type, uint64_t key, const void *arg,
                     const void *parent, struct error *err)
{
    key = full_key(type, key);
    pthread_mutex_lock(&memo->lock);
    struct entry *entry;
    while ((entry = find(memo, key)) && !entry->built)
        pthread_cond_wait(&memo->settled, &memo->lock);
    if (entry) {
        pin(memo, entry);
        pthread_mutex_unlock(&memo->lock);
        return entry->value;
    }
    entry = add(memo, type, key);
    pthread_mutex_unlock(&memo->lock);
    if (!entry) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    entry->parent = memo_hold(parent);
    return build(memo, entry, arg, err);
}

const void *memo_find(struct memo *memo, const struct memo_type *type, uint64_t key)
{
    pthread_mutex_lock(&memo->lock);
    struct entry *entry = find(memo, full_key(type, key));
    const bool found = entry && entry->built;
    if (found)
        pin(memo, entry);
    pthread_mutex_unlock(&memo->lock);
    return found ? entry->value : NULL;
}

bool memo_has(struct memo *memo, const struct memo_type *type, uint64_t key)
{
    pthread_mutex_lock(&memo->lock);
    const bool found = find(memo, full_key(type, key)) != NULL;
    pthread_mutex_unlock(&memo->lock);
    return found;
}

void memo_forget(struct memo *memo, const struct memo_type *type, uint64_t key)
{
    pthread_mutex_lock(&memo->lock);
    struct entry *entry = find(memo, full_key(type, key));
    const bool unused = entry && entry->pins == 0;
    if (entry)
        unlist(memo, entry);
    pthread_mutex_unlock(&memo->lock);
    if (unused)
        destroy(entry);
}

void memo_forget_value(const void *value)
{
    struct entry *entry = entry_of(value);
    pthread_mutex_lock(&entry->memo->lock);
    assert(entry->pins > 0);
    unlist(entry->memo, entry);
    pthread_mutex_unlock(&entry->memo->lock);
}

const void *memo_hold(const void *value)
{
    if (value) {
        struct entry *entry = entry_of(value);
        pthread_mutex_lock(&entry->memo->lock);
        assert(entry->pins > 0);
        entry->pins++;
        pthread_mutex_unlock(&entry->memo->lock);
    }
    return value;
}

void memo_put(const void *value)
{
    if (!value)
        return;
    struct entry *entry = entry_of(value);
    struct memo *memo = entry->memo;
    pthread_mutex_lock(&memo->lock);
    assert(entry->pins > 0);
    const bool unused = --entry->pins == 0;
    const bool listed = entry->listed;
    entry->used_at = destroying ? entry->used_at : now();
    if (unused && listed) {
        TAILQ_INSERT_TAIL(&memo->idle, entry, link);
        memo->idle_count++;
    }
    pthread_mutex_unlock(&memo->lock);
    if (unused && !listed)
        destroy(entry);
}

void memo_mark(struct memo *memo)
{
    memo->marks++;
}

uint64_t memo_marks(const struct memo *memo)
{
    return memo->marks;
}

void memo_set_obsolete(const void *value, bool obsolete)
{
    entry_of(value)->obsolete = obsolete;
}

static bool is_obsolete(const struct entry *entry)
{
    return entry->obsolete || (entry->parent && is_obsolete(entry_of(entry->parent)));
}

static bool sweep(struct memo *memo, int64_t unused_for, bool only_obsolete)
{
    TAILQ_HEAD(, entry) swept = TAILQ_HEAD_INITIALIZER(swept);
    pthread_mutex_lock(&memo->lock);
    const int64_t moment = now();
    for (struct entry *entry = TAILQ_FIRST(&memo->idle), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (moment - entry->used_at < unused_for || (only_obsolete && !is_obsolete(entry)))
            continue;
        unlist(memo, entry);
        TAILQ_INSERT_TAIL(&swept, entry, link);
    }
    pthread_mutex_unlock(&memo->lock);
    const bool any = !TAILQ_EMPTY(&swept);
    for (struct entry *entry = TAILQ_FIRST(&swept), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        destroy(entry);
    }
    return any;
}

bool memo_drop_obsolete(struct memo *memo, int64_t unused_for)
{
    return sweep(memo, unused_for, true);
}

bool memo_drop_unused(struct memo *memo, int64_t unused_for)
{
    return sweep(memo, unused_for, false);
}

bool memo_drain(struct memo *memo)
{
    bool any = false;
    while (memo && evict_one(memo, 0, 0))
        any = true;
    return any;
}

void memo_free(struct memo *memo)
{
    if (!memo)
        return;
    memo_drain(memo);
    assert(memo->entries.count == 0);
    map_release(&memo->entries);
    pthread_cond_destroy(&memo->settled);
    pthread_mutex_destroy(&memo->lock);
    free(memo);
}
