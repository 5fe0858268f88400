#include "index/share.h"

#include "base/hash.h"
#include "index/bundle.h"
#include "index/spool_file.h"

#include <stdlib.h>

enum {
    MOST_JOINS = 3
};

static int largest_first(const void *a, const void *b)
{
    const struct work_item *left = a, *right = b;
    return left->size != right->size ? COMPARE(right->size, left->size)
                                     : COMPARE(left->index, right->index);
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(((const struct work_item *)a)->index, ((const struct work_item *)b)->index);
}

/* Each item, from the largest down, goes to the member with the least so far. */
static int keep_own(const struct share *share, struct work_list *work, struct error *err)
{
    uint64_t *loads = array_new(share->members, sizeof *loads);
    if (!loads)
        return FAIL_MEMORY(err);
    array_sort(work->items, work->count, sizeof *work->items, largest_first);
    size_t kept = 0;
    for (size_t i = 0; i < work->count; i++) {
        unsigned least_loaded = 0;
        for (unsigned member = 1; member < share->members; member++)
            least_loaded = loads[member] < loads[least_loaded] ? member : least_loaded;
        loads[least_loaded] += work->items[i].size + 1;
        if (least_loaded == share->member)
            work->items[kept++] = work->items[i];
    }
    work->count = kept;
    array_sort(work->items, work->count, sizeof *work->items, by_index);
    free(loads);
    return 0;
}

int share_choose(struct env *env, struct work_list *work, struct error *err)
{
    if (env->share.members && keep_own(&env->share, work, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < work->count; i++)
        env->work_planned += work->items[i].size;
    return 0;
}

static int fail_shared(struct env *env, uint64_t slot, uint64_t version, bool spooled,
                       struct error *err)
{
    env->share.slot = slot;
    env->share.version = version;
    env->share.spooled = spooled;
    return FAIL(err, EINPROGRESS, "other processes have their shares of this work");
}

static uint64_t part_slot(uint64_t slot, unsigned member)
{
    return hash_u64(slot, member);
}

uint64_t share_slot(const struct env *env, uint64_t slot)
{
    return env->share.members ? part_slot(slot, env->share.member) : slot;
}

int share_leave(struct env *env, uint64_t slot, uint64_t version, struct error *err)
{
    return fail_shared(env, slot, version, false, err);
}

int share_leave_spool(struct env *env, uint64_t slot, uint64_t version, struct spool *part,
                      struct error *err)
{
    struct streams streams = {0};
    struct buf places = {0};
    spool_pack_places(part, &places);
    const int result = env->share.member < env->share.members
                           ? spool_finish(part, version, &places, &streams, err)
                           : 0;
    streams_release(&streams);
    buf_release(&places);
    return result < 0 ? result : fail_shared(env, slot, version, true, err);
}

static bool move_entries(struct bundle_writer *whole, uint64_t slot)
{
    struct bundle part = {0};
    const bool found = bundle_load(&part, whole->draft.env->cache, slot, whole->version);
    bundle_move_all(whole, &part);
    bundle_release(&part);
    return found;
}

/* Of the entries with one key, the last counts. */
static bool join_bundles(struct env *env, unsigned members)
{
    struct bundle_writer whole = {.slot = env->share.slot, .version = env->share.version};
    cache_draft_init(&whole.draft, env, whole.slot);
    move_entries(&whole, whole.slot);
    bool complete = true;
    for (unsigned member = 0; member < members; member++)
        complete = move_entries(&whole, part_slot(whole.slot, member)) && complete;
    cache_draft_publish(&whole.draft, whole.version, &whole.record);
    bundle_writer_release(&whole);
    return complete;
}

static bool copy_part(struct env *env, unsigned member, struct spool *whole)
{
    struct streams part = {0};
    struct buf metadata = {0};
    struct span_reader reader = {env};
    bool copied =
        spool_load(&part, env, part_slot(env->share.slot, member), env->share.version, &metadata) &&
        metadata.size == part.count * sizeof(uint64_t);
    struct unpacker places = {buf_str(&metadata)};
    struct error ignored;
    for (size_t i = 0; copied && i < part.count; i++)
        copied = spool_copy(whole, unpack_u64(&places), &part.items[i], &reader, &ignored) == 0;
    span_reader_release(&reader);
    buf_release(&metadata);
    streams_release(&part);
    return copied;
}

static bool join_spools(struct env *env, unsigned members)
{
    struct error ignored;
    struct streams streams = {0};
    struct spool *whole = spool_new(env, env->share.slot, &ignored);
    bool complete = whole != NULL;
    for (unsigned member = 0; complete && member < members; member++)
        complete = copy_part(env, member, whole);
    complete = complete &&
               spool_finish(whole, env->share.version, &(struct buf){0}, &streams, &ignored) == 0;
    streams_release(&streams);
    spool_free(whole);
    return complete;
}

bool share_join(struct env *env, unsigned members)
{
    const bool complete = (env->share.spooled ? join_spools : join_bundles)(env, members);
    for (unsigned member = 0; member < members; member++)
        cache_remove(env->cache, part_slot(env->share.slot, member));
    uint64_t *joins = map_put(&env->share.joins, env->share.slot);
    return complete && joins && ++*joins < MOST_JOINS;
}
