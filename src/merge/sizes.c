#include "merge/sizes.h"

#include "base/hash.h"
#include "index/cache.h"
#include "index/share.h"
#include "merge/block.h"

#include <stdlib.h>

enum {
    STEP_BYTES = 2 * 1024 * 1024,
    SOURCES_PER_STEP = 32,
    /* A slice with less input than this is measured faster than the whole table is loaded. */
    SMALL_SLICE = 4 * 1024 * 1024
};

/* A row of the table in the cache. */
struct row {
    uint64_t check; /* covers the span's bytes and the view's context */
    uint64_t sizes[MOST_SIZE_COLUMNS];
};

#define ROW_ON_DISK (sizeof(uint64_t) + MOST_SIZE_COLUMNS * sizeof(uint32_t))

/* A span that must be rendered to learn its size. */
struct task {
    size_t source, span;
    bool whole; /* it lies wholly in the window, so its size is worth keeping */
    struct row row;
};

struct measuring {
    const struct merge_plan *plan;
    struct sizes *sizes;
    struct buf cached; /* rows from the cache */
    struct map index;  /* from a check to its row's offset in `cached` */
    struct buf used;   /* those of them that this plan needed */
    ARRAY(struct task) tasks;
    ARRAY(size_t) steps;  /* where each step's tasks begin */
    struct work_list due; /* the steps */
};

static void pack_row(const struct row *row, struct buf *out)
{
    uint32_t sizes[MOST_SIZE_COLUMNS];
    for (size_t i = 0; i < MOST_SIZE_COLUMNS; i++) {
        if (row->sizes[i] > UINT32_MAX)
            return;
        sizes[i] = (uint32_t)row->sizes[i];
    }
    pack_u64(out, row->check);
    buf_add(out, sizes, sizeof sizes);
}

static void load_rows(struct measuring *measuring)
{
    if (!cache_load(measuring->plan->env->cache, measuring->plan->slot, 0, &measuring->cached))
        return;
    for (size_t at = 0; at + ROW_ON_DISK <= measuring->cached.size; at += ROW_ON_DISK) {
        uint64_t check;
        memcpy(&check, measuring->cached.data + at, sizeof check);
        uint64_t *where = map_put(&measuring->index, check);
        if (where)
            *where = at;
    }
}

static bool find_cached(struct measuring *measuring, uint64_t check, uint64_t *size)
{
    const uint64_t *where = map_find(&measuring->index, check);
    if (!where)
        return false;
    const char *row = measuring->cached.data + *where;
    uint32_t sizes[MOST_SIZE_COLUMNS];
    memcpy(sizes, row + sizeof check, sizeof sizes);
    *size = sizes[measuring->plan->column];
    buf_add(&measuring->used, row, ROW_ON_DISK);
    return true;
}

/* Sets the sizes that need no rendering, and makes a task of each other span. */
static int plan_source(struct measuring *measuring, size_t source, struct error *err)
{
    const struct merge_plan *plan = measuring->plan;
    const struct source_sizes *own = &measuring->sizes->sources[source];
    const size_t first_whole = cut_end_span(plan, source, (struct cut){.key = plan->from});
    const size_t end_whole = cut_first_span(plan, source, (struct cut){.key = plan->to});
    for (size_t i = own->first; i < own->end; i++) {
        const struct span span = stream_span(plan->sources[source].stream, i);
        const struct source_span input = {&plan->sources[source], i, &span};
        struct task task = {source, i, i >= first_whole && i < end_whole};
        if (task.whole && plan->ops->depends_on_window)
            task.whole = !plan->ops->depends_on_window(plan->view, &input);
        uint64_t *size = &own->before[i - own->first + 1];
        if (task.whole && plan->ops->size) {
            *size = plan->ops->size(plan->view, &input);
            continue;
        }
        if (task.whole && plan->slot) {
            task.row.check = hash_u64(span.hash, plan->ops->context_hash(plan->view, &input));
            if (find_cached(measuring, task.row.check, size))
                continue;
        }
        if (!ARRAY_PUSH(&measuring->tasks, task))
            return FAIL_MEMORY(err);
    }
    return 0;
}

