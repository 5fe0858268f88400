#include "merge/merge.h"

#include "base/hash.h"
#include "merge/partition.h"
#include "merge/sizes.h"
#include "merge/starts.h"

#include <assert.h>
#include <stdlib.h>

struct merge {
    struct content content;
    struct merge_plan plan;
    struct cuts cuts;
    struct partitioner partitioner;
    struct block_encoder *encoder; /* owned; may be NULL */
    uint64_t serial;               /* keeps its blocks apart from those of all other merges */
    atomic_size_t users;           /* the owner, and each block that is being rendered ahead */

    pthread_mutex_t sizes_lock; /* held while measuring */
    struct sizes sizes;         /* does not change once `sized` */
    atomic_bool sized;

    pthread_mutex_t lock; /* guards all below */
    struct starts starts; /* of blocks and of the end, counted from the header's end */
    size_t last_block;    /* the one that was read last */
    size_t queued_until;  /* the blocks after it, and before this one, have been asked for */
};

void merge_plan_release(struct merge_plan *plan)
{
    if (plan->view)
        plan->ops->release(plan->view);
    free(plan->sources);
    buf_release(&plan->header);
    buf_release(&plan->footer);
    *plan = (struct merge_plan){0};
}

int merge_plan_check(const struct merge_plan *plan, struct error *err)
{
    for (size_t i = 0; i < plan->source_count; i++)
        if (stream_check(plan->sources[i].stream, err) < 0)
            return error_code(err);
    return 0;
}

static void merge_close(struct content *content)
{
    struct merge *merge = (struct merge *)content;
    if (--merge->users)
        return;
    partitioner_release(&merge->partitioner);
    merge_plan_release(&merge->plan);
    sizes_release(&merge->sizes);
    cuts_release(&merge->cuts);
    free(merge->starts.items);
    free(merge->encoder);
    pthread_mutex_destroy(&merge->sizes_lock);
    pthread_mutex_destroy(&merge->lock);
    free(merge);
}

struct block_request {
    struct merge *merge;
    size_t index;
    bool in_order;
};

static int build_block(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct block_request *request = arg;
    const struct merge *merge = request->merge;
    struct buf *bytes = value, records = {0};
    int result = partitioner_render(&merge->partitioner, request->index, request->in_order,
                                    merge->encoder ? &records : bytes, err);
    if (result == 0 && merge->encoder)
        result =
            merge->encoder->encode(merge->encoder, request->index, buf_str(&records), bytes, err);
    buf_release(&records);
    *cost = bytes->capacity;
    return result;
}

static const struct memo_type block_type = {sizeof(struct buf), build_block, buf_release_value};

static const struct buf *get_block(struct merge *merge, size_t index, bool in_order,
                                   struct error *err)
{
    const struct block_request request = {merge, index, in_order};
    return memo_get(merge->plan.env->blocks, &block_type, hash_u64(merge->serial, index), &request,
                    NULL, err);
}

static void render_ahead(void *arg)
{
    struct block_request *request = arg;
    struct merge *merge = request->merge;
    pthread_mutex_lock(&merge->lock);
    const bool wanted = request->index > merge->last_block && merge->users > 1;
    pthread_mutex_unlock(&merge->lock);
    struct error ignored; /* the reader will meet the same error */
    if (wanted &&
        !memo_has(merge->plan.env->blocks, &block_type, hash_u64(merge->serial, request->index)))
        memo_put(get_block(merge, request->index, true, &ignored));
    merge_close(&merge->content);
    free(request);
}

