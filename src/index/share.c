#include "index/share.h"

#include "base/hash.h"
#include "index/cache.h"

#include <stdlib.h>

static int largest_first(const void *a, const void *b)
{
    const struct chore *left = a, *right = b;
    return left->size != right->size ? COMPARE(right->size, left->size)
                                     : COMPARE(left->index, right->index);
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(((const struct chore *)a)->index, ((const struct chore *)b)->index);
}

/* Each chore, from the largest down, goes to the member with the least so far. */
static int keep_own(const struct share *share, struct chores *chores, struct error *err)
{
    uint64_t *loads = array_new(share->members, sizeof *loads);
    if (!loads)
        return FAIL_MEMORY(err);
    array_sort(chores->items, chores->count, sizeof *chores->items, largest_first);
    size_t kept = 0;
    for (size_t i = 0; i < chores->count; i++) {
        unsigned idlest = 0;
        for (unsigned member = 1; member < share->members; member++)
            idlest = loads[member] < loads[idlest] ? member : idlest;
        loads[idlest] += chores->items[i].size + 1;
        if (idlest == share->member)
            chores->items[kept++] = chores->items[i];
    }
    chores->count = kept;
    array_sort(chores->items, chores->count, sizeof *chores->items, by_index);
    free(loads);
    return 0;
}

int share_choose(struct env *env, struct chores *chores, struct error *err)
{
    if (env->share.members && keep_own(&env->share, chores, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < chores->count; i++)
        env->work_planned += chores->items[i].size;
    return 0;
}

int share_leave(struct env *env, uint64_t slot, uint64_t version, const struct buf *entries,
                struct error *err)
{
    env->share.slot = slot;
    env->share.version = version;
    if (env->share.member < env->share.members)
        cache_store(env->cache, hash_u64(slot, env->share.member), version, entries);
    return FAIL(err, EINPROGRESS, "other processes have their shares of this work");
}

bool share_join(struct env *env, unsigned members)
{
    const uint64_t slot = env->share.slot, version = env->share.version;
    struct buf record = {0};
    cache_load(env->cache, slot, version, &record);
    bool complete = true;
    for (unsigned member = 0; member < members; member++) {
        struct buf entries = {0};
        complete = cache_load(env->cache, hash_u64(slot, member), version, &entries) && complete;
        buf_str_add(&record, buf_str(&entries));
        buf_release(&entries);
        cache_remove(env->cache, hash_u64(slot, member));
    }
    cache_store(env->cache, slot, version, &record);
    buf_release(&record);
    return complete;
}
