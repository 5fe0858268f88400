#include "merge/block.h"

#include "base/number.h"

enum {
    /* Where reads are slow, so many sources begin theirs together. */
    SOURCES_AT_ONCE = 64,
    MEMORY_FOR_A_SOURCE =
        8 << 20, /* its buffer has at most an eighth, in each block in the making */
    SHORTEST_USUAL_RECORD = 24
};

int render_between(const struct merge_plan *plan, size_t source, size_t span, struct cut from,
                   struct cut to, struct span_reader *reader, struct items *items,
                   struct error *err)
{
    const struct merge_source *own = &plan->sources[source];
    const struct source_span input = {own, span, &own->stream->spans[span],
                                      span_read(reader, span, err)};
    if (!input.bytes)
        return error_code(err);
    const int64_t least = add_saturating(from.key, ties_before(source, span, from));
    const int64_t most = subtract_saturating(to.key, !ties_before(source, span, to));
    items->least = least == INT64_MIN ? least : subtract_saturating(least, own->shift);
    items->most = subtract_saturating(most, own->shift);
    const size_t first = items->count;
    if (plan->ops->render(plan->view, &input, items, err) < 0)
        return error_code(err);
    for (size_t i = first; own->shift && i < items->count; i++)
        items->items[i].key = add_saturating(items->items[i].key, own->shift);
    return 0;
}

struct gathering {
    const struct merge_plan *plan;
    struct cut from, to;
    size_t first_source; /* of those that the readers are at */
    struct span_reader readers[SOURCES_AT_ONCE];
    size_t first_spans[SOURCES_AT_ONCE];
    struct items items;
    int64_t least, most; /* of the items' keys */
};

/* Growing step by step would copy it all twice. */
static int reserve(struct gathering *gathering, size_t block_size, struct error *err)
{
    const struct merge_plan *plan = gathering->plan;
    const double input = (double)block_size * 1.4;
    const double text = MIN(input * MAX(plan->expansion, 1), (double)plan->env->options->memory);
    return items_room(&gathering->items, (size_t)input / SHORTEST_USUAL_RECORD, (size_t)text)
               ? 0
               : FAIL_MEMORY(err);
}

static int begin_source(void *arg, size_t i, struct error *err)
{
    struct gathering *gathering = arg;
    const struct merge_plan *plan = gathering->plan;
    const size_t source = gathering->first_source + i;
    const size_t first = gathering->first_spans[i] = cut_first_span(plan, source, gathering->from);
    struct span_reader *reader = &gathering->readers[i];
    reader->env = plan->env;
    span_reader_aim(reader, plan->sources[source].stream,
                    cut_end_span(plan, source, gathering->to));
    return first >= reader->end || span_read(reader, first, err) ? 0 : error_code(err);
}

static int render_source(struct gathering *gathering, size_t i, struct error *err)
{
    struct items *items = &gathering->items;
    struct span_reader *reader = &gathering->readers[i];
    const size_t first_item = items->count;
    for (size_t span = gathering->first_spans[i]; span < reader->end; span++)
        if (render_between(gathering->plan, gathering->first_source + i, span, gathering->from,
                           gathering->to, reader, items, err) < 0)
            return error_code(err);
    if (items->count > first_item) { /* a source's keys never fall */
        gathering->least = MIN(gathering->least, items->items[first_item].key);
        gathering->most = MAX(gathering->most, items->items[items->count - 1].key);
    }
    return 0;
}

int render_block(const struct merge_plan *plan, const struct cuts *cuts, size_t block,
                 struct buf *out, struct error *err)
{
    struct gathering gathering = {plan, cuts->items[block], cuts->items[block + 1],
                                  .least = INT64_MAX, .most = INT64_MIN};
    int result = cuts->count > 2 ? reserve(&gathering, cuts->block_size, err) : 0;
    const size_t together =
        MIN(plan->env->options->memory / MEMORY_FOR_A_SOURCE + 1, SOURCES_AT_ONCE);
    while (result == 0 && gathering.first_source < plan->source_count) {
        /* One by one, a source's bytes are still in the processor's cache when they are rendered.
         */
        const size_t count = MIN(files_are_slow(&plan->env->files) ? together : 1,
                                 plan->source_count - gathering.first_source);
        result = pool_for(plan->env->waiters, count, begin_source, &gathering, err);
        for (size_t i = 0; result == 0 && i < count; i++)
            result = render_source(&gathering, i, err);
        gathering.first_source += count;
    }
    for (size_t i = 0; i < SOURCES_AT_ONCE; i++)
        span_reader_release(&gathering.readers[i]);
    if (result == 0)
        result = items_merge(&gathering.items, gathering.least, gathering.most, out, err);
    items_release(&gathering.items);
    return result;
}