/* A reader that steps from one block into the next is taken to read on to the end: then true. */
static bool read_ahead(struct merge *merge, size_t index)
{
    pthread_mutex_lock(&merge->lock);
    const bool sequential = index == merge->last_block + 1;
    const size_t first = MAX(merge->queued_until, index + 1);
    const size_t end = MIN(index + 1 + merge->cuts.queued, merge->cuts.block_count);
    /* Requests of one reader arrive a little out of order, so one step back is no move. */
    if (index != merge->last_block && index + 1 != merge->last_block) {
        merge->last_block = index;
        merge->queued_until = sequential ? end : 0;
    }
    pthread_mutex_unlock(&merge->lock);
    if (!sequential)
        return false;

    /* Its memory will serve the next block, while it is still in the processor's cache. */
    if (index >= 2 && !merge->encoder)
        memo_forget(merge->plan.env->blocks, &block_type, hash_u64(merge->serial, index - 2));
    for (size_t i = first; i < end; i++) {
        struct block_request *request = malloc(sizeof *request);
        if (!request)
            break;
        *request = (struct block_request){merge, i};
        merge->users++;
        if (!pool_submit(merge->plan.env->cpus, render_ahead, request)) {
            merge->users--;
            free(request);
        }
    }
    return true;
}

static int record_start(struct merge *merge, size_t index, uint64_t start, struct error *err)
{
    pthread_mutex_lock(&merge->lock);
    if (!merge->encoder) /* there they cannot be found again */
        starts_thin(&merge->starts, index);
    const int result = starts_add(&merge->starts, (struct block_start){index, start}, err);
    pthread_mutex_unlock(&merge->lock);
    return result;
}

static int ensure_sizes(struct merge *merge, struct error *err)
{
    int result = 0;
    pthread_mutex_lock(&merge->sizes_lock);
    if (!merge->sized) {
        result = sizes_measure(&merge->sizes, &merge->plan, err);
        if (result == 0)
            result = record_start(merge, merge->cuts.block_count, merge->sizes.total, err);
        if (result < 0)
            sizes_release(&merge->sizes);
        merge->sized = result == 0;
    }
    pthread_mutex_unlock(&merge->sizes_lock);
    return result;
}

static int merge_size(struct content *content, uint64_t *size, struct error *err)
{
    struct merge *merge = (struct merge *)content;
    if (ensure_sizes(merge, err) < 0)
        return error_code(err);
    *size = merge->plan.header.size + merge->sizes.total + merge->plan.footer.size;
    return 0;
}

/* Learns the start of the block that most likely holds the offset. 0 if that is the lowest. */
static int narrow(struct merge *merge, struct bracket bracket, uint64_t offset, struct error *err)
{
    size_t guess;
    if (cuts_find(&merge->cuts, &merge->plan, sizes_as_weights(&merge->sizes), offset, &guess,
                  err) < 0)
        return error_code(err);
    guess = MIN(guess, bracket.high - 1);
    if (guess <= bracket.low.block)
        return 0;
    struct cut edges[2];
    uint64_t start;
    if (cuts_around(&merge->cuts, &merge->plan, guess, edges, err) < 0 ||
        sizes_locate(&merge->sizes, edges[0], &start, err) < 0 ||
        record_start(merge, guess, start, err) < 0)
        return error_code(err);
    return 1;
}

/* One step towards the block that holds `offset`. Fills `chunk` and returns 1 when it is there. */
static int step_towards(struct merge *merge, uint64_t offset, struct chunk *chunk,
                        struct error *err)
{
    pthread_mutex_lock(&merge->lock);
    const struct bracket bracket = starts_bracket(&merge->starts, offset);
    pthread_mutex_unlock(&merge->lock);
    const size_t index = bracket.low.block;
    const uint64_t within = offset - bracket.low.offset;
    if (index == merge->cuts.block_count) {
        const struct str footer = buf_str(&merge->plan.footer);
        *chunk = (struct chunk){str_from(footer, MIN(within, footer.size))};
        return 1;
    }
    if (within && bracket.high > index + 1) {
        if (!merge->sized)
            return ensure_sizes(merge, err);
        const int narrowed = narrow(merge, bracket, offset, err);
        if (narrowed != 0)
            return MIN(narrowed, 0);
    }
    const bool in_order = read_ahead(merge, index);
    const struct buf *block = get_block(merge, index, in_order, err);
    if (!block)
        return error_code(err);
    const int result = record_start(merge, index + 1, bracket.low.offset + block->size, err);
    if (result < 0 || within >= block->size) {
        memo_put(block);
        return result;
    }
    *chunk = (struct chunk){str_from(buf_str(block), within), block};
    return 1;
}

