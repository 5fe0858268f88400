/* all.log and follow.log: every line behind its rank, in time order. */
#include "views/logs/views.h"

#include "base/hash.h"
#include "merge/one_pass.h"
#include "views/logs/label.h"

#include <inttypes.h>
#include <stdio.h>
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
    const struct line_label label = line_label(worker->id.rank);
    char *out = items_room(items, span->count,
                           span->length + span->count * label.size + LONGEST_LINE_LABEL);
    if (!out)
        return FAIL_MEMORY(err);
    struct log_decoder decoder = log_decoder(all->log, worker, span, input->bytes);
    struct log_record record;
    for (uint32_t i = 0; i < span->count && log_decode(&decoder, &record); i++) {
        if (record.time > items->most)
            break;
        if (record.time < items->least || record.bytes.data < first_shown)
            continue;
        out = put_labelled_bytes(out, &label, record.bytes);
        items_commit(items, record.time, out);
    }
    return 0;
}

static uint64_t context_hash(const void *view, const struct source_span *input)
{
    const struct all *all = view;
    return all->log->workers.items[input->source->id].id.rank;
}

_Static_assert(SPAN_UNENDED == SPAN_COUNTED, "each gets a line end");

static uint64_t size_before(const void *view, const struct merge_source *source, size_t span)
{
    const struct all *all = view;
    const struct span_totals before = stream_totals(source->stream, span);
    return before.bytes + before.counted +
           before.records * line_label(all->log->workers.items[source->id].id.rank).size;
}

static void release(void *view)
{
    struct all *all = view;
    memo_put(all->log);
    free(all->extents);
    free(all);
}

/* Files without times share their key with the first stamped lines, and go before them. */
static struct merge_source *list_sources(const struct scope *scope, const struct log *log,
                                         size_t *count)
{
    struct merge_source *sources = array_new(log->workers.count, sizeof *sources);
    *count = 0;
    for (int timed = 0; sources && timed < 2; timed++)
        for (size_t i = 0; i < log->workers.count; i++) {
            const struct log_worker *worker = &log->workers.items[i];
            if (log_worker_timed(worker) == timed &&
                selection_has_rank(scope->selection, worker->id.rank))
                sources[(*count)++] = (struct merge_source){.stream = worker->stream, .id = i};
        }
    return sources;
}

/* On failure too, the plan is the caller's to release. */
static int plan_all(struct merge_plan *plan, const struct scope *scope, const struct log *log,
                    struct error *err)
{
    struct all *all = calloc(1, sizeof *all);
    if (!all)
        return FAIL_MEMORY(err);
    plan->view = all;
    all->log = memo_hold(log);
    plan->sources = list_sources(scope, log, &plan->source_count);
    if (!plan->sources)
        return FAIL_MEMORY(err);
    selection_window(scope->selection, log->start, &plan->from, &plan->to);
    plan->expansion = 1.1;
    plan->identity = hash_u64(hash_text(0, "all.log"), log->identity);
    return 0;
}

struct content *all_log_open(const struct scope *scope, const struct log *log, struct error *err)
{
    static const struct view_ops ops = {
        .render = render, .size_before = size_before, .release = release};
    struct merge_plan plan = {.env = scope->env, .ops = &ops};
    if (plan_all(&plan, scope, log, err) == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}

static struct one_pass_source source_of(const struct log_worker *worker)
{
    _Static_assert((int)LONGEST_LINE_LABEL == (int)LONGEST_PREFIX_OF_RECORD, "a label fits");
    const struct line_label label = line_label(worker->id.rank);
    const struct stream *head = worker->stream;
    struct one_pass_source source = {
        worker->input, head->span_count ? stream_span(head, 0).first_key : 0, {.size = label.size}};
    memcpy(source.prefix.text, label.text, LONGEST_LINE_LABEL);
    return source;
}

int all_log_send(const struct scope *scope, const struct log *heads, struct sink *sink,
                 struct error *err)
{
    assert(heads->scanner && !(scope->selection->given & SELECT_WINDOW));
    size_t count;
    struct merge_source *order = list_sources(scope, heads, &count);
    struct one_pass_source *sources = array_new(count, sizeof *sources);
    for (size_t i = 0; order && sources && i < count; i++)
        sources[i] = source_of(&heads->workers.items[order[i].id]);
    const struct one_pass_plan plan = {scope, heads->scanner, sources, count};
    const int result = order && sources ? one_pass_send(&plan, sink, err) : FAIL_MEMORY(err);
    free(sources);
    free(order);
    return result;
}

/*
 * A last half of a line waits for the other half. A header's key changes when the first stamp
 * comes, so the stream is known by the hash of its first line.
 */
static int resume_source(struct batch *batch, const struct log_worker *worker,
                         struct merge_source *source, struct extent *extent, struct error *err)
{
    const struct stream *stream = worker->stream;
    char name[PATH_MAX + NUMBER_ROOM];
    snprintf(name, sizeof name, "%" PRIu32 "/%s", worker->shares_input ? worker->id.rank : 0,
             worker->input->name);
    struct followed followed = {name, stream, stream->span_count};
    if (stream->span_count) {
        followed.head = stream_span(stream, 0).state >> SPAN_FLAG_BITS;
        followed.end_span -= stream_span(stream, stream->span_count - 1).state & SPAN_UNENDED;
    }
    struct resume_point from;
    if (batch_seek(batch, &followed, &from, err) < 0)
        return error_code(err);
    source->first_span = from.span;
    *extent = (struct extent){(size_t)from.skipped, followed.end_span};
    return 0;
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

struct content *follow_log_open(const struct scope *scope, const struct log *log,
                                struct batch *batch, struct error *err)
{
    static const struct view_ops ops = {
        .render = render, .context_hash = context_hash, .release = release};
    struct merge_plan plan = {.env = scope->env, .ops = &ops};
    if (plan_all(&plan, scope, log, err) == 0 && plan_batch(&plan, batch, err) == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}
