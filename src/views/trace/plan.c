#include "views/trace/plan.h"

#include "base/hash.h"
#include "views/trace/writer.h"

#include <stdlib.h>

void *trace_plan_begin(struct merge_plan *plan, const struct timeline *timeline, size_t size,
                       size_t event_size, bool with_names, struct error *err)
{
    const struct trace *trace = timeline->trace;
    struct trace_view *view = plan->view = calloc(1, size);
    plan->sources = array_new(timeline->worker_count, sizeof *plan->sources);
    if (!view || !plan->sources) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    view->timeline = memo_hold(timeline);

    double input = 1, output = 0;
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct stream *stream = trace->workers[i].stream;
        const struct call_totals *totals = &timeline->calls->workers[i].totals;
        if (!selection_has_rank(&timeline->selection, trace->workers[i].id.rank))
            continue;
        plan->sources[plan->source_count++] =
            (struct merge_source){stream, timeline_shift(timeline, i), i};
        input += (double)stream_size(stream);
        output += (double)(totals->events * event_size);
        if (with_names)
            output += (double)(totals->name_bytes + 2 * totals->messages * event_size);
    }
    plan->env = timeline->scope.env;
    plan->from = timeline->from;
    plan->to = timeline->to;
    plan->partial = timeline->selection.given & (SELECT_RANKS | SELECT_WINDOW);
    plan->expansion = output / input;
    plan->identity = timeline->selection.given & SELECT_STEP
                         ? hash_u64(trace->identity, selection_hash(&timeline->selection))
                         : trace->identity;
    return view;
}

int trace_plan_cut_calls(struct merge_plan *plan, call_writer *write, struct error *err)
{
    struct trace_view *view = plan->view;
    struct items items = {0};
    int result = call_rows_open(&view->rows, view->timeline, err);
    for (size_t i = 0; result == 0 && i < plan->source_count; i++) {
        struct span_calls calls = {&items.decoded, NULL, &items.spare};
        items_clear(&items);
        result = call_rows_at_end(&view->rows, plan->sources[i].id, &calls, err);
        if (result == 0 && calls.count)
            result = write(view, plan->sources[i].id, &calls, &items, err);
        buf_str_add(&plan->footer, buf_str(&items.text));
    }
    items_release(&items);
    return result;
}

/* A merge has one window for all, so a view leaves out what lies beyond a worker's own steps. */
static struct window step_window(const struct trace_view *view, size_t worker)
{
    return view->timeline->selection.given & SELECT_STEP ? timeline_window(view->timeline, worker)
                                                         : (struct window){INT64_MIN, INT64_MAX};
}

uint64_t trace_view_hash(const void *view, const struct source_span *input)
{
    const struct timeline *timeline = ((const struct trace_view *)view)->timeline;
    const struct trace *trace = timeline->trace;
    const size_t worker = input->source->id;
    const struct worker id = trace->workers[worker].id;
    const struct window own = step_window(view, worker);
    const uint64_t parts[] = {trace_context_hash(trace, worker, input->span),
                              (uint64_t)timeline_origin(timeline, worker),
                              (uint64_t)id.rank << 32 | id.thread,
                              viewer_tid(trace, worker),
                              (uint64_t)own.from,
                              (uint64_t)own.to,
                              input->index + 1 == input->source->stream->span_count};
    return hash_bytes(0, parts, sizeof parts);
}

void trace_view_free(void *view)
{
    struct trace_view *own = view;
    call_rows_release(&own->rows);
    memo_put(own->timeline);
    free(own);
}

int trace_view_decode(const struct trace_view *view, const struct source_span *input,
                      struct items *items, struct error *err)
{
    const struct calls *calls = view->timeline->calls;
    const size_t worker = input->source->id;
    struct call_tracker tracker = {calls->trace, worker,
                                   calls_checkpoint(calls, worker, input->index).decoder};
    if (stream_check(input->source->stream, err) < 0)
        return error_code(err);
    return tracker_decode(&tracker, input->span, input->bytes, &items->decoded, err);
}

/* Both ends are included. */
static struct window wanted_keys(const struct trace_view *view, size_t worker,
                                 const struct items *items)
{
    const struct window own = step_window(view, worker);
    return (struct window){MAX(items->least, own.from),
                           own.to == INT64_MAX ? items->most : MIN(items->most, own.to - 1)};
}

struct event_range wanted_events(const struct trace_view *view, size_t worker,
                                 const struct items *items, const struct events *events)
{
    const struct window keys = wanted_keys(view, worker, items);
    size_t first, end;
    BISECT(first, events->count, events->items[first].key < keys.from);
    BISECT(end, events->count, events->items[end].key <= keys.to);
    return (struct event_range){events->items + first, MAX(first, end) - first};
}

int wanted_calls(const struct trace_view *view, const struct call_rows *rows,
                 const struct source_span *input, struct items *items, struct events *nested,
                 struct span_calls *out, struct error *err)
{
    *out = (struct span_calls){&items->decoded, nested, &items->spare};
    if (call_rows_of_span(rows, input->source->id, input->index, input->bytes, out, err) < 0)
        return error_code(err);
    const struct window keys = wanted_keys(view, input->source->id, items);
    size_t first, end;
    BISECT(first, out->count, out->calls[first].key < keys.from);
    BISECT(end, out->count, out->calls[end].key <= keys.to);
    out->calls += first;
    out->count = MAX(first, end) - first;
    return 0;
}
