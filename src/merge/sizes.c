#include "merge/sizes.h"

#include "base/hash.h"
#include "index/page_cache.h"
#include "index/share.h"
#include "merge/block.h"
#include "merge/measure.h"
#include "merge/size_table.h"

#include <stdlib.h>

enum {
    SOURCES_PER_STEP = 32,
    /* A slice with fewer spans than this is measured faster than the tables are stored. */
    SMALL_SLICE = 100
};

/* For a span that the window changes. */
struct correction {
    size_t span;
    uint64_t through; /* what it and those before it add to the table's sums, modulo 2^64 */
};

struct source_sizes {
    struct span_range whole; /* the spans that lie wholly in the window */
    struct size_table table; /* has at least those, unless the view has `size_before` */
    uint64_t skipped;        /* the bytes that it has before them */
    ARRAY(struct correction) corrections;
};

/* As if the window changed no span. `span` is in the whole range, or at its end. */
static uint64_t plain_before(const struct sizes *sizes, size_t source, size_t span)
{
    const struct merge_plan *plan = sizes->plan;
    return plan->ops->size_before ? plan->ops->size_before(plan->view, &plan->sources[source], span)
                                  : size_table_before(&sizes->sources[source].table, span);
}

static uint64_t bytes_before(const void *arg, size_t source, size_t span)
{
    const struct source_sizes *own = &((const struct sizes *)arg)->sources[source];
    size_t count;
    BISECT(count, own->corrections.count, own->corrections.items[count].span < span);
    const uint64_t corrected = count ? own->corrections.items[count - 1].through : 0;
    if (span <= own->whole.first || own->whole.first == own->whole.end)
        return corrected;
    return plain_before(arg, source, MIN(span, own->whole.end)) - own->skipped + corrected;
}

struct weights sizes_as_weights(const struct sizes *sizes)
{
    return (struct weights){bytes_before, sizes};
}

/* A table that lacks some of its spans. */
struct growth {
    uint64_t key;
    struct size_table cached; /* the rows that lie in or next to the whole range */
};

struct tabulating {
    struct sizes *sizes;
    struct growth *growths; /* by source */
    struct work_list due;   /* the sources whose tables grow */
    struct bundle kept;
    struct map keys;
    struct bundle_writer writer;
};

/* Takes the source's table from the cache if that is enough, and else makes it due. */
static int recall_table(struct tabulating *job, size_t source, struct error *err)
{
    struct source_sizes *own = &job->sizes->sources[source];
    struct growth *growth = &job->growths[source];
    struct size_table *cached = &growth->cached;
    *cached = own->table;
    /* Sources that begin alike are told apart by their order. */
    for (growth->key = size_table_key(cached);
         job->sizes->plan->slot && map_find(&job->keys, growth->key);)
        growth->key = hash_u64(growth->key, source);
    if (!map_put(&job->keys, growth->key))
        return FAIL_MEMORY(err);
    struct unpacker in = bundle_take(&job->kept, growth->key);
    size_table_unpack(cached, &in, job->kept.file);
    if (!cached->rows.count || cached->first > own->whole.end ||
        size_table_end(cached) < own->whole.first) {
        paged_release(&cached->rows);
        cached->first = own->whole.first;
    }
    const struct stream *stream = cached->source->stream;
    if (cached->first <= own->whole.first && size_table_end(cached) >= own->whole.end) {
        const struct size_table empty = own->table;
        own->table = *cached;
        *cached = empty;
        return 0;
    }
    own->table.first = MIN(own->whole.first, cached->first);
    const struct work_item item = {
        source, stream_bytes(stream, own->whole.first, cached->first) +
                    stream_bytes(stream, size_table_end(cached), own->whole.end)};
    return ARRAY_PUSH(&job->due, item) ? 0 : FAIL_MEMORY(err);
}

static int take_row(void *arg, const struct measurement *measured, struct error *err)
{
    struct tabulating *job = arg;
    struct source_sizes *own = &job->sizes->sources[measured->source];
    const struct size_table *cached = &job->growths[measured->source].cached;
    struct cache_draft *draft = &job->writer.draft;
    if (size_table_extend(&own->table, cached, draft, err) < 0 ||
        size_table_append(&own->table, measured->sizes, draft, err) < 0 ||
        size_table_extend(&own->table, cached, draft, err) < 0)
        return error_code(err);
    return size_table_end(&own->table) >= own->whole.end ? paged_seal(&own->table.rows, draft, err)
                                                         : 0;
}

