#include "views/trace/parquet.h"

#include "base/hash.h"
#include "views/parquet/file.h"
#include "views/trace/calls_tsv.h"
#include "views/trace/plan.h"

#include <math.h>

#define NULL_IN(column) (1U << (column))

enum event_column {
    EVENT_TIME,
    EVENT_RANK,
    EVENT_THREAD,
    EVENT_KIND,
    EVENT_NAME,
    EVENT_READING,
    EVENT_PEER,
    EVENT_TAG,
    EVENT_BYTES
};

struct event_row {
    uint16_t nulls, kind;
    uint32_t name;
    int64_t time;
    union {
        double value;
        int64_t bytes;
    };
    uint32_t rank, thread, peer;
    int32_t tag;
};

static const struct row_field event_fields[] = {
    [EVENT_TIME] = {offsetof(struct event_row, time), FIELD_64},
    [EVENT_RANK] = {offsetof(struct event_row, rank), FIELD_U32},
    [EVENT_THREAD] = {offsetof(struct event_row, thread), FIELD_U32, true},
    [EVENT_KIND] = {offsetof(struct event_row, kind), FIELD_U16},
    [EVENT_NAME] = {offsetof(struct event_row, name), FIELD_U32},
    [EVENT_READING] = {offsetof(struct event_row, value), FIELD_64, true},
    [EVENT_PEER] = {offsetof(struct event_row, peer), FIELD_U32, true},
    [EVENT_TAG] = {offsetof(struct event_row, tag), FIELD_I32, true},
    [EVENT_BYTES] = {offsetof(struct event_row, bytes), FIELD_64, true}};

enum call_column {
    CALL_START,
    CALL_DURATION,
    CALL_OWN,
    CALL_RANK,
    CALL_THREAD,
    CALL_DEPTH,
    CALL_NAME,
    CALL_CALLER,
    CALL_CATEGORY
};

struct call_row {
    uint16_t nulls;
    uint32_t name, caller, category, rank, thread, depth;
    int64_t start, duration, own;
};

static const struct row_field call_fields[] = {
    [CALL_START] = {offsetof(struct call_row, start), FIELD_64},
    [CALL_DURATION] = {offsetof(struct call_row, duration), FIELD_64},
    [CALL_OWN] = {offsetof(struct call_row, own), FIELD_64},
    [CALL_RANK] = {offsetof(struct call_row, rank), FIELD_U32},
    [CALL_THREAD] = {offsetof(struct call_row, thread), FIELD_U32, true},
    [CALL_DEPTH] = {offsetof(struct call_row, depth), FIELD_U32},
    [CALL_NAME] = {offsetof(struct call_row, name), FIELD_U32},
    [CALL_CALLER] = {offsetof(struct call_row, caller), FIELD_U32, true},
    [CALL_CATEGORY] = {offsetof(struct call_row, category), FIELD_U32, true}};

static void add_numbers(struct event_row *row, const struct event *event)
{
    unsigned present = 0;
    if (event->kind == EVENT_SEND || event->kind == EVENT_RECV) {
        row->peer = event->peer;
        row->tag = event->tag;
        row->bytes = event->bytes;
        present = NULL_IN(EVENT_PEER) | NULL_IN(EVENT_TAG) |
                  (event->bytes == UNKNOWN_BYTES ? 0 : NULL_IN(EVENT_BYTES));
    } else if (event->value_type != VALUE_NONE) {
        row->value = event->value_type == VALUE_REAL ? event->real : (double)event->integer;
        present = isnan(row->value) ? 0 : NULL_IN(EVENT_READING);
    }
    row->nulls &= (uint16_t)~present;
}

static int render_events(const void *arg, const struct source_span *input, struct items *items,
                         struct error *err)
{
    const struct trace_view *view = arg;
    const size_t worker = input->source->id;
    if (trace_view_decode(view, input, items, err) < 0)
        return error_code(err);
    const struct event_range events = wanted_events(view, worker, items, &items->decoded);
    const struct worker id = view->timeline->trace->workers[worker].id;
    const int64_t origin = timeline_origin(view->timeline, worker),
                  tick = view->timeline->trace->tick;
    const uint16_t nulls = NULL_IN(EVENT_READING) | NULL_IN(EVENT_PEER) | NULL_IN(EVENT_TAG) |
                           NULL_IN(EVENT_BYTES) |
                           (id.thread == NO_THREAD ? NULL_IN(EVENT_THREAD) : 0);
    struct event_row *row = (void *)items_room(items, events.count, events.count * sizeof *row);
    if (!row)
        return FAIL_MEMORY(err);
    for (const struct event *event = events.first; event != events.first + events.count; event++) {
        if (event->kind > EVENT_MARK)
            continue;
        *row = (struct event_row){nulls,           event->kind,
                                  event->name,     ticks_to_ns(event->time, origin, tick),
                                  .rank = id.rank, .thread = id.thread};
        if (event->kind > EVENT_LEAVE)
            add_numbers(row, event);
        items_commit(items, event->key, (const char *)++row);
    }
    return 0;
}

