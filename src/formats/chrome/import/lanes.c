#include "formats/chrome/import/lanes.h"

#include "model/event_codec.h"
#include "model/spooled_trace.h"

#include <stdlib.h>

enum {
    MOST_LANES = 4096,       /* of one track */
    DEEPEST_LANE = 100000,   /* a slice that would nest deeper takes another lane */
    MOST_WAITING = 16 << 20, /* bytes of flows that wait for a slice to begin */
    CHECK_EVERY = 1 << 16    /* events between two looks at whether the work was cancelled */
};

struct open_slice {
    int64_t start, end;
    uint64_t operation; /* 0 unless it is asynchronous: only slices of one operation nest */
    uint32_t name;
};

/* A slice's leave is written only when something later needs the lane. */
struct slice_lane {
    struct spool_writer *writer;
    ARRAY(struct open_slice) stack;
    int64_t last_time;
    bool marked; /* it has had a mark, to which a flow can be bound as to a slice */
};

struct sweep {
    const struct lane_request *request;
    uint32_t track;
    uint64_t next_place;
    ARRAY(struct slice_lane) lanes;
    struct buf waiting; /* for each flow: its offset, and the event as encoded */
    struct fault_count unbound, without_lane, without_room, without_time;
};

static int emit(struct slice_lane *lane, struct event event, struct error *err)
{
    lane->last_time = event.time = MAX(event.time, lane->last_time);
    return spool_event(lane->writer, &event, err);
}

static struct event event_of(const struct parsed_event *parsed, enum event_kind kind)
{
    return (struct event){.time = parsed->time,
                          .name = parsed->head.name,
                          .kind = (uint8_t)kind,
                          .detailed = true,
                          .detail = parsed->detail};
}

static const struct open_slice *innermost(const struct slice_lane *lane)
{
    return lane->stack.count ? &lane->stack.items[lane->stack.count - 1] : NULL;
}

/* On every lane, leaves the slices that have ended by `time`, but for the `kept` outermost. */
static int leave_ended(struct sweep *sweep, int64_t time, size_t kept, struct error *err)
{
    for (size_t i = 0; i < sweep->lanes.count; i++) {
        struct slice_lane *lane = &sweep->lanes.items[i];
        while (lane->stack.count > kept && innermost(lane)->end <= time) {
            const struct open_slice *slice = &lane->stack.items[--lane->stack.count];
            const struct event leave = {
                .time = slice->end, .name = slice->name, .kind = EVENT_LEAVE};
            if (emit(lane, leave, err) < 0)
                return error_code(err);
        }
    }
    return 0;
}

/* The lane whose innermost slice began last, of those that last until `end`; or NULL. */
static struct slice_lane *enclosing_lane(const struct sweep *sweep, int64_t end, uint64_t operation)
{
    struct slice_lane *best = NULL;
    for (size_t i = 0; i < sweep->lanes.count; i++) {
        struct slice_lane *lane = &sweep->lanes.items[i];
        const struct open_slice *slice = innermost(lane);
        if (slice && slice->end >= end && slice->operation == operation &&
            lane->stack.count < DEEPEST_LANE && (!best || slice->start >= innermost(best)->start))
            best = lane;
    }
    return best;
}

static struct slice_lane *idle_lane(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->lanes.count; i++)
        if (sweep->lanes.items[i].stack.count == 0)
            return &sweep->lanes.items[i];
    return NULL;
}

static struct slice_lane *add_lane(struct sweep *sweep, struct error *err)
{
    struct spool_writer *writer = spool_writer(sweep->request->spool, sweep->next_place++, err);
    if (!writer)
        return NULL;
    if (!ARRAY_PUSH(&sweep->lanes, (struct slice_lane){.writer = writer, .last_time = INT64_MIN})) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    return &sweep->lanes.items[sweep->request->tracks[sweep->track].lane_count++];
}

static struct event flow_of(const struct parsed_event *parsed, int64_t time)
{
    struct event flow = event_of(parsed, EVENT_FLOW);
    flow.time = time;
    flow.flow_phase = parsed->head.flow_phase;
    flow.flow = parsed->head.flow;
    return flow;
}

