#include "views/trace/view.h"

#include "analysis/calls/flows.h"
#include "analysis/trace/cursor.h"
#include "base/hash.h"
#include "views/trace/writer.h"

#include <stdio.h>
#include <stdlib.h>

static const struct trace_writer *const writers[TRACE_FORMATS] = {&tsv_writer, &json_writer,
                                                                  &perfetto_writer};

_Static_assert((int)TRACE_FORMATS <= (int)MOST_SIZE_COLUMNS, "one pass measures all formats");

/* Each name and each worker's place, as each format writes it. A memo value. */
struct snippets {
    struct snippet *names[TRACE_FORMATS], *places[TRACE_FORMATS];
    struct buf text[TRACE_FORMATS];
};

static int build_snippets(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct trace *trace = ((const struct calls_scope *)arg)->calls->trace;
    struct snippets *snippets = value;
    const size_t names = strtab_count(&trace->names), count = names + trace->worker_count;
    for (size_t format = 0; format < TRACE_FORMATS; format++) {
        struct buf *text = &snippets->text[format];
        struct snippet *all = snippets->names[format] = array_new(count, sizeof *all);
        if (!all)
            return FAIL_MEMORY(err);
        snippets->places[format] = all + names;
        for (size_t i = 0; i < count; i++) {
            const size_t before = text->size;
            if (i < names)
                writers[format]->name(text, strtab_get(&trace->names, (uint32_t)i), (uint32_t)i);
            else
                writers[format]->place(text, trace, i - names);
            all[i].size = text->size - before;
        }
        buf_add(text, (const char[SPAN_SLACK]){0}, SPAN_SLACK);
        if (text->failed)
            return FAIL_MEMORY(err);
        for (size_t i = 0, at = 0; i < count; at += all[i++].size)
            all[i].data = text->data + at;
        *cost += text->capacity + count * sizeof *all;
    }
    return 0;
}

static void release_snippets(void *value)
{
    struct snippets *snippets = value;
    for (size_t format = 0; format < TRACE_FORMATS; format++) {
        free(snippets->names[format]);
        buf_release(&snippets->text[format]);
    }
}

struct view {
    const struct timeline *timeline; /* pinned */
    const struct snippets *snippets; /* pinned */
    const struct flows *flows;       /* pinned; NULL for events.tsv, and without messages */
    enum trace_format format;
    int64_t start;    /* in shifted ticks: what times count from */
    uint64_t *resume; /* by worker, the position that a batch begins at; else NULL */
};

static struct writing writing_for(const struct view *view, enum trace_format format, size_t worker)
{
    const struct trace *trace = view->timeline->trace;
    return (struct writing){
        trace,
        view->snippets->names[format],
        worker,
        trace->workers[worker].id,
        subtract_saturating(view->start, timeline_shift(view->timeline, worker)),
        trace->tick,
        view->snippets->places[format][worker]};
}

/* A message in JSON has its worker's place three times. */
static size_t room_for(const struct writing *writing, const struct event *event)
{
    const size_t detail = event->detailed ? detail_size(detail_at(event->detail)) : 0;
    return EVENT_ROOM + 3 * writing->place.size + writing->names[event->name].size +
           DETAIL_GROWTH * detail;
}

/* A merge has one window for all, so the view leaves out what lies beyond a worker's own steps. */
static struct window step_window(const struct view *view, size_t worker)
{
    return view->timeline->selection.given & SELECT_STEP ? timeline_window(view->timeline, worker)
                                                         : (struct window){INT64_MIN, INT64_MAX};
}

