#include "views/trace/view.h"

#include "analysis/calls/flows.h"
#include "analysis/trace/cursor.h"
#include "views/table/tsv.h"
#include "views/trace/calls_tsv.h"
#include "views/trace/plan.h"
#include "views/trace/snippets.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert((int)TRACE_FORMATS <= (int)MOST_SIZE_COLUMNS, "one pass measures all formats");

struct view {
    struct trace_view base;
    const struct snippets *snippets; /* pinned */
    const struct flows *flows;       /* pinned; only for viewers, and if there are messages */
    enum trace_format format;
    int64_t start;    /* in shifted ticks: what times count from */
    uint64_t *resume; /* by worker, the position that a batch begins at; else NULL */
};

static struct writing writing_for(const struct view *view, enum trace_format format, size_t worker)
{
    const struct trace *trace = view->base.timeline->trace;
    return (struct writing){
        trace,
        view->snippets->names[format],
        worker,
        trace->workers[worker].id,
        subtract_saturating(view->start, timeline_shift(view->base.timeline, worker)),
        trace->tick,
        view->snippets->places[format][worker]};
}

static struct call_writing call_writing_for(const struct view *view, size_t worker)
{
    return (struct call_writing){writing_for(view, TRACE_TSV, worker), view->base.timeline->calls,
                                 view->snippets->categories};
}

static int write_events(enum trace_format format, const struct writing *writing,
                        struct event_range events, struct items *items, struct error *err)
{
    if (!event_writers[format]->events(writing, events.first, events.count, items))
        return FAIL_MEMORY(err);
    return items->text.size > UINT32_MAX ? FAIL(err, EFBIG, "a block of events exceeds 4 GiB") : 0;
}

