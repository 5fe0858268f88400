/* all.log and follow.log: every line behind its rank, in time order. */
#include "formats/logs/views.h"

#include "base/hash.h"
#include "formats/logs/log.h"

#include <stdlib.h>

/* A worker's part in a batch of follow.log, from its source's first span on. */
struct extent {
    size_t skipped; /* bytes of that span */
    size_t end_span;
};

struct all {
    const struct log *log;  /* pinned */
    struct extent *extents; /* for follow.log, one for each worker; else NULL */
};

/* How many of a span's bytes come before the batch, or are held back from it. */
static size_t bytes_withheld(const struct all *all, const struct source_span *input)
{
    if (!all->extents)
        return 0;
    const struct extent *extent = &all->extents[input->source->id];
    if (input->index >= extent->end_span)
        return input->span->length;
    return input->index == input->source->first_span ? extent->skipped : 0;
}

static int render(const void *view, const struct source_span *input, struct items *items,
                  struct error *err)
{
    const struct all *all = view;
    const struct log_worker *worker = &all->log->workers.items[input->source->id];
    const struct span *span = input->span;
    const char *const first_shown = input->bytes + bytes_withheld(all, input);
    char *out = items_room(items, span->count,
                           span->length + span->count * worker->label_size + sizeof worker->label);
    if (!out)
        return FAIL_MEMORY(err);
    struct str rest = {input->bytes, span->length};
    struct keying keying = keying_of(span, &all->log->calendar);
    for (uint32_t i = 0; i < span->count && rest.size; i++) {
        const struct str line = take_line(&rest);
        const int64_t key = next_key(&keying, line);
        if (key > items->most)
            break;
        if (key < items->least || line.data < first_shown)
            continue;
        memcpy(out, worker->label, sizeof worker->label);
        out = mempcpy(out + worker->label_size, line.data, line.size);
        if (out[-1] != '\n')
            *out++ = '\n';
        items_commit(items, key, out);
    }
    return 0;
}

static uint64_t borrowed(const void *view, const struct source_span *input)
{
    const struct all *all = view;
    return all->log->workers.items[input->source->id].worker.rank;
}

static uint64_t size(const void *view, const struct source_span *input)
{
    const struct all *all = view;
    const struct span *span = input->span;
    return span->length + (span->state & SPAN_UNENDED) +
           span->count * all->log->workers.items[input->source->id].label_size;
}

static void release(void *view)
{
    struct all *all = view;
    memo_put(all->log);
    free(all->extents);
    free(all);
}

/* On failure too, the plan is the caller's to release. */
static int plan_all(struct merge_plan *plan, const struct scope *scope, struct error *err)
{
    struct all *all = calloc(1, sizeof *all);
    if (!all)
        return FAIL_MEMORY(err);
    plan->view = all;
    const struct log *log = all->log = log_get(scope, err);
    if (!log)
        return error_code(err);
    plan->sources = array_new(log->workers.count, sizeof *plan->sources);
    if (!plan->sources)
        return FAIL_MEMORY(err);
    /* Files without times share their key with the first stamped lines, and go before them. */
    for (int timed = 0; timed < 2; timed++)
        for (size_t i = 0; i < log->workers.count; i++) {
            const struct log_worker *worker = &log->workers.items[i];
            if (is_timed(worker) == timed &&
                selection_has_rank(scope->selection, worker->worker.rank))
                plan->sources[plan->source_count++] =
                    (struct merge_source){.stream = worker->stream, .id = i};
        }
    selection_window(scope->selection, log->start, &plan->from, &plan->to);
    plan->expansion = 1.1;
    plan->identity = hash_u64(hash_text(0, "all.log"), (uint64_t)log->calendar.anchor);
    return 0;
}

struct content *all_log_open(const struct scope *scope, struct error *err)
{
    static const struct view_ops ops = {
        .render = render, .borrowed = borrowed, .size = size, .release = release};
    struct merge_plan plan = {.env = scope->env, .ops = &ops};
    if (plan_all(&plan, scope, err) == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}

/*
 * batch_resume knows a stream by its offsets and first key, but a spool's offsets and a header's
 * key change between versions. So it is shown a copy: with offsets in the text, the first line's
 * hash for a key, and no last half of a line, which waits for the other half.
 */
static int resume_source(struct batch *batch, const struct log_worker *worker,
                         struct merge_source *source, struct extent *extent, struct error *err)
{
    const struct span *spans = worker->stream->spans;
    size_t count = worker->stream->span_count;
    if (count && spans[count - 1].state & SPAN_UNENDED)
        count--;
    extent->end_span = count;
    const struct stream copy = {
        .spool = -1, .spans = array_new(count, sizeof *spans), .span_count = count};
    if (!copy.spans)
        return FAIL_MEMORY(err);
    uint64_t end = 0, shown = 0;
    for (size_t i = 0; i < count; end += spans[i++].length) {
        copy.spans[i] = spans[i];
        copy.spans[i].offset = end;
        copy.spans[i].first_key = (int64_t)(spans[i].state >> SPAN_FLAG_BITS);
    }
    const int result = batch_resume(batch, worker->input->name, &copy, end, &shown, err);
    free(copy.spans);
    for (; source->first_span < count && shown >= spans[source->first_span].length;
         source->first_span++)
        shown -= spans[source->first_span].length;
    extent->skipped = (size_t)shown;
    return result;
}

static int plan_batch(struct merge_plan *plan, struct batch *batch, struct error *err)
{
    struct all *all = plan->view;
    all->extents = array_new(all->log->workers.count, sizeof *all->extents);
    if (!all->extents)
        return FAIL_MEMORY(err);
    for (struct merge_source *source = plan->sources; source < plan->sources + plan->source_count;
         source++)
        if (resume_source(batch, &all->log->workers.items[source->id], source,
                          &all->extents[source->id], err) < 0)
            return error_code(err);
    return 0;
}

static struct content *open_batch(const struct scope *scope, struct batch *batch, struct error *err)
{
    static const struct view_ops ops = {.render = render, .borrowed = borrowed, .release = release};
    struct merge_plan plan = {.env = scope->env, .ops = &ops};
    if (plan_all(&plan, scope, err) == 0 && plan_batch(&plan, batch, err) == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}

const struct follower log_follower = {open_batch};
