#include "merge/samples.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/priority_queue.h"

#include <stdlib.h>

static struct cut sample_of(const struct merge_plan *plan, size_t source, size_t index)
{
    const struct merge_source *own = &plan->sources[source];
    const struct span span = stream_span(own->stream, index);
    const int64_t key =
        add_saturating(MIN(MAX(span.sample_key, span.first_key), span.last_key), own->shift);
    return (struct cut){MIN(MAX(key, plan->from), plan->to - 1), (uint32_t)source, (uint32_t)index};
}

static bool precedes(struct cut sample, struct cut cut)
{
    return lies_before(sample.key, sample.source, sample.span, cut);
}

static uint64_t weight_before(const struct samples *samples, size_t source, size_t span)
{
    return samples->weights.before(samples->weights.arg, source, span);
}

uint64_t samples_weigh(const struct samples *samples, size_t source, size_t end)
{
    const size_t first = samples->ranges[source].first;
    return first < end ? weight_before(samples, source, end) - weight_before(samples, source, first)
                       : 0;
}

/* What a selection knows of one source. */
struct undecided {
    size_t low, high; /* the answer is one of these, or lies between them */
    size_t split;     /* the first span whose sample does not precede the pivot */
};

/* The middle of one source's undecided spans. A source with more of them is more likely. */
static struct cut choose_pivot(const struct merge_plan *plan, const struct undecided *sources,
                               size_t undecided)
{
    size_t source = 0;
    for (size_t left = hash_u64(0, undecided) % undecided;
         left >= sources[source].high - sources[source].low; source++)
        left -= sources[source].high - sources[source].low;
    return sample_of(plan, source, (sources[source].low + sources[source].high) / 2);
}

/* Sets each `split`, and gives the weight from `low` up to there. */
static uint64_t split_at(const struct samples *samples, struct undecided *sources, struct cut pivot)
{
    uint64_t weight = 0;
    for (size_t source = 0; source < samples->plan->source_count; source++) {
        struct undecided *own = &sources[source];
        size_t at = source == pivot.source ? pivot.span : own->low;
        /* Halving the whole stream each time comes by the same few pages. */
        if (source != pivot.source && own->low < own->high)
            BISECT(at, samples->ranges[source].end,
                   at < own->low ||
                       (at < own->high && precedes(sample_of(samples->plan, source, at), pivot)));
        own->split = at;
        if (at > own->low)
            weight += weight_before(samples, source, at) - weight_before(samples, source, own->low);
    }
    return weight;
}

int samples_select(const struct samples *samples, uint64_t weight, size_t *next, struct error *err)
{
    const size_t count = samples->plan->source_count;
    struct undecided *sources = array_new(count, sizeof *sources);
    if (!sources)
        return FAIL_MEMORY(err);
    size_t undecided = 0;
    for (size_t i = 0; i < count; i++) {
        sources[i] = (struct undecided){samples->ranges[i].first, samples->ranges[i].end};
        undecided += sources[i].high - sources[i].low;
    }
    for (uint64_t taken = 0; undecided && taken < weight;) {
        const struct cut pivot = choose_pivot(samples->plan, sources, undecided);
        const uint64_t more = split_at(samples, sources, pivot);
        const bool enough = taken + more >= weight;
        if (!enough) {
            taken += more + weight_before(samples, pivot.source, pivot.span + (size_t)1) -
                     weight_before(samples, pivot.source, pivot.span);
            sources[pivot.source].split++;
        }
        undecided = 0;
        for (struct undecided *own = sources; own != sources + count; own++) {
            *(enough ? &own->high : &own->low) = own->split;
            undecided += own->high - own->low;
        }
    }
    for (size_t i = 0; i < count; i++)
        next[i] = sources[i].low;
    free(sources);
    return merge_plan_check(samples->plan, err);
}

static void offer(struct priority_queue *queue, const struct samples *samples, size_t source,
                  size_t span)
{
    pq_set(queue, (struct pq_entry){.major = sample_of(samples->plan, source, span).key,
                                    .id = (uint32_t)source});
}

/* Takes the queue's first sample, and gives its weight. */
static uint64_t take(struct priority_queue *queue, const struct samples *samples, size_t *next)
{
    const size_t source = queue->heap[0].id, span = next[source]++;
    if (next[source] < samples->ranges[source].end)
        offer(queue, samples, source, next[source]);
    else
        pq_pop(queue);
    return weight_before(samples, source, span + 1) - weight_before(samples, source, span);
}

int samples_list(const struct samples *samples, uint64_t first, uint64_t step, struct cut *cuts,
                 size_t count, struct error *err)
{
    const struct merge_plan *plan = samples->plan;
    struct priority_queue queue = {0};
    size_t *next = array_new(plan->source_count, sizeof *next);
    const int result = next && pq_init(&queue, plan->source_count)
                           ? samples_select(samples, first, next, err)
                           : FAIL_MEMORY(err);
    uint64_t taken = 0;
    for (size_t source = 0; result == 0 && source < plan->source_count; source++) {
        taken += samples_weigh(samples, source, next[source]);
        if (next[source] < samples->ranges[source].end)
            offer(&queue, samples, source, next[source]);
    }
    for (size_t i = 0; result == 0 && i < count; i++) {
        while (queue.count && taken < first + i * step)
            taken += take(&queue, samples, next);
        cuts[i] = queue.count ? (struct cut){queue.heap[0].major, queue.heap[0].id,
                                             (uint32_t)next[queue.heap[0].id]}
                              : (struct cut){.key = plan->to};
    }
    pq_release(&queue);
    free(next);
    return result < 0 ? result : merge_plan_check(plan, err);
}
