#include "merge/cuts.h"

#include "base/number.h"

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
    MOST_AHEAD = 8,
    FEWEST_RECORDS = 64 * 1024,
    MOST_RECORDS = 256 * 1024
};

/* How many blocks are in the making at once, besides the reader's own. */
static size_t blocks_ahead(const struct options *options)
{
    return MIN(options->threads, MOST_AHEAD);
}

static bool is_before(const struct merge_plan *plan, size_t source, size_t span, int64_t key,
                      struct cut cut)
{
    const int64_t shifted = add_saturating(key, plan->sources[source].shift);
    return span < plan->sources[source].first_span ||
           (shifted != cut.key ? shifted < cut.key : ties_before(source, span, cut));
}

size_t cut_first_span(const struct merge_plan *plan, size_t source, struct cut cut)
{
    const struct stream *stream = plan->sources[source].stream;
    size_t at;
    BISECT(at, stream->span_count,
           is_before(plan, source, at, stream_span(stream, at).last_key, cut));
    return at;
}

size_t cut_end_span(const struct merge_plan *plan, size_t source, struct cut cut)
{
    const struct stream *stream = plan->sources[source].stream;
    const size_t at = cut_first_span(plan, source, cut);
    return at + (at < stream->span_count &&
                 is_before(plan, source, at, stream_span(stream, at).first_key, cut));
}

/* How much a block holds that has an average span of each source. */
struct one_span_each {
    double bytes, records;
};

/*
 * One candidate for a cut in each span, at the key of a record that was picked at random. They
 * follow the records' density, even where thousands of spans cover the same moment.
 */
static int list_candidates(const struct merge_plan *plan, struct items *candidates,
                           struct one_span_each *each, struct error *err)
{
    const struct cut from = {.key = plan->from}, to = {.key = plan->to};
    for (size_t source = 0; plan->from < plan->to && source < plan->source_count; source++) {
        const struct merge_source *own = &plan->sources[source];
        const size_t first = cut_first_span(plan, source, from),
                     end = cut_end_span(plan, source, to);
        if (first >= end)
            continue;
        if (!ARRAY_RESERVE(candidates, end - first))
            return FAIL_MEMORY(err);
        double bytes = 0, records = 0;
        for (size_t i = first; i < end; i++) {
            const struct span span = stream_span(own->stream, i);
            const int64_t key = add_saturating(
                MIN(MAX(span.sample_key, span.first_key), span.last_key), own->shift);
            candidates->items[candidates->count++] = (struct item){
                MIN(MAX(key, plan->from), plan->to - 1), (uint32_t)source, (uint32_t)i};
            bytes += span.length;
            records += span.count;
        }
        each->bytes += bytes / (double)(end - first);
        each->records += records / (double)(end - first);
    }
    return items_sort(candidates, err);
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

/* A span counts by its length, or for more if it expands more than the rest. */
static size_t weigh_bytes(const struct merge_plan *plan, struct cut cut)
{
    const struct merge_source *source = &plan->sources[cut.source];
    const struct span span = stream_span(source->stream, cut.span);
    const struct source_span input = {source, cut.span, &span};
    const uint64_t least_output =
        plan->ops->least_size ? plan->ops->least_size(plan->view, &input) : 0;
    return MAX(span.length, (size_t)((double)least_output / MAX(plan->expansion, 1)));
}

static size_t weigh_records(const struct merge_plan *plan, struct cut cut)
{
    return stream_span(plan->sources[cut.source].stream, cut.span).count;
}

/* Takes a candidate whenever the spans since the last one weigh `limit`. */
static int pick(struct cuts *cuts, const struct merge_plan *plan, const struct items *candidates,
                size_t (*weigh)(const struct merge_plan *, struct cut), size_t limit,
                struct error *err)
{
    bool pushed = ARRAY_PUSH(cuts, (struct cut){.key = plan->from});
    size_t weight = 0;
    for (size_t i = 0; pushed && i < candidates->count; i++) {
        const struct cut cut = {candidates->items[i].key, candidates->items[i].offset,
                                candidates->items[i].size};
        if (weight >= limit) {
            assert(cut.key >= cuts->items[cuts->count - 1].key && cut.key < plan->to);
            pushed = ARRAY_PUSH(cuts, cut);
            weight = 0;
        }
        weight += weigh(plan, cut);
    }
    return pushed && ARRAY_PUSH(cuts, (struct cut){.key = MAX(plan->to, plan->from)})
               ? merge_plan_check(plan, err)
               : FAIL_MEMORY(err);
}

int cuts_choose(struct cuts *cuts, const struct merge_plan *plan, struct error *err)
{
    struct items candidates = {0};
    struct one_span_each each = {0};
    int result = list_candidates(plan, &candidates, &each, err);
    cuts->block_size = choose_block_size(plan, each.bytes);
    /* A longer queue keeps the threads from sleeping between blocks, if there is room for it. */
    const struct options *options = plan->env->options;
    const size_t longer = 3 * blocks_ahead(options);
    const bool fits = (double)((longer + 2) * cuts->block_size) * MAX(plan->expansion, 1) <
                      (double)options->memory / 16;
    cuts->queued = fits ? longer : blocks_ahead(options);
    if (result == 0)
        result = pick(cuts, plan, &candidates, weigh_bytes, cuts->block_size, err);
    items_release(&candidates);
    return result;
}

int cuts_choose_by_records(struct cuts *cuts, const struct merge_plan *plan, size_t record_size,
                           struct error *err)
{
    const struct options *options = plan->env->options;
    struct items candidates = {0};
    struct one_span_each each = {0};
    int result = list_candidates(plan, &candidates, &each, err);
    /* It doubles, so that the early cuts of a growing run stay where they are. */
    size_t records = FEWEST_RECORDS;
    while (records < MOST_RECORDS && (double)records < each.records * SPANS_PER_SOURCE)
        records *= 2;
    if (options->block_size)
        records = options->block_size / record_size + 1;
    cuts->block_size = (size_t)((double)(records * record_size) / MAX(plan->expansion, 1));
    const size_t in_the_making = records * 2 * (record_size + sizeof(struct item));
    cuts->queued = MIN(blocks_ahead(options), options->memory / 2 / in_the_making);
    if (result == 0)
        result = pick(cuts, plan, &candidates, weigh_records, records, err);
    items_release(&candidates);
    return result;
}