static int write_items(const struct view *view, enum trace_format format, size_t worker,
                       const struct events *events, struct items *items, struct error *err)
{
    const struct writing writing = writing_for(view, format, worker);
    char *(*const write_event)(char *, const struct writing *, const struct event *) =
        writers[format]->event;
    const uint64_t resume = view->resume ? view->resume[worker] : 0;
    const struct window own = step_window(view, worker);
    const int64_t least = MAX(items->least, own.from);
    const int64_t most = own.to == INT64_MAX ? items->most : MIN(items->most, own.to - 1);
    const struct event *event = events->items, *const end = event + events->count;
    while (event != end && (event->key < least || event->position < resume))
        event++;
    if (!items_room(items, (size_t)(end - event), 0))
        return FAIL_MEMORY(err);
    for (; event != end && event->key <= most; event++) {
        const size_t room = room_for(&writing, event);
        if (items->text.capacity - items->text.size < room && !items_room(items, 0, room))
            return FAIL_MEMORY(err);
        items_commit(items, event->key,
                     write_event(items->text.data + items->text.size, &writing, event));
    }
    return items->text.size > UINT32_MAX ? FAIL(err, EFBIG, "a block of events exceeds 4 GiB") : 0;
}

/* Leaves the span's events in items->decoded, and if they are `for_viewers` in items->nested. */
static int load_events(const struct view *view, const struct source_span *input, bool for_viewers,
                       const struct flows *flows, struct items *items, struct error *err)
{
    const struct calls *calls = view->timeline->calls;
    const size_t worker = input->source->id;
    struct call_tracker tracker = {calls->trace, worker,
                                   calls->workers[worker].checkpoints[input->index].decoder};
    items->nested.count = 0;
    const bool loaded =
        (!for_viewers || tracker_seek(&tracker, calls, worker, input->index, err) == 0) &&
        tracker_decode(&tracker, input->span, input->bytes, &items->decoded, err) == 0 &&
        (!flows ||
         flows_fill(flows, worker, input->index, &items->decoded, &items->spare, err) == 0) &&
        (!for_viewers || tracker_nest(&tracker, items->decoded.items, items->decoded.count,
                                      &items->nested, err) == 0);
    tracker_release(&tracker);
    return loaded ? 0 : error_code(err);
}

static int render(const void *arg, const struct source_span *input, struct items *items,
                  struct error *err)
{
    const struct view *view = arg;
    const bool for_viewers = writers[view->format]->for_viewers;
    if (load_events(view, input, for_viewers, view->flows, items, err) < 0)
        return error_code(err);
    return write_items(view, view->format, input->source->id,
                       for_viewers ? &items->nested : &items->decoded, items, err);
}

static int measure(const void *arg, const struct source_span *input, struct items *items,
                   uint64_t sizes[MOST_SIZE_COLUMNS], struct error *err)
{
    const struct view *view = arg;
    if (load_events(view, input, true, NULL, items, err) < 0)
        return error_code(err);
    for (enum trace_format format = 0; format < TRACE_FORMATS; format++) {
        items_clear(items);
        if (write_items(view, format, input->source->id,
                        writers[format]->for_viewers ? &items->nested : &items->decoded, items,
                        err) < 0)
            return error_code(err);
        sizes[format] = items->text.size;
    }
    return 0;
}

static uint64_t context_hash(const void *arg, const struct source_span *input)
{
    const struct view *view = arg;
    const struct trace *trace = view->timeline->trace;
    const size_t worker = input->source->id;
    const struct worker id = trace->workers[worker].id;
    const uint64_t parts[] = {trace_context_hash(trace, worker, input->span),
                              (uint64_t)timeline_origin(view->timeline, worker),
                              (uint64_t)id.rank << 32 | id.thread, viewer_tid(trace, worker)};
    const struct window own = step_window(view, worker);
    return hash_bytes(hash_bytes(0, &own, sizeof own), parts, sizeof parts);
}

static uint64_t least_size(const void *arg, const struct source_span *input)
{
    const struct view *view = arg;
    const struct checkpoint *before =
        &view->timeline->calls->workers[input->source->id].checkpoints[input->index];
    return before[1].name_bytes - before[0].name_bytes;
}

static void release_view(void *arg)
{
    struct view *view = arg;
    free(view->resume);
    memo_put(view->flows);
    memo_put(view->snippets);
    memo_put(view->timeline);
    free(view);
}