/* Writes those that are not bare. */
static int write_rich_events(enum trace_format format, const struct writing *writing,
                             struct event_range events, struct items *items, struct error *err)
{
    for (size_t first = 0, end = 0; first < events.count; first = ++end) {
        while (end < events.count && !is_bare(&events.first[end]))
            end++;
        const struct event_range rich = {events.first + first, end - first};
        if (rich.count && write_events(format, writing, rich, items, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* Leaves the span's events in items->nested. */
static int load_for_viewers(const struct view *view, const struct source_span *input,
                            struct items *items, struct error *err)
{
    const size_t worker = input->source->id;
    struct call_tracker tracker = {0};
    items->nested.count = 0;
    const bool loaded =
        tracker_seek(&tracker, view->base.timeline->calls, worker, input->index, err) == 0 &&
        tracker_decode(&tracker, input->span, input->bytes, &items->decoded, err) == 0 &&
        (!view->flows ||
         flows_fill(view->flows, worker, input->index, &items->decoded, &items->spare, err) == 0) &&
        tracker_nest(&tracker, items->decoded.items, items->decoded.count, &items->nested, err) ==
            0;
    tracker_release(&tracker);
    return loaded ? 0 : error_code(err);
}

static int render_events(const void *arg, const struct source_span *input, struct items *items,
                         struct error *err)
{
    const struct view *view = arg;
    const size_t worker = input->source->id;
    const bool for_viewers = event_writers[view->format]->for_viewers;
    if ((for_viewers ? load_for_viewers(view, input, items, err)
                     : trace_view_decode(&view->base, input, items, err)) < 0)
        return error_code(err);
    struct event_range events =
        wanted_events(&view->base, worker, items, for_viewers ? &items->nested : &items->decoded);
    for (; view->resume && events.count && events.first->position < view->resume[worker];
         events.count--)
        events.first++;
    const struct writing writing = writing_for(view, view->format, worker);
    return write_events(view->format, &writing, events, items, err);
}

static int render_calls(const void *arg, const struct source_span *input, struct items *items,
                        struct error *err)
{
    const struct view *view = arg;
    const struct call_writing writing = call_writing_for(view, input->source->id);
    struct span_calls calls;
    if (wanted_calls(&view->base, &view->base.rows, input, items, NULL, &calls, err) < 0)
        return error_code(err);
    return calls_tsv_write(&writing, calls.calls, calls.count, items, err);
}

/* One decoding serves all formats, and only the few events that are not bare are rendered. */
static int measure(const void *arg, const struct source_span *input, struct items *items,
                   uint64_t sizes[MOST_SIZE_COLUMNS], struct error *err)
{
    const struct view *view = arg;
    const size_t worker = input->source->id;
    const struct call_rows uncut = {view->base.timeline};
    const struct call_writing call_writing = call_writing_for(view, worker);
    struct span_calls calls;
    items->nested.count = 0;
    if (wanted_calls(&view->base, &uncut, input, items, &items->nested, &calls, err) < 0)
        return error_code(err);
    sizes[TRACE_CALLS] = calls_tsv_measure(&call_writing, calls.calls, calls.count);
    for (enum trace_format format = 0; format < EVENT_FORMATS; format++) {
        const struct trace_writer *writer = event_writers[format];
        const struct writing writing = writing_for(view, format, worker);
        const struct event_range events = wanted_events(
            &view->base, worker, items, writer->for_viewers ? &items->nested : &items->decoded);
        items_clear(items);
        if (write_rich_events(format, &writing, events, items, err) < 0)
            return error_code(err);
        sizes[format] = items->text.size + writer->measure(&writing, events.first, events.count);
    }
    return 0;
}

static uint64_t least_before(const void *arg, const struct merge_source *source, size_t span)
{
    const struct view *view = arg;
    return calls_checkpoint(view->base.timeline->calls, source->id, span).name_bytes;
}

static bool has_cut_calls(const void *arg, const struct source_span *input)
{
    return call_rows_are_cut(&((const struct view *)arg)->base.rows, input->source->id,
                             input->index);
}

static void release_view(void *arg)
{
    struct view *view = arg;
    free(view->resume);
    memo_put(view->flows);
    memo_put(view->snippets);
    trace_view_free(view);
}

/* The events that cut open calls at the window's edges belong to no span. */
static int add_cuts(struct merge_plan *plan, const struct view *view, struct error *err)
{
    const struct timeline *timeline = view->base.timeline;
    struct events cuts[2] = {{0}};
    struct items items = {0};
    struct buf *const outs[] = {&plan->header, &plan->footer};
    int result = 0;
    for (size_t i = 0; result == 0 && i < timeline->worker_count; i++) {
        struct writing writing = writing_for(view, view->format, timeline->workers[i]);
        writing.origin = 0; /* their times are in nanoseconds already */
        writing.tick = 1;
        cuts[0].count = cuts[1].count = 0;
        result = cursor_cuts(timeline, writing.worker, &cuts[0], &cuts[1], err);
        for (size_t side = 0; result == 0 && side < COUNT_OF(cuts); side++) {
            const struct event_range events = {cuts[side].items, cuts[side].count};
            items_clear(&items);
            result = events.count ? write_events(view->format, &writing, events, &items, err) : 0;
            buf_str_add(outs[side], buf_str(&items.text));
        }
    }
    items_release(&items);
    free(cuts[0].items);
    free(cuts[1].items);
    return result;
}

static int write_last_calls(const void *view, size_t worker, const struct span_calls *calls,
                            struct items *items, struct error *err)
{
    const struct call_writing writing = call_writing_for(view, worker);
    return calls_tsv_write(&writing, calls->calls, calls->count, items, err);
}

/* Fills a zeroed plan with all but its header and footer. Release it even on failure. */
static struct view *begin_plan(struct merge_plan *plan, const struct timeline *timeline,
                               enum trace_format format, struct error *err)
{
    static const struct view_ops event_ops = {render_events, trace_view_hash, NULL,
                                              measure,       release_view,    least_before};
    static const struct view_ops call_ops = {render_calls, trace_view_hash, NULL,         measure,
                                             release_view, least_before,    has_cut_calls};
    const bool of_calls = format == TRACE_CALLS;
    const size_t event_size =
        of_calls ? CALL_TYPICAL_SIZE / 2 : event_writers[format]->typical_size;
    plan->ops = of_calls ? &call_ops : &event_ops;
    struct view *view = trace_plan_begin(plan, timeline, sizeof *view, event_size, true, err);
    if (!view)
        return NULL;
    view->format = format;
    view->start = timeline->start;
    view->snippets = snippets_get(timeline, err);
    plan->slot =
        run_slot(timeline->scope.run, timeline->clocks ? "synced trace sizes" : "trace sizes");
    plan->column = format;
    return view->snippets ? view : NULL;
}

static bool has_messages(const struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->worker_count; i++)
        if (timeline->calls->workers[timeline->workers[i]].totals.messages)
            return true;
    return false;
}

static int finish_event_plan(struct merge_plan *plan, struct view *view, struct error *err)
{
    const struct timeline *timeline = view->base.timeline;
    const struct trace_writer *writer = event_writers[view->format];
    writer->header(&plan->header, timeline);
    if (writer->for_viewers && has_messages(timeline)) {
        view->flows = flows_get(&timeline->scope, timeline->trace, err);
        if (!view->flows)
            return error_code(err);
    }
    if (writer->for_viewers && add_cuts(plan, view, err) < 0)
        return error_code(err);
    buf_text(&plan->footer, writer->footer);
    return 0;
}

static int finish_call_plan(struct merge_plan *plan, struct error *err)
{
    tsv_header(call_columns, &plan->header);
    return trace_plan_cut_calls(plan, write_last_calls, err);
}

struct content *trace_view_open(const struct timeline *timeline, enum trace_format format,
                                struct error *err)
{
    struct merge_plan plan = {0};
    struct view *view = begin_plan(&plan, timeline, format, err);
    if (!view || (format == TRACE_CALLS ? finish_call_plan(&plan, err)
                                        : finish_event_plan(&plan, view, err)) < 0) {
        merge_plan_release(&plan);
        return NULL;
    }
    return merge_open(&plan, err);
}

/* Starts each source where the last batch ended, and drops those that have nothing new. */
static int resume_sources(struct merge_plan *plan, struct view *view, struct batch *batch,
                          struct error *err)
{
    const struct trace *trace = view->base.timeline->trace;
    view->resume = array_new(trace->worker_count, sizeof *view->resume);
    if (!view->resume)
        return FAIL_MEMORY(err);
    size_t kept = 0;
    for (size_t i = 0; i < plan->source_count; i++) {
        struct merge_source source = plan->sources[i];
        const struct trace_worker *worker = &trace->workers[source.id];
        if (worker->unsettled)
            continue;
        char name[PATH_MAX + sizeof(struct worker_name)];
        snprintf(name, sizeof name, "%s %s", worker->file, worker_name(worker->id).text);
        const struct stream *stream = source.stream;
        const uint64_t head = stream->span_count ? (uint64_t)stream_span(stream, 0).first_key : 0;
        const struct followed followed = {name, stream, stream->span_count, head,
                                          stream_is_spooled(stream)};
        struct resume_point from;
        if (batch_seek(batch, &followed, &from, err) < 0)
            return error_code(err);
        if (from.span == stream->span_count)
            continue;
        source.first_span = from.span;
        view->resume[source.id] = stream_span(stream, from.span).offset + from.skipped;
        plan->sources[kept++] = source;
    }
    plan->source_count = kept;
    return 0;
}

struct content *trace_view_follow(const struct timeline *timeline, struct batch *batch,
                                  struct error *err)
{
    static const struct view_ops later_batch = {render_events, NULL,         NULL,
                                                NULL,          release_view, least_before};
    struct merge_plan plan = {0};
    struct view *view = begin_plan(&plan, timeline, TRACE_TSV, err);
    if (!view || resume_sources(&plan, view, batch, err) < 0) {
        merge_plan_release(&plan);
        return NULL;
    }
    if (batch->first) {
        tsv_writer.header(&plan.header, timeline);
    } else {
        plan.ops = &later_batch;
        plan.slot = 0;
    }
    if (!batch->has_origin && plan.source_count) {
        batch->has_origin = true;
        batch->origin = timeline->start;
    }
    view->start = batch->origin;
    return merge_open(&plan, err);
}