static int measure_one(const struct merge_plan *plan, struct task *task, struct span_reader *reader,
                       struct items *items, struct error *err)
{
    items_clear(items);
    if (task->whole && plan->ops->measure) {
        const struct source_span input = {&plan->sources[task->source], task->span, &reader->span,
                                          span_read(reader, task->span, err)};
        items->least = INT64_MIN;
        items->most = INT64_MAX;
        return input.bytes ? plan->ops->measure(plan->view, &input, items, task->row.sizes, err)
                           : error_code(err);
    }
    const int result =
        render_between(plan, task->source, task->span, (struct cut){.key = plan->from},
                       (struct cut){.key = plan->to}, reader, items, err);
    task->row.sizes[plan->column] = items->text.size;
    return result;
}

static int measure_step(void *arg, size_t turn, struct error *err)
{
    const struct measuring *measuring = arg;
    const size_t step = measuring->due.items[turn].index;
    const struct merge_plan *plan = measuring->plan;
    struct task *const first = &measuring->tasks.items[measuring->steps.items[step]];
    struct task *const end = &measuring->tasks.items[measuring->steps.items[step + 1]];
    struct span_reader reader = {.env = plan->env};
    struct items items = {0};
    int result = 0;
    for (struct task *task = first, *run_end = first; result == 0 && task < end; task++) {
        if (task == run_end) { /* read ahead only over spans that are due */
            for (run_end++; run_end < end && run_end->source == task->source &&
                            run_end->span == run_end[-1].span + 1;)
                run_end++;
            span_reader_aim(&reader, plan->sources[task->source].stream, run_end[-1].span + 1);
        }
        result = measure_one(plan, task, &reader, &items, err);
        const struct source_sizes *own = &measuring->sizes->sources[task->source];
        own->before[task->span - own->first + 1] = task->row.sizes[plan->column];
        plan->env->work_done += reader.span.length;
    }
    items_release(&items);
    span_reader_release(&reader);
    return result;
}

static int plan_steps(struct measuring *measuring, struct error *err)
{
    struct work_list *due = &measuring->due;
    for (size_t i = 0; i < measuring->tasks.count; i++) {
        if ((i == 0 || due->items[due->count - 1].size >= STEP_BYTES) &&
            !(ARRAY_PUSH(&measuring->steps, i) &&
              ARRAY_PUSH(due, (struct work_item){measuring->steps.count - 1, 0})))
            return FAIL_MEMORY(err);
        const struct task *task = &measuring->tasks.items[i];
        due->items[due->count - 1].size +=
            stream_span(measuring->plan->sources[task->source].stream, task->span).length;
    }
    return ARRAY_PUSH(&measuring->steps, measuring->tasks.count) ? 0 : FAIL_MEMORY(err);
}

static void pack_new_rows(const struct measuring *measuring, struct buf *rows)
{
    for (size_t i = 0; i < measuring->due.count; i++) {
        const size_t *step = &measuring->steps.items[measuring->due.items[i].index];
        for (size_t task = step[0]; task < step[1]; task++)
            if (measuring->tasks.items[task].whole)
                pack_row(&measuring->tasks.items[task].row, rows);
    }
}

static int run_tasks(struct measuring *measuring, bool cached, struct error *err)
{
    const struct merge_plan *plan = measuring->plan;
    struct env *env = plan->env;
    bool has_new_rows = false;
    for (size_t i = 0; cached && !has_new_rows && i < measuring->tasks.count; i++)
        has_new_rows = measuring->tasks.items[i].whole;
    if (plan_steps(measuring, err) < 0 ||
        (has_new_rows && share_choose(env, &measuring->due, err) < 0))
        return error_code(err);
    for (size_t i = 0; !has_new_rows && i < measuring->due.count; i++)
        env->work_planned += measuring->due.items[i].size;
    if (pool_for(env_readers(env), measuring->due.count, measure_step, measuring, err) < 0)
        return error_code(err);
    if (!has_new_rows)
        return 0;
    if (env->share.members) {
        measuring->used.size = 0;
        pack_new_rows(measuring, &measuring->used);
        return share_leave(env, plan->slot, 0, &measuring->used, err);
    }
    /* Rows that nobody needs any more go at the next whole pass, or when there are far too many. */
    const bool all = plan->partial && measuring->cached.size < env->options->memory / 32;
    struct buf *rows = all ? &measuring->cached : &measuring->used;
    pack_new_rows(measuring, rows);
    cache_store(env->cache, plan->slot, 0, rows);
    return 0;
}

