#include "merge/cuts.h"

#include "base/number.h"
#include "merge/samples.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum {
    LEAST_BLOCK = 1024 * 1024,
    /* A block's edges fall inside spans, which both neighbours read. This bounds that waste. */
    SPANS_PER_SOURCE = 4,
    /* Beyond this, fresh memory and cache misses cost more than reading spans twice. */
    ROOMY_BLOCK = 8 * 1024 * 1024,
    COST_OF_A_SOURCE = 2400,
    READS_FOR_A_TRIP = 2,
    DISK_FOR_A_GROUP = 8, /* times memory= */
    MOST_AHEAD = 8,
    FEWEST_RECORDS = 64 * 1024,
    MOST_RECORDS = 256 * 1024,
    BATCH_BLOCKS = 32, /* whose cuts are found together */
    KEPT_BATCHES = 4
};

/* How many blocks are in the making at once, besides the reader's own. */
static size_t blocks_ahead(const struct options *options)
{
    return MIN(options->threads, MOST_AHEAD);
}

static bool is_before(const struct merge_plan *plan, size_t source, size_t span, int64_t key,
                      struct cut cut)
{
    const struct merge_source *own = &plan->sources[source];
    return span < own->first_span ||
           lies_before(add_saturating(key, own->shift), source, span, cut);
}

struct source_cut {
    const struct merge_plan *plan;
    size_t source;
    struct cut cut;
};

static bool ends_before(const void *arg, size_t index, const struct span *span)
{
    const struct source_cut *own = arg;
    return is_before(own->plan, own->source, index, span->last_key, own->cut);
}

size_t cut_first_span(const struct merge_plan *plan, size_t source, struct cut cut)
{
    return stream_search(plan->sources[source].stream, ends_before,
                         &(struct source_cut){plan, source, cut});
}

size_t cut_end_span(const struct merge_plan *plan, size_t source, struct cut cut)
{
    const struct stream *stream = plan->sources[source].stream;
    const size_t at = cut_first_span(plan, source, cut);
    return at + (at < stream->span_count &&
                 is_before(plan, source, at, stream_span(stream, at).first_key, cut));
}

struct span_range cut_window(const struct merge_plan *plan, size_t source)
{
    const size_t first = cut_first_span(plan, source, (struct cut){.key = plan->from});
    const size_t end =
        plan->from < plan->to ? cut_end_span(plan, source, (struct cut){.key = plan->to}) : first;
    return (struct span_range){first, MAX(first, end)};
}

/* A span counts by its length, and for more if it expands more than the rest. */
static uint64_t bytes_before(const void *arg, size_t source, size_t span)
{
    const struct merge_plan *plan = arg;
    const struct merge_source *own = &plan->sources[source];
    const uint64_t least_output =
        plan->ops->least_before ? plan->ops->least_before(plan->view, own, span) : 0;
    return stream_totals(own->stream, span).bytes +
           least_output / (uint64_t)MIN(MAX(plan->expansion, 1), UINT32_MAX);
}

static uint64_t records_before(const void *plan, size_t source, size_t span)
{
    return stream_totals(((const struct merge_plan *)plan)->sources[source].stream, span).records;
}

static struct samples samples_of(const struct cuts *cuts, const struct merge_plan *plan)
{
    return (struct samples){
        plan, cuts->ranges, {cuts->by_records ? records_before : bytes_before, plan}};
}

/* What the plan's window holds. */
struct volume {
    uint64_t spans, bytes, weight;
    double bytes_of_one_each, records_of_one_each; /* in a usual span of each source */
};

static int find_ranges(struct cuts *cuts, const struct merge_plan *plan, struct volume *volume,
                       struct error *err)
{
    cuts->ranges = array_new(plan->source_count, sizeof *cuts->ranges);
    cuts->batches = memo_new(0, KEPT_BATCHES);
    if (!cuts->ranges || !cuts->batches)
        return FAIL_MEMORY(err);
    const struct samples samples = samples_of(cuts, plan);
    for (size_t source = 0; source < plan->source_count; source++) {
        const struct span_range range = cuts->ranges[source] = cut_window(plan, source);
        if (range.first == range.end)
            continue;
        const struct stream *stream = plan->sources[source].stream;
        const struct span_totals before = stream_totals(stream, range.first),
                                 through = stream_totals(stream, range.end);
        const size_t spans = range.end - range.first;
        volume->spans += spans;
        volume->bytes += through.bytes - before.bytes;
        volume->weight += samples_weigh(&samples, source, range.end);
        /* Spans lengthen, so the later ones hold most of the bytes. But the last may be a stub. */
        const size_t later = spans - spans / 2;
        volume->bytes_of_one_each +=
            MAX((double)(through.bytes - before.bytes) / (double)spans,
                (double)stream_bytes(stream, range.end - later, range.end) / (double)later);
        volume->records_of_one_each += (double)(through.records - before.records) / (double)spans;
    }
    return merge_plan_check(plan, err);
}

/* There are only as many places for cuts as there are spans. */
static void set_step(struct cuts *cuts, const struct volume *volume, uint64_t step)
{
    cuts->step = MAX(step, volume->weight / MAX(volume->spans, 1) + 1);
    cuts->block_count = volume->weight ? (volume->weight - 1) / cuts->step + 1 : 1;
}

