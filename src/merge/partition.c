#include "merge/partition.h"

#include "base/scratch.h"
#include "merge/block.h"

#include <stdlib.h>

enum {
    STEPS_FOR_A_THREAD = 4,
    LEAST_BUCKET = 4096
};

/* In the file, this is followed by the record's text. */
struct __attribute__((packed)) record_header {
    int64_t key;
    uint32_t size;
};

/* Some of one block's records, in the file. */
struct extent {
    uint64_t offset;
    uint32_t size, block;
};

/* What a range of sources has in a group, in the order of the sources. */
struct extents {
    struct extent *items;
    size_t count, capacity;
};

struct block_totals {
    size_t records, bytes;
};

struct group {
    struct scratch file;
    struct block_totals blocks[LARGEST_GROUP];
    struct extents *steps;
    size_t step_count;
    atomic_size_t *unread; /* blocks */
};

struct dealing {
    const struct merge_plan *plan;
    struct group *group;
    size_t block_count, bucket_size;
    struct cut edges[LARGEST_GROUP + 1];
    atomic_size_t next_step;
    pthread_mutex_t file_lock;
};

struct bucket {
    struct buf bytes;
    size_t records;
};

/* One thread's part in that. */
struct dealer {
    struct dealing *dealing;
    struct extents *written;
    struct bucket buckets[LARGEST_GROUP];
    struct span_reader reader;
    struct items items;
};

static int write_bucket(struct dealer *dealer, size_t block, struct error *err)
{
    struct dealing *dealing = dealer->dealing;
    struct buf *bucket = &dealer->buckets[block].bytes;
    if (bucket->size == 0)
        return 0;
    if (bucket->size > UINT32_MAX)
        return FAIL(err, EFBIG, "a block exceeds 4 GiB");
    pthread_mutex_lock(&dealing->file_lock);
    const struct extent extent = {scratch_size(&dealing->group->file), (uint32_t)bucket->size,
                                  (uint32_t)block};
    const int result = scratch_add(&dealing->group->file, bucket->data, bucket->size, err);
    dealing->group->blocks[block].records += dealer->buckets[block].records;
    dealing->group->blocks[block].bytes += bucket->size;
    pthread_mutex_unlock(&dealing->file_lock);
    bucket->size = dealer->buckets[block].records = 0;
    return result < 0 || ARRAY_PUSH(dealer->written, extent) ? result : FAIL_MEMORY(err);
}

/* Deals one span's items. `block` is where the source's last one went. */
static int deal_items(struct dealer *dealer, size_t source, size_t span, size_t *block,
                      struct error *err)
{
    const struct dealing *dealing = dealer->dealing;
    const struct items *items = &dealer->items;
    for (const struct item *item = items->items; item != items->items + items->count; item++) {
        while (*block + 1 < dealing->block_count &&
               !lies_before(item->key, source, span, dealing->edges[*block + 1]))
            ++*block;
        struct buf *bucket = &dealer->buckets[*block].bytes;
        const struct record_header header = {item->key, item->size};
        const size_t size = sizeof header + item->size;
        if (bucket->size + size > dealing->bucket_size && write_bucket(dealer, *block, err) < 0)
            return error_code(err);
        char *room = buf_room(bucket, size);
        if (!room)
            return FAIL_MEMORY(err);
        memcpy(mempcpy(room, &header, sizeof header), items->text.data + item->offset, item->size);
        bucket->size += size;
        dealer->buckets[*block].records++;
    }
    return 0;
}

static int deal_source(struct dealer *dealer, size_t source, struct error *err)
{
    const struct merge_plan *plan = dealer->dealing->plan;
    const struct cut from = dealer->dealing->edges[0],
                     to = dealer->dealing->edges[dealer->dealing->block_count];
    const size_t first = cut_first_span(plan, source, from), end = cut_end_span(plan, source, to);
    span_reader_aim(&dealer->reader, plan->sources[source].stream, end);
    for (size_t span = first, block = 0; span < end; span++) {
        items_clear(&dealer->items);
        if (render_between(plan, source, span, from, to, &dealer->reader, &dealer->items, err) <
                0 ||
            (dealer->items.count && deal_items(dealer, source, span, &block, err) < 0))
            return error_code(err);
    }
    return stream_check(dealer->reader.stream, err);
}

static int deal_step(struct dealer *dealer, size_t step, struct error *err)
{
    const struct dealing *dealing = dealer->dealing;
    const size_t sources = dealing->plan->source_count, steps = dealing->group->step_count;
    dealer->written = &dealing->group->steps[step];
    for (size_t i = sources * step / steps; i < sources * (step + 1) / steps; i++)
        if (deal_source(dealer, i, err) < 0)
            return error_code(err);
    for (size_t block = 0; block < dealing->block_count; block++)
        if (write_bucket(dealer, block, err) < 0)
            return error_code(err);
    return 0;
}