/* Finds each source's spans in the window, and says how many input bytes they hold. */
static int lay_out(struct sizes *sizes, const struct merge_plan *plan, uint64_t *input_bytes,
                   struct error *err)
{
    sizes->sources = array_new(plan->source_count, sizeof *sizes->sources);
    if (!sizes->sources)
        return FAIL_MEMORY(err);
    size_t count = 0;
    for (size_t source = 0; source < plan->source_count; source++) {
        struct source_sizes *own = &sizes->sources[source];
        own->first = cut_first_span(plan, source, (struct cut){.key = plan->from});
        own->end = MAX(cut_end_span(plan, source, (struct cut){.key = plan->to}), own->first);
        count += own->end - own->first + 1;
        *input_bytes += stream_bytes(plan->sources[source].stream, own->first, own->end);
    }
    uint64_t *next = sizes->storage = array_new(count, sizeof *sizes->storage);
    for (size_t source = 0; next && source < plan->source_count; source++) {
        sizes->sources[source].before = next;
        next += sizes->sources[source].end - sizes->sources[source].first + 1;
    }
    return next ? 0 : FAIL_MEMORY(err);
}

int sizes_measure(struct sizes *sizes, const struct merge_plan *plan, struct error *err)
{
    struct measuring measuring = {plan, sizes};
    uint64_t input_bytes = 0;
    int result = lay_out(sizes, plan, &input_bytes, err);
    const bool cached =
        plan->slot && !plan->ops->size && !(plan->partial && input_bytes < SMALL_SLICE);
    if (result == 0 && cached)
        load_rows(&measuring);
    for (size_t source = 0; result == 0 && source < plan->source_count; source++)
        result = plan_source(&measuring, source, err);
    if (result == 0)
        result = merge_plan_check(plan, err);
    if (result == 0)
        result = run_tasks(&measuring, cached, err);
    for (size_t source = 0; result == 0 && source < plan->source_count; source++) {
        const struct source_sizes *own = &sizes->sources[source];
        for (size_t i = 0; i < own->end - own->first; i++)
            own->before[i + 1] += own->before[i];
        sizes->total += own->before[own->end - own->first];
    }
    buf_release(&measuring.cached);
    buf_release(&measuring.used);
    map_release(&measuring.index);
    free(measuring.tasks.items);
    free(measuring.steps.items);
    free(measuring.due.items);
    return result;
}

void sizes_release(struct sizes *sizes)
{
    free(sizes->sources);
    free(sizes->storage);
    *sizes = (struct sizes){0};
}

static uint64_t bytes_before(const struct source_sizes *own, size_t span)
{
    return own->before[MIN(MAX(span, own->first), own->end) - own->first];
}

uint64_t sizes_estimate(const struct sizes *sizes, const struct merge_plan *plan, struct cut cut)
{
    uint64_t twice = 0;
    for (size_t source = 0; source < plan->source_count; source++)
        twice += bytes_before(&sizes->sources[source], cut_first_span(plan, source, cut)) +
                 bytes_before(&sizes->sources[source], cut_end_span(plan, source, cut));
    return twice / 2;
}

struct locating {
    const struct sizes *sizes;
    const struct merge_plan *plan;
    struct cut cut;
    atomic_uint_fast64_t offset;
};

static int locate_step(void *arg, size_t step, struct error *err)
{
    struct locating *locating = arg;
    const struct merge_plan *plan = locating->plan;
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
        locating->offset += bytes_before(&locating->sizes->sources[source], span) + items.text.size;
    }
    items_release(&items);
    span_reader_release(&reader);
    return result;
}

int sizes_locate(const struct sizes *sizes, const struct merge_plan *plan, struct cut cut,
                 uint64_t *offset, struct error *err)
{
    struct locating locating = {sizes, plan, cut};
    const int result =
        pool_for(plan->env->waiters, (plan->source_count + SOURCES_PER_STEP - 1) / SOURCES_PER_STEP,
                 locate_step, &locating, err);
    *offset = locating.offset;
    return result < 0 ? result : merge_plan_check(plan, err);
}