static int write_calls(const void *arg, size_t worker, const struct span_calls *calls,
                       struct items *items, struct error *err)
{
    const struct timeline *timeline = ((const struct trace_view *)arg)->timeline;
    const struct worker id = timeline->trace->workers[worker].id;
    const int64_t origin = timeline_origin(timeline, worker);
    struct call_row *row = (void *)items_room(items, calls->count, calls->count * sizeof *row);
    if (!row)
        return FAIL_MEMORY(err);
    for (const struct ended_call *call = calls->calls; call != calls->calls + calls->count;
         call++) {
        const struct call_times times = call_times(call, origin, timeline->trace->tick);
        const uint32_t category = call_category(timeline->calls, call);
        const uint16_t nulls = (uint16_t)((id.thread == NO_THREAD ? NULL_IN(CALL_THREAD) : 0) |
                                          (call->caller == NO_CALLER ? NULL_IN(CALL_CALLER) : 0) |
                                          (category == STRTAB_NONE ? NULL_IN(CALL_CATEGORY) : 0));
        *row = (struct call_row){nulls,     call->name,  call->caller, category,       id.rank,
                                 id.thread, call->depth, times.start,  times.duration, times.own};
        items_commit(items, call->key, (const char *)++row);
    }
    return 0;
}

static int render_calls(const void *arg, const struct source_span *input, struct items *items,
                        struct error *err)
{
    const struct trace_view *view = arg;
    struct span_calls calls;
    if (wanted_calls(view, &view->rows, input, items, NULL, &calls, err) < 0)
        return error_code(err);
    return write_calls(view, input->source->id, &calls, items, err);
}

static struct dictionary dictionary_of(const struct strtab *strings)
{
    return (struct dictionary){strings->strings.items, strings->strings.count};
}

static int plan_events(struct merge_plan *plan, const struct timeline *timeline,
                       struct parquet_table *table, struct error *err)
{
    static const struct view_ops ops = {render_events, trace_view_hash, .release = trace_view_free};
    static const struct parquet_schema schema = {event_columns, event_fields,
                                                 COUNT_OF(event_fields), sizeof(struct event_row)};
    static const struct str kinds[] = {{"enter", 5}, {"leave", 5}, {"send", 4},
                                       {"recv", 4},  {"value", 5}, {"mark", 4}};
    *table = (struct parquet_table){&schema,
                                    {[EVENT_KIND] = {kinds, COUNT_OF(kinds)},
                                     [EVENT_NAME] = dictionary_of(&timeline->trace->names)}};
    plan->ops = &ops;
    return trace_plan_begin(plan, timeline, sizeof(struct trace_view), schema.row_size, false, err)
               ? 0
               : error_code(err);
}

static int plan_calls(struct merge_plan *plan, const struct timeline *timeline,
                      struct parquet_table *table, struct error *err)
{
    static const struct view_ops ops = {render_calls, trace_view_hash, .release = trace_view_free};
    static const struct parquet_schema schema = {call_columns, call_fields, COUNT_OF(call_fields),
                                                 sizeof(struct call_row)};
    const struct dictionary names = dictionary_of(&timeline->trace->names);
    *table =
        (struct parquet_table){&schema,
                               {[CALL_NAME] = names,
                                [CALL_CALLER] = names,
                                [CALL_CATEGORY] = dictionary_of(&timeline->calls->categories)}};
    plan->ops = &ops;
    if (!trace_plan_begin(plan, timeline, sizeof(struct trace_view), schema.row_size / 2, false,
                          err))
        return error_code(err);
    return trace_plan_cut_calls(plan, write_calls, err);
}

struct content *trace_parquet_open(const struct timeline *timeline, enum trace_table table,
                                   struct error *err)
{
    struct merge_plan plan = {0};
    struct parquet_table columns;
    if ((table == TABLE_OF_EVENTS ? plan_events : plan_calls)(&plan, timeline, &columns, err) < 0) {
        merge_plan_release(&plan);
        return NULL;
    }
    plan.slot = hash_u64(run_slot(timeline->scope.run, "row groups") + table,
                         selection_hash(&timeline->selection));
    return parquet_open(&plan, &columns, err);
}
