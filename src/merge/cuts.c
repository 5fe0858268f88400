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
    MOST_AHEAD = 8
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

/*
 * One candidate for a cut in each span, at the key of a record that was picked at random. They
 * follow the records' density, even where thousands of spans cover the same moment.
 */
static int list_candidates(const struct merge_plan *plan, struct items *candidates,
                           double *one_span_each, struct error *err)
{
    const struct cut from = {.key = plan->from}, to = {.key = plan->to};
    for (size_t source = 0; source < plan->source_count; source++) {
        const struct merge_source *own = &plan->sources[source];
        const size_t first = cut_first_span(plan, source, from),
                     end = cut_end_span(plan, source, to);
        if (first >= end)
            continue;
        if (!ARRAY_RESERVE(candidates, end - first))
            return FAIL_MEMORY(err);
        double bytes = 0;
        for (size_t i = first; i < end; i++) {
            const struct span span = stream_span(own->stream, i);
            const int64_t key = add_saturating(
                MIN(MAX(span.sample_key, span.first_key), span.last_key), own->shift);
            candidates->items[candidates->count++] = (struct item){
                MIN(MAX(key, plan->from), plan->to - 1), (uint32_t)source, (uint32_t)i};
            bytes += span.length;
        }
        *one_span_each += bytes / (double)(end - first);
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
static size_t weigh(const struct merge_plan *plan, struct cut cut)
{
    const struct merge_source *source = &plan->sources[cut.source];
    const struct span span = stream_span(source->stream, cut.span);
    const struct source_span input = {source, cut.span, &span};
    const uint64_t least_output =
        plan->ops->least_size ? plan->ops->least_size(plan->view, &input) : 0;
    return MAX(span.length, (size_t)((double)least_output / MAX(plan->expansion, 1)));
}

int cuts_choose(struct cuts *cuts, const struct merge_plan *plan, struct error *err)
{
    struct items candidates = {0};
    double one_span_each = 0;
    int result =
        plan->from < plan->to ? list_candidates(plan, &candidates, &one_span_each, err) : 0;
    cuts->block_size = choose_block_size(plan, one_span_each);
    /* A longer queue keeps the threads from sleeping between blocks, if there is room for it. */
    const struct options *options = plan->env->options;
    const size_t longer = 3 * blocks_ahead(options);
    const bool fits = (double)((longer + 2) * cuts->block_size) * MAX(plan->expansion, 1) <
                      (double)options->memory / 16;
    cuts->queued = fits ? longer : blocks_ahead(options);
    bool pushed = ARRAY_PUSH(cuts, (struct cut){.key = plan->from});
    size_t bytes = 0;
    for (size_t i = 0; result == 0 && pushed && i < candidates.count; i++) {
        const struct cut cut = {candidates.items[i].key, candidates.items[i].offset,
                                candidates.items[i].size};
        if (bytes >= cuts->block_size) {
            assert(cut.key >= cuts->items[cuts->count - 1].key && cut.key < plan->to);
            pushed = ARRAY_PUSH(cuts, cut);
            bytes = 0;
        }
        bytes += weigh(plan, cut);
    }
    if (result == 0 &&
        !(pushed && ARRAY_PUSH(cuts, (struct cut){.key = MAX(plan->to, plan->from)})))
        result = FAIL_MEMORY(err);
    items_release(&candidates);
    return result < 0 ? result : merge_plan_check(plan, err);
}