/* The events that cut open calls at the window's edges belong to no span. */
static int add_cuts(struct merge_plan *plan, const struct view *view, struct error *err)
{
    const struct timeline *timeline = view->timeline;
    struct events cuts[2] = {{0}};
    struct buf *const outs[] = {&plan->header, &plan->footer};
    int result = 0;
    for (size_t i = 0; result == 0 && i < timeline->worker_count; i++) {
        struct writing writing = writing_for(view, view->format, timeline->workers[i]);
        writing.origin = 0; /* their times are in nanoseconds already */
        writing.tick = 1;
        cuts[0].count = cuts[1].count = 0;
        result = cursor_cuts(timeline, writing.worker, &cuts[0], &cuts[1], err);
        for (size_t side = 0; side < COUNT_OF(cuts); side++) {
            for (size_t j = 0; j < cuts[side].count; j++) {
                char *room = buf_room(outs[side], room_for(&writing, &cuts[side].items[j]));
                if (room)
                    outs[side]->size += (size_t)(writers[view->format]->event(
                                                     room, &writing, &cuts[side].items[j]) -
                                                 room);
            }
        }
    }
    free(cuts[0].items);
    free(cuts[1].items);
    return result;
}

/* Fills a zeroed plan with all but its header and footer. Release it even on failure. */
static struct view *begin_plan(struct merge_plan *plan, const struct timeline *timeline,
                               enum trace_format format, struct error *err)
{
    static const struct view_ops ops = {render,  context_hash, NULL,
                                        measure, release_view, least_size};
    static const struct memo_type snippets_type = {sizeof(struct snippets), build_snippets,
                                                   release_snippets};
    const struct trace *trace = timeline->trace;
    const struct scope whole = scope_whole(&timeline->scope);
    struct view *view = plan->view = calloc(1, sizeof *view);
    plan->ops = &ops;
    plan->sources = array_new(timeline->worker_count, sizeof *plan->sources);
    if (!view || !plan->sources) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *view = (struct view){memo_hold(timeline), calls_memo(&whole, trace, &snippets_type, err), NULL,
                          format, timeline->start};

    double input = 1, output = 0;
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct stream *stream = trace->workers[i].stream;
        const struct call_totals *totals = &timeline->calls->workers[i].totals;
        if (!selection_has_rank(&timeline->selection, trace->workers[i].id.rank))
            continue;
        plan->sources[plan->source_count++] =
            (struct merge_source){stream, timeline_shift(timeline, i), i};
        input += (double)stream_size(stream);
        output += (double)(totals->name_bytes +
                           (totals->events + 2 * totals->messages) * writers[format]->typical_size);
    }
    plan->env = timeline->scope.env;
    plan->from = timeline->from;
    plan->to = timeline->to;
    plan->slot =
        run_slot(timeline->scope.run, timeline->clocks ? "synced trace sizes" : "trace sizes");
    plan->column = format;
    plan->partial = timeline->selection.given & (SELECT_RANKS | SELECT_WINDOW);
    plan->expansion = output / input;
    plan->identity = timeline->selection.given & SELECT_STEP
                         ? hash_u64(trace->identity, selection_hash(&timeline->selection))
                         : trace->identity;
    return view->snippets ? view : NULL;
}

static bool has_messages(const struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->worker_count; i++)
        if (timeline->calls->workers[timeline->workers[i]].totals.messages)
            return true;
    return false;
}

struct content *trace_view_open(const struct timeline *timeline, enum trace_format format,
                                struct error *err)
{
    const struct trace_writer *writer = writers[format];
    struct merge_plan plan = {0};
    struct view *view = begin_plan(&plan, timeline, format, err);
    bool ready = view != NULL;
    writer->header(&plan.header, timeline);
    if (ready && writer->for_viewers && has_messages(timeline)) {
        view->flows = flows_get(&timeline->scope, timeline->trace, err);
        ready = view->flows != NULL;
    }
    if (!ready || (writer->for_viewers && add_cuts(&plan, view, err) < 0)) {
        merge_plan_release(&plan);
        return NULL;
    }
    buf_text(&plan.footer, writer->footer);
    return merge_open(&plan, err);
}

/* Starts each source where the last batch ended, and drops those that have nothing new. */
static int resume_sources(struct merge_plan *plan, struct view *view, struct batch *batch,
                          struct error *err)
{
    const struct trace *trace = view->timeline->trace;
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
    static const struct view_ops later_batch = {render, NULL, NULL, NULL, release_view, least_size};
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
