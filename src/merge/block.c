#include "merge/block.h"

#include "base/hash.h"
#include "base/number.h"

enum {
    /* Where reads are slow, so many sources begin theirs together. */
    SOURCES_AT_ONCE = 64,
    /* A source's buffer takes at most an eighth of this, in each block that is being made. */
    MEMORY_FOR_A_SOURCE = 8 << 20,
    SHORTEST_USUAL_RECORD = 24
};

int render_between(const struct merge_plan *plan, size_t source, size_t span, struct cut from,
                   struct cut to, struct span_reader *reader, struct items *items,
                   struct error *err)
{
    const struct merge_source *own = &plan->sources[source];
    const struct source_span input = {own, span, &reader->span, span_read(reader, span, err)};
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

/* A block in the making. */
struct block_builder {
    const struct merge_plan *plan;
    struct cut from, to;
    size_t first_source; /* of those that the readers are at */
    struct span_reader readers[SOURCES_AT_ONCE];
    size_t first_spans[SOURCES_AT_ONCE];
    struct items items;
};

/* Growing step by step would copy it all twice. */
static int reserve(struct block_builder *builder, size_t block_size, struct error *err)
{
    const struct merge_plan *plan = builder->plan;
    const double input = (double)block_size * 1.4;
    const double text = MIN(input * MAX(plan->expansion, 1), (double)plan->env->options->memory);
    return items_room(&builder->items, (size_t)input / SHORTEST_USUAL_RECORD, (size_t)text)
               ? 0
               : FAIL_MEMORY(err);
}

static int begin_source(void *arg, size_t i, struct error *err)
{
    struct block_builder *builder = arg;
    const struct merge_plan *plan = builder->plan;
    const size_t source = builder->first_source + i;
    const size_t first = builder->first_spans[i] = cut_first_span(plan, source, builder->from);
    struct span_reader *reader = &builder->readers[i];
    reader->env = plan->env;
    span_reader_aim(reader, plan->sources[source].stream, cut_end_span(plan, source, builder->to));
    return first >= reader->end || span_read(reader, first, err) ? 0 : error_code(err);
}

static int render_source(struct block_builder *builder, size_t i, struct error *err)
{
    struct items *items = &builder->items;
    struct span_reader *reader = &builder->readers[i];
    for (size_t span = builder->first_spans[i]; span < reader->end; span++)
        if (render_between(builder->plan, builder->first_source + i, span, builder->from,
                           builder->to, reader, items, err) < 0)
            return error_code(err);
    return stream_check(reader->stream, err);
}

int render_block(const struct merge_plan *plan, const struct cuts *cuts, size_t block,
                 struct buf *out, struct error *err)
{
    struct cut edges[2];
    if (cuts_around(cuts, plan, block, edges, err) < 0)
        return error_code(err);
    struct block_builder builder = {plan, edges[0], edges[1]};
    int result = cuts->block_count > 1 ? reserve(&builder, cuts->block_size, err) : 0;
    const size_t together =
        MIN(plan->env->options->memory / MEMORY_FOR_A_SOURCE + 1, SOURCES_AT_ONCE);
    while (result == 0 && builder.first_source < plan->source_count) {
        /* Read one by one, a source is still in the processor's cache when it is rendered. */
        const size_t count = MIN(files_are_slow(&plan->env->files) ? together : 1,
                                 plan->source_count - builder.first_source);
        result = pool_for(plan->env->waiters, count, begin_source, &builder, err);
        for (size_t i = 0; result == 0 && i < count; i++)
            result = render_source(&builder, i, err);
        builder.first_source += count;
    }
    for (size_t i = 0; i < SOURCES_AT_ONCE; i++)
        span_reader_release(&builder.readers[i]);
    if (result == 0)
        result = items_merge(&builder.items, plan->record_size, out, err);
    items_release(&builder.items);
    return result;
}

int visit_block(const struct merge_plan *plan, const struct cuts *cuts, size_t block,
                record_visitor *visit, void *arg, struct error *err)
{
    struct cut edges[2];
    if (cuts_around(cuts, plan, block, edges, err) < 0)
        return error_code(err);
    const struct cut from = edges[0], to = edges[1];
    struct span_reader reader = {.env = plan->env};
    struct items items = {0};
    int result = 0;
    for (size_t source = 0; result == 0 && source < plan->source_count; source++) {
        span_reader_aim(&reader, plan->sources[source].stream, cut_end_span(plan, source, to));
        for (size_t span = cut_first_span(plan, source, from); result == 0 && span < reader.end;
             span++) {
            items_clear(&items);
            result = render_between(plan, source, span, from, to, &reader, &items, err);
            if (result == 0)
                result = visit(arg, buf_str(&items.text), err);
        }
    }
    items_release(&items);
    span_reader_release(&reader);
    return result < 0 ? result : merge_plan_check(plan, err);
}

uint64_t block_hash(const struct merge_plan *plan, const struct cut edges[static 2])
{
    uint64_t hash = hash_bytes((uint64_t)plan->from, edges, 2 * sizeof *edges);
    for (size_t source = 0; source < plan->source_count; source++) {
        const struct merge_source *own = &plan->sources[source];
        const size_t end = cut_end_span(plan, source, edges[1]);
        if (end == 0)
            continue;
        const struct span last = stream_span(own->stream, end - 1); /* covers those before it */
        const uint64_t parts[] = {
            source, (uint64_t)own->shift, last.hash,
            plan->ops->context_hash(plan->view, &(struct source_span){own, end - 1, &last})};
        hash = hash_bytes(hash, parts, sizeof parts);
    }
    return hash;
}