static int deal_steps(void *arg, size_t turn, struct error *err)
{
    (void)turn;
    struct dealing *dealing = arg;
    struct dealer dealer = {dealing, .reader.env = dealing->plan->env};
    int result = 0;
    for (size_t step; result == 0 && (step = dealing->next_step++) < dealing->group->step_count;)
        result = deal_step(&dealer, step, err);
    for (size_t block = 0; block < dealing->block_count; block++)
        buf_release(&dealer.buckets[block].bytes);
    span_reader_release(&dealer.reader);
    items_release(&dealer.items);
    return result;
}

struct group_request {
    const struct partitioner *partitioner;
    size_t first_block;
};

static int build_group(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct group_request *request = arg;
    const struct merge_plan *plan = request->partitioner->plan;
    const struct cuts *cuts = request->partitioner->cuts;
    const size_t count = MIN(cuts->group_size, cuts->block_count - request->first_block);
    const size_t threads = MAX(MIN(cuts->queued, pool_threads(plan->env->cpus)), 1);
    const double text = (double)cuts->block_size * MAX(plan->expansion, 1);
    struct group *group = value;
    struct dealing dealing = {plan, group, count, MAX((size_t)text / count, LEAST_BUCKET)};
    *cost = 0;
    group->steps = array_new(threads * STEPS_FOR_A_THREAD, sizeof *group->steps);
    group->unread = malloc(sizeof *group->unread);
    int result = group->steps && group->unread ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = cuts_around(cuts, plan, request->first_block + i, &dealing.edges[i], err);
    if (result == 0) {
        group->step_count = threads * STEPS_FOR_A_THREAD;
        *group->unread = count - (request->first_block == 0);
        pthread_mutex_init(&dealing.file_lock, NULL);
        /* The cpus are taken by the blocks that wait for this. */
        result = pool_for(plan->env->waiters, threads, deal_steps, &dealing, err);
        pthread_mutex_destroy(&dealing.file_lock);
    }
    return result;
}

static void release_group(void *value)
{
    struct group *group = value;
    for (size_t i = 0; i < group->step_count; i++)
        free(group->steps[i].items);
    free(group->steps);
    free(group->unread);
    scratch_release(&group->file);
}

static const struct memo_type group_type = {sizeof(struct group), build_group, release_group};

/* Leaves the block's records in the text, with their headers. */
static int load_block(const struct group *group, size_t block, struct items *items,
                      struct error *err)
{
    if (!items_room(items, group->blocks[block].records, group->blocks[block].bytes + SPAN_SLACK))
        return FAIL_MEMORY(err);
    for (const struct extents *step = group->steps; step != group->steps + group->step_count;
         step++) {
        for (size_t i = 0; i < step->count; i++) {
            const struct extent extent = step->items[i];
            if (extent.block != block)
                continue;
            if (scratch_read(&group->file, items->text.data + items->text.size, extent.size,
                             extent.offset, err) < 0)
                return error_code(err);
            items->text.size += extent.size;
        }
    }
    return 0;
}

static int sort_block(struct items *items, struct buf *out, struct error *err)
{
    const size_t loaded = items->text.size;
    items->text.size = 0;
    for (size_t at = 0; at < loaded;) {
        struct record_header header;
        memcpy(&header, items->text.data + at, sizeof header);
        at += sizeof header;
        char *const to =
            memmove(items->text.data + items->text.size, items->text.data + at, header.size);
        items_commit(items, header.key, to + header.size);
        at += header.size;
    }
    return items_merge(items, 0, out, err);
}

void partitioner_init(struct partitioner *partitioner, const struct merge_plan *plan,
                      const struct cuts *cuts)
{
    *partitioner = (struct partitioner){plan, cuts, cuts->group_size > 1 ? memo_new(0, 1) : NULL};
}

void partitioner_release(struct partitioner *partitioner)
{
    memo_free(partitioner->groups);
}

/*
 * Only the first two blocks of a group may begin it, so that it is not made again and again if it
 * fails, or if other readers push it out. The file's first block never waits for a group.
 */
static const struct group *find_group(const struct partitioner *partitioner, size_t block,
                                      bool in_order)
{
    if (!partitioner->groups || block == 0)
        return NULL;
    const size_t within = block % partitioner->cuts->group_size;
    const struct group_request request = {partitioner, block - within};
    struct error ignored; /* a block that is made alone meets it too, unless it is lack of room */
    return (in_order && within < 2) ||
                   memo_has(partitioner->groups, &group_type, request.first_block)
               ? memo_get(partitioner->groups, &group_type, request.first_block, &request, NULL,
                          &ignored)
               : NULL;
}

int partitioner_render(const struct partitioner *partitioner, size_t block, bool in_order,
                       struct buf *out, struct error *err)
{
    const struct group *group = find_group(partitioner, block, in_order);
    if (!group)
        return render_block(partitioner->plan, partitioner->cuts, block, out, err);
    struct items items = {0};
    int result = load_block(group, block % partitioner->cuts->group_size, &items, err);
    if (--*group->unread == 0)
        memo_forget_value(group);
    memo_put(group);
    if (result == 0)
        result = sort_block(&items, out, err);
    items_release(&items);
    return result;
}