static int grow_tables(struct tabulating *job, struct error *err)
{
    struct measurer measurer = {job->sizes->plan, true, take_row, job};
    int result = 0;
    for (size_t i = 0; result == 0 && i < job->due.count; i++) {
        const size_t source = job->due.items[i].index;
        const struct span_range whole = job->sizes->sources[source].whole;
        const struct size_table *cached = &job->growths[source].cached;
        for (size_t span = whole.first; result == 0 && span < cached->first; span++)
            result = measurer_add(&measurer, source, span, err);
        for (size_t span = size_table_end(cached); result == 0 && span < whole.end; span++)
            result = measurer_add(&measurer, source, span, err);
    }
    if (result == 0)
        result = measurer_flush(&measurer, err);
    measurer_release(&measurer);
    return result;
}

static int store_tables(struct tabulating *job, struct error *err)
{
    const struct merge_plan *plan = job->sizes->plan;
    const struct options *options = plan->env->options;
    const bool sharing = plan->env->share.members != 0;
    /* Tables that nobody needs any more go at the next whole pass, or when there are far too many.
     */
    if (!sharing && plan->partial && job->kept.file &&
        job->kept.record.size < options->memory / 16 &&
        job->kept.file->body_size < options->cache_max / 8)
        bundle_move_all(&job->writer, &job->kept);
    for (size_t i = 0; i < (sharing ? job->due.count : plan->source_count); i++) {
        const size_t source = sharing ? job->due.items[i].index : i;
        struct size_table *table = &job->sizes->sources[source].table;
        if (table->rows.count)
            size_table_pack(table, job->growths[source].key, &job->writer);
    }
    return bundle_store(&job->writer, err);
}

static int run_tabulating(struct tabulating *job, bool cached, struct error *err)
{
    const struct merge_plan *plan = job->sizes->plan;
    if (cached)
        bundle_load(&job->kept, plan->env->cache, plan->slot, 0);
    for (size_t source = 0; source < plan->source_count; source++) {
        const struct span_range whole = job->sizes->sources[source].whole;
        if (whole.first < whole.end && recall_table(job, source, err) < 0)
            return error_code(err);
    }
    if (job->due.count == 0)
        return 0;
    for (size_t i = 0; !cached && i < job->due.count; i++)
        plan->env->work_planned += job->due.items[i].size;
    if ((cached && share_choose(plan->env, &job->due, err) < 0) || grow_tables(job, err) < 0)
        return error_code(err);
    return cached ? store_tables(job, err) : 0;
}

static int fill_tables(struct sizes *sizes, struct error *err)
{
    const struct merge_plan *plan = sizes->plan;
    struct tabulating job = {sizes, array_new(sizes->count, sizeof *job.growths)};
    if (!job.growths)
        return FAIL_MEMORY(err);
    size_t spans = 0;
    for (size_t i = 0; i < sizes->count; i++)
        spans += sizes->sources[i].whole.end - sizes->sources[i].whole.first;
    bundle_writer_init(&job.writer, plan->env, plan->slot, 0);
    const int result =
        run_tabulating(&job, plan->slot && !(plan->partial && spans < SMALL_SLICE), err);
    bundle_writer_release(&job.writer);
    bundle_release(&job.kept);
    map_release(&job.keys);
    for (size_t i = 0; i < sizes->count; i++)
        paged_release(&job.growths[i].cached.rows);
    free(job.growths);
    free(job.due.items);
    return result;
}

static int take_correction(void *arg, const struct measurement *measured, struct error *err)
{
    struct sizes *sizes = arg;
    struct source_sizes *own = &sizes->sources[measured->source];
    const size_t span = measured->span, count = own->corrections.count;
    const uint64_t plain = bytes_before(sizes, measured->source, span + 1) -
                           bytes_before(sizes, measured->source, span);
    const struct correction correction = {span,
                                          (count ? own->corrections.items[count - 1].through : 0) +
                                              measured->sizes[sizes->plan->column] - plain};
    return ARRAY_PUSH(&own->corrections, correction) ? 0 : FAIL_MEMORY(err);
}

static bool depends_on_window(const struct merge_plan *plan, size_t source, size_t index)
{
    const struct span span = stream_span(plan->sources[source].stream, index);
    return plan->ops->depends_on_window(
        plan->view, &(struct source_span){&plan->sources[source], index, &span});
}