static size_t choose_block_size(const struct merge_plan *plan, double one_span_each)
{
    const struct options *options = plan->env->options;
    if (options->block_size)
        return options->block_size;
    /* Each block in the making has its text twice, and an item or two for each record. */
    const double expansion = MAX(plan->expansion, 1);
    const double in_use = (double)(blocks_ahead(options) + 1) * (3 * expansion + 1.5);
    /* Very many workers take their part of the budget in indexes and names. */
    const double budget = (double)options->memory,
                 models = (double)plan->source_count * COST_OF_A_SOURCE;
    const double most = MAX(budget / 2 - models, budget / 8) / in_use;
    const double thrifty = MIN(one_span_each * SPANS_PER_SOURCE, MAX(one_span_each, ROOMY_BLOCK));
    return (size_t)MIN(MAX(thrifty, LEAST_BLOCK / sqrt(expansion)), most);
}

/* Grouping saves reading each span for many blocks, and costs a trip of the text to the disk. */
static size_t choose_group_size(const struct cuts *cuts, const struct merge_plan *plan,
                                double one_span_each)
{
    const double expansion = MAX(plan->expansion, 1), block = (double)MAX(cuts->block_size, 1);
    const double reads = one_span_each / block;
    if (reads < READS_FOR_A_TRIP * (1 + expansion))
        return 1;
    const double most = (double)plan->env->options->memory * DISK_FOR_A_GROUP / (block * expansion);
    return (size_t)MAX(MIN(MIN(reads * SPANS_PER_SOURCE, most), LARGEST_GROUP), 1);
}

int cuts_choose(struct cuts *cuts, const struct merge_plan *plan, struct error *err)
{
    struct volume volume = {0};
    if (find_ranges(cuts, plan, &volume, err) < 0)
        return error_code(err);
    cuts->block_size = choose_block_size(plan, volume.bytes_of_one_each);
    /* A longer queue keeps the threads from sleeping between blocks, if there is room for it. */
    const struct options *options = plan->env->options;
    const size_t longer = 3 * blocks_ahead(options);
    const bool fits = (double)((longer + 2) * cuts->block_size) * MAX(plan->expansion, 1) <
                      (double)options->memory / 16;
    cuts->queued = fits ? longer : blocks_ahead(options);
    cuts->group_size = choose_group_size(cuts, plan, volume.bytes_of_one_each);
    const double share = (double)cuts->block_size / (double)MAX(volume.bytes, 1);
    set_step(cuts, &volume, share < 1 ? (uint64_t)(share * (double)volume.weight) : volume.weight);
    return 0;
}

int cuts_choose_by_records(struct cuts *cuts, const struct merge_plan *plan, size_t record_size,
                           struct error *err)
{
    const struct options *options = plan->env->options;
    struct volume volume = {0};
    cuts->by_records = true;
    if (find_ranges(cuts, plan, &volume, err) < 0)
        return error_code(err);
    /* It doubles, so that the early cuts of a growing run stay where they are. */
    size_t records = FEWEST_RECORDS;
    while (records < MOST_RECORDS &&
           (double)records < volume.records_of_one_each * SPANS_PER_SOURCE)
        records *= 2;
    if (options->block_size)
        records = options->block_size / record_size + 1;
    cuts->block_size = (size_t)((double)(records * record_size) / MAX(plan->expansion, 1));
    const size_t in_the_making = records * 2 * (record_size + sizeof(struct item));
    cuts->queued = MIN(blocks_ahead(options), options->memory / 2 / in_the_making);
    cuts->group_size = choose_group_size(cuts, plan, volume.bytes_of_one_each);
    set_step(cuts, &volume, records);
    return 0;
}

void cuts_release(struct cuts *cuts)
{
    free(cuts->ranges);
    memo_free(cuts->batches);
    *cuts = (struct cuts){0};
}

struct batch_request {
    const struct cuts *cuts;
    const struct merge_plan *plan;
    size_t first_block;
};

static int build_batch(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct batch_request *request = arg;
    const struct cuts *cuts = request->cuts;
    const struct samples samples = samples_of(cuts, request->plan);
    *cost = 0;
    return samples_list(&samples, request->first_block * cuts->step, cuts->step, value,
                        MIN(BATCH_BLOCKS + 1, cuts->block_count - request->first_block), err);
}

int cuts_around(const struct cuts *cuts, const struct merge_plan *plan, size_t block,
                struct cut edges[static 2], struct error *err)
{
    static const struct memo_type type = {(BATCH_BLOCKS + 1) * sizeof(struct cut), build_batch};
    assert(block < cuts->block_count);
    edges[0] = (struct cut){.key = plan->from};
    edges[1] = (struct cut){.key = MAX(plan->to, plan->from)};
    if (cuts->block_count == 1)
        return 0;
    const size_t within = block % BATCH_BLOCKS;
    const struct batch_request request = {cuts, plan, block - within};
    const struct cut *batch =
        memo_get(cuts->batches, &type, request.first_block, &request, NULL, err);
    if (!batch)
        return error_code(err);
    if (block > 0)
        edges[0] = batch[within];
    if (block + 1 < cuts->block_count)
        edges[1] = batch[within + 1];
    memo_put(batch);
    return 0;
}

int cuts_find(const struct cuts *cuts, const struct merge_plan *plan, struct weights weights,
              uint64_t weight, size_t *block, struct error *err)
{
    const struct samples own = samples_of(cuts, plan), others = {plan, cuts->ranges, weights};
    size_t *next = array_new(plan->source_count, sizeof *next);
    const int result = next ? samples_select(&others, weight, next, err) : FAIL_MEMORY(err);
    uint64_t before = 0;
    for (size_t source = 0; result == 0 && source < plan->source_count; source++)
        before += samples_weigh(&own, source, next[source]);
    *block = MIN(before / cuts->step, cuts->block_count - 1);
    free(next);
    return result;
}