static int merge_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                       struct error *err)
{
    struct merge *merge = (struct merge *)content;
    const struct str header = buf_str(&merge->plan.header);
    if (offset < header.size) {
        *chunk = (struct chunk){str_from(header, offset)};
        return 0;
    }
    int result;
    do
        result = step_towards(merge, offset - header.size, chunk, err);
    while (result == 0);
    return MIN(result, 0);
}

static void set_fingerprint_and_cost(struct merge *merge)
{
    const struct merge_plan *plan = &merge->plan;
    uint64_t hash = hash_bytes(plan->identity, plan->header.data, plan->header.size);
    hash = hash_u64(hash_u64(hash, (uint64_t)plan->from), (uint64_t)plan->to);
    size_t cost = plan->header.capacity + plan->footer.capacity + sizes_cost(plan) +
                  MIN(merge->cuts.block_count, MOST_STARTS) * sizeof(struct block_start);
    for (size_t i = 0; i < plan->source_count; i++) {
        if (!plan->derived)
            hash = hash_u64(hash + (uint64_t)plan->sources[i].shift,
                            stream_hash(plan->sources[i].stream));
        cost += sizeof *plan->sources + sizeof(struct span_range);
    }
    cost += merge->cuts.group_size > 1 ? plan->env->descriptor_cost : 0;
    merge->content.fingerprint = hash_bytes(hash, plan->footer.data, plan->footer.size);
    merge->content.cost = cost + sizeof *merge + merge->plan.view_cost;
}

/* Takes over the plan and the cuts, also on failure. */
static struct merge *new_merge(struct merge_plan *plan, struct cuts *cuts, struct error *err)
{
    static const struct content_ops ops = {merge_size, merge_chunk, merge_close};
    static atomic_uint_fast64_t serial;
    struct merge *merge = plan->header.failed || plan->footer.failed ? NULL : malloc(sizeof *merge);
    if (!merge) {
        merge_plan_release(plan);
        cuts_release(cuts);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *merge = (struct merge){.content.ops = &ops,
                            .plan = *plan,
                            .cuts = *cuts,
                            .serial = serial++,
                            .users = 1,
                            .last_block = SIZE_MAX};
    *plan = (struct merge_plan){0};
    partitioner_init(&merge->partitioner, &merge->plan, &merge->cuts);
    pthread_mutex_init(&merge->sizes_lock, NULL);
    pthread_mutex_init(&merge->lock, NULL);
    set_fingerprint_and_cost(merge);
    return merge;
}

struct content *merge_open(struct merge_plan *plan, struct error *err)
{
    assert(plan->column < MOST_SIZE_COLUMNS);
    assert(!plan->slot || plan->ops->context_hash);
    struct cuts cuts = {0};
    if (cuts_choose(&cuts, plan, err) < 0) {
        merge_plan_release(plan);
        cuts_release(&cuts);
        return NULL;
    }
    struct merge *merge = new_merge(plan, &cuts, err);
    return merge ? &merge->content : NULL;
}

struct content *merge_open_encoded(struct merge_plan *plan, struct cuts *cuts,
                                   struct block_encoder *encoder, const uint64_t *sizes,
                                   struct error *err)
{
    struct merge *merge = new_merge(plan, cuts, err);
    if (!merge) {
        free(encoder);
        return NULL;
    }
    merge->encoder = encoder;
    merge->content.cost += encoder->cost + merge->cuts.block_count * sizeof(struct block_start);
    for (size_t i = 0; i < merge->cuts.block_count; i++) {
        merge->sizes.total += sizes[i];
        if (record_start(merge, i + 1, merge->sizes.total, err) < 0) {
            merge_close(&merge->content);
            return NULL;
        }
    }
    merge->sized = true;
    return &merge->content;
}