static int add_changed_spans(struct measurer *measurer, const struct sizes *sizes, size_t source,
                             struct error *err)
{
    const struct merge_plan *plan = sizes->plan;
    const struct span_range all = cut_window(plan, source), whole = sizes->sources[source].whole;
    const bool may_depend = plan->ops->depends_on_window && plan->from != INT64_MIN;
    for (size_t span = all.first; span < all.end; span++) {
        const bool is_whole = span >= whole.first && span < whole.end;
        if (is_whole && !may_depend)
            span = whole.end - 1;
        else if ((!is_whole || depends_on_window(plan, source, span)) &&
                 measurer_add(measurer, source, span, err) < 0)
            return error_code(err);
    }
    return 0;
}

static int correct(struct sizes *sizes, struct error *err)
{
    struct measurer measurer = {sizes->plan, false, take_correction, sizes};
    int result = 0;
    for (size_t source = 0; result == 0 && source < sizes->count; source++) {
        struct source_sizes *own = &sizes->sources[source];
        if (own->whole.first < own->whole.end)
            own->skipped = plain_before(sizes, source, own->whole.first);
        result = add_changed_spans(&measurer, sizes, source, err);
    }
    if (result == 0)
        result = measurer_flush(&measurer, err);
    measurer_release(&measurer);
    return result;
}

int sizes_measure(struct sizes *sizes, const struct merge_plan *plan, struct error *err)
{
    *sizes = (struct sizes){plan, array_new(plan->source_count, sizeof *sizes->sources)};
    if (!sizes->sources)
        return FAIL_MEMORY(err);
    for (; sizes->count < plan->source_count; sizes->count++) {
        const size_t source = sizes->count;
        const size_t first = cut_end_span(plan, source, (struct cut){.key = plan->from});
        const size_t end = cut_first_span(plan, source, (struct cut){.key = plan->to});
        sizes->sources[source] =
            (struct source_sizes){{first, MAX(first, end)}, size_table_new(plan, source, first)};
    }
    if ((!plan->ops->size_before && fill_tables(sizes, err) < 0) || correct(sizes, err) < 0)
        return error_code(err);
    for (size_t source = 0; source < sizes->count; source++)
        sizes->total += bytes_before(sizes, source, SIZE_MAX);
    return merge_plan_check(plan, err);
}

void sizes_release(struct sizes *sizes)
{
    for (size_t i = 0; i < sizes->count; i++) {
        paged_release(&sizes->sources[i].table.rows);
        free(sizes->sources[i].corrections.items);
    }
    free(sizes->sources);
    *sizes = (struct sizes){0};
}

size_t sizes_cost(const struct merge_plan *plan)
{
    size_t rows = 0;
    for (size_t i = 0; !plan->ops->size_before && i < plan->source_count; i++)
        rows += plan->sources[i].stream->span_count * (1 + MOST_SIZE_COLUMNS) * sizeof(uint64_t);
    return plan->source_count * sizeof(struct source_sizes) + MIN(rows, ROOMY_RECORD) +
           (rows > LARGEST_PAGE ? plan->env->descriptor_cost : 0);
}

struct locating {
    const struct sizes *sizes;
    struct cut cut;
    atomic_uint_fast64_t offset;
};

static int locate_step(void *arg, size_t step, struct error *err)
{
    struct locating *locating = arg;
    const struct merge_plan *plan = locating->sizes->plan;
    struct span_reader reader = {.env = plan->env};
    struct items items = {0};
    int result = 0;
    for (size_t source = step * SOURCES_PER_STEP;
         result == 0 && source < MIN((step + 1) * SOURCES_PER_STEP, plan->source_count); source++) {
        /* Keys never fall, so at most one span has records on both sides of the cut. */
        const size_t span = cut_first_span(plan, source, locating->cut);
        items_clear(&items);
        span_reader_aim(&reader, plan->sources[source].stream, span + 1);
        if (span < cut_end_span(plan, source, locating->cut))
            result = render_between(plan, source, span, (struct cut){.key = plan->from},
                                    locating->cut, &reader, &items, err);
        locating->offset += bytes_before(locating->sizes, source, span) + items.text.size;
    }
    items_release(&items);
    span_reader_release(&reader);
    return result;
}

int sizes_locate(const struct sizes *sizes, struct cut cut, uint64_t *offset, struct error *err)
{
    const struct merge_plan *plan = sizes->plan;
    struct locating locating = {sizes, cut};
    const int result =
        pool_for(plan->env->waiters, (plan->source_count + SOURCES_PER_STEP - 1) / SOURCES_PER_STEP,
                 locate_step, &locating, err);
    *offset = locating.offset;
    return result < 0 ? result : merge_plan_check(plan, err);
}