static int hold_flow(struct sweep *sweep, const struct parsed_event *parsed, struct error *err)
{
    if (sweep->waiting.size > MOST_WAITING) {
        fault_count_add(&sweep->without_room, parsed->offset);
        return 0;
    }
    const struct event flow = flow_of(parsed, parsed->time);
    pack_u64(&sweep->waiting, parsed->offset);
    char *room = buf_room(&sweep->waiting, event_encoded_bound(&flow));
    if (room)
        sweep->waiting.size += event_encode(&flow, room);
    return buf_check(&sweep->waiting, err);
}

/* Binds the waiting flows to the slice just entered on `lane`, or with NULL gives them up. */
static int bind_waiting(struct sweep *sweep, struct slice_lane *lane, struct error *err)
{
    for (struct unpacker in = {buf_str(&sweep->waiting)}; in.rest.size;) {
        const uint64_t offset = unpack_u64(&in);
        struct event flow;
        if (!event_decode(&in.rest, &flow) || !lane)
            fault_count_add(&sweep->unbound, offset);
        else if (emit(lane, flow, err) < 0)
            return error_code(err);
    }
    sweep->waiting.size = 0;
    return 0;
}

static int emit_bound_flow(struct slice_lane *lane, const struct parsed_event *parsed,
                           struct error *err)
{
    if (parsed->head.flow_phase == FLOW_NONE)
        return 0;
    /* Viewers match a flow's ends by name too, so it cannot take those of its slices. */
    struct event flow = flow_of(parsed, parsed->time);
    flow.name = NAME_OF_BOUND_FLOWS;
    flow.detailed = false;
    flow.integer = 0;
    return emit(lane, flow, err);
}

static int write_slice(struct sweep *sweep, const struct parsed_event *parsed, struct error *err)
{
    const struct parsed_head *head = &parsed->head;
    const struct open_slice slice = {parsed->time, parsed->time + head->duration,
                                     head->asynchronous ? head->id : 0, head->name};
    if (leave_ended(sweep, slice.start, 0, err) < 0)
        return error_code(err);
    struct slice_lane *lane = enclosing_lane(sweep, slice.end, slice.operation);
    if (!lane)
        lane = idle_lane(sweep);
    if (!lane && sweep->lanes.count == MOST_LANES) {
        fault_count_add(&sweep->without_lane, parsed->offset);
        return 0;
    }
    if (!lane && !(lane = add_lane(sweep, err)))
        return error_code(err);
    if (!ARRAY_PUSH(&lane->stack, slice))
        return FAIL_MEMORY(err);
    if (emit(lane, event_of(parsed, EVENT_ENTER), err) < 0 || bind_waiting(sweep, lane, err) < 0)
        return error_code(err);
    return emit_bound_flow(lane, parsed, err);
}

static int write_point(struct sweep *sweep, const struct parsed_event *parsed, struct error *err)
{
    if (leave_ended(sweep, parsed->time - 1, 0, err) < 0)
        return error_code(err);
    struct slice_lane *lane =
        enclosing_lane(sweep, parsed->time, parsed->head.asynchronous ? parsed->head.id : 0);
    if (!lane && !(lane = sweep->lanes.count ? sweep->lanes.items : add_lane(sweep, err)))
        return error_code(err);
    lane->marked = true;
    if (parsed->head.kind == PARSED_MARK)
        return emit(lane, event_of(parsed, EVENT_MARK), err) < 0
                   ? error_code(err)
                   : emit_bound_flow(lane, parsed, err);
    const struct event value = {.time = parsed->time,
                                .name = parsed->head.name,
                                .kind = EVENT_VALUE,
                                .value_type = VALUE_REAL,
                                .real = parsed->head.value};
    return emit(lane, value, err);
}

/* For a flow outside all slices: as in Perfetto, the last slice or mark before it has to do. */
static struct slice_lane *lane_of_last_slice(const struct sweep *sweep)
{
    struct slice_lane *best = NULL;
    for (size_t i = 0; i < sweep->lanes.count; i++) {
        struct slice_lane *lane = &sweep->lanes.items[i];
        if (innermost(lane) && (!best || innermost(lane)->end > innermost(best)->end))
            best = lane;
    }
    return !best && sweep->lanes.count && sweep->lanes.items->marked ? sweep->lanes.items : best;
}

static int write_flow(struct sweep *sweep, const struct parsed_event *parsed, struct error *err)
{
    if (leave_ended(sweep, parsed->time - 1, 1, err) < 0)
        return error_code(err);
    struct slice_lane *lane = enclosing_lane(sweep, parsed->time, 0);
    if (!lane && !(lane = lane_of_last_slice(sweep))) {
        fault_count_add(&sweep->unbound, parsed->offset);
        return 0;
    }
    /*
     * A viewer drops an end that it meets before its start, and equal times merge in the order of
     * their tracks. So an end comes a nanosecond late, if its slice lasts that long.
     */
    const int64_t time = parsed->time + (parsed->head.flow_phase != FLOW_START);
    const struct open_slice *slice = innermost(lane);
    return emit(lane, flow_of(parsed, slice ? MIN(time, slice->end) : parsed->time), err);
}

static void drop_lanes(struct sweep *sweep)
{
    for (; sweep->lanes.count; sweep->lanes.count--)
        free(sweep->lanes.items[sweep->lanes.count - 1].stack.items);
}

static int finish_track(struct sweep *sweep, struct error *err)
{
    if (leave_ended(sweep, INT64_MAX, 0, err) < 0 || bind_waiting(sweep, NULL, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < sweep->lanes.count; i++)
        if (spool_flush(sweep->lanes.items[i].writer, err) < 0)
            return error_code(err);
    drop_lanes(sweep);
    return 0;
}

static int write_event(struct sweep *sweep, const struct parsed_event *parsed, struct error *err)
{
    if (parsed->time < sweep->request->first_time) {
        fault_count_add(&sweep->without_time, parsed->offset);
        return 0;
    }
    if (parsed->head.track != sweep->track && finish_track(sweep, err) < 0)
        return error_code(err);
    sweep->track = parsed->head.track;
    switch (parsed->head.kind) {
    case PARSED_SLICE:
        return write_slice(sweep, parsed, err);
    case PARSED_FLOW:
        return write_flow(sweep, parsed, err);
    case PARSED_FLOW_TO_NEXT:
        return hold_flow(sweep, parsed, err);
    default:
        return write_point(sweep, parsed, err);
    }
}

static int write_all(struct sweep *sweep, struct error *err)
{
    struct parsed_event parsed;
    int result = sorter_finish(sweep->request->events, err);
    for (uint64_t n = 1;
         result >= 0 && (result = parsed_next(sweep->request->events, &parsed, err)) > 0; n++) {
        result = write_event(sweep, &parsed, err);
        if (result == 0 && n % CHECK_EVERY == 0)
            result = pool_check(sweep->request->env->cpus, err);
    }
    return result < 0 ? result : finish_track(sweep, err);
}

int write_lanes(const struct lane_request *request, struct error *err)
{
    struct sweep sweep = {.request = request, .next_place = request->first_place};
    const int result = write_all(&sweep, err);
    fault_count_report(&sweep.unbound, request->problems, SEVERITY_NOTE, request->file,
                       "a flow event with no slice to bind to is left out");
    fault_count_report(&sweep.without_time, request->problems, SEVERITY_NOTE, request->file,
                       "an event at time 0 is left out, since the trace lies far later");
    fault_count_report(&sweep.without_lane, request->problems, SEVERITY_ERROR, request->file,
                       "a slice is left out, since its track has reached the limit of 4096 lanes");
    fault_count_report(
        &sweep.without_room, request->problems, SEVERITY_ERROR, request->file,
        "a flow event is left out, since those that wait for a slice have reached the "
        "limit of 16 MiB");
    drop_lanes(&sweep);
    free(sweep.lanes.items);
    buf_release(&sweep.waiting);
    return result;
}
