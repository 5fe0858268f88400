#include "formats/chrome/lanes.h"

#include "model/event_codec.h"
#include "model/spooled_trace.h"

#include <stdlib.h>

enum {
    MOST_LANES = 4096,       /* of one track */
    DEEPEST_LANE = 100000,   /* a slice that would nest deeper takes another lane */
    MOST_WAITING = 16 << 20, /* bytes of flows that wait for a slice to begin */
    CHECK_EVERY = 1 << 16    /* pieces between two looks at whether the work was cancelled */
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
    const struct laying *laying;
    uint32_t track;
    uint64_t next_place;
    ARRAY(struct slice_lane) lanes;
    struct buf waiting; /* for each flow: its offset, and the event as encoded */
    struct tally unbound, crowded, unheld;
};

static int emit(struct slice_lane *lane, struct event event, struct error *err)
{
    lane->last_time = event.time = MAX(event.time, lane->last_time);
    return spool_event(lane->writer, &event, err);
}

static struct event event_of(const struct chrome_piece *piece, enum event_kind kind)
{
    return (struct event){.time = piece->time,
                          .name = piece->head.name,
                          .kind = (uint8_t)kind,
                          .detailed = true,
                          .detail = piece->detail};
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
    struct spool_writer *writer = spool_writer(sweep->laying->spool, sweep->next_place++, err);
    if (!writer)
        return NULL;
    if (!ARRAY_PUSH(&sweep->lanes, (struct slice_lane){.writer = writer, .last_time = INT64_MIN})) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    return &sweep->lanes.items[sweep->laying->tracks[sweep->track].lane_count++];
}

static struct event flow_of(const struct chrome_piece *piece, int64_t time)
{
    struct event flow = event_of(piece, EVENT_FLOW);
    flow.time = time;
    flow.flow_phase = piece->head.flow_phase;
    flow.flow = piece->head.id;
    return flow;
}

static int hold_flow(struct sweep *sweep, const struct chrome_piece *piece, struct error *err)
{
    if (sweep->waiting.size > MOST_WAITING) {
        tally_add(&sweep->unheld, piece->offset);
        return 0;
    }
    const struct event flow = flow_of(piece, piece->time);
    pack_u64(&sweep->waiting, piece->offset);
    char *room = buf_room(&sweep->waiting, event_encoded_bound(&flow));
    if (room)
        sweep->waiting.size += event_encode(&flow, room);
    return buf_check(&sweep->waiting, err);
}

/* Binds the waiting flows to the slice just entered on `lane`, or with NULL gives them up. */
static int settle_waiting(struct sweep *sweep, struct slice_lane *lane, struct error *err)
{
    for (struct unpacker in = {buf_str(&sweep->waiting)}; in.rest.size;) {
        const uint64_t offset = unpack_u64(&in);
        struct event flow;
        if (!event_decode(&in.rest, &flow) || !lane)
            tally_add(&sweep->unbound, offset);
        else if (emit(lane, flow, err) < 0)
            return error_code(err);
    }
    sweep->waiting.size = 0;
    return 0;
}

static int lay_slice(struct sweep *sweep, const struct chrome_piece *piece, struct error *err)
{
    const struct piece_head *head = &piece->head;
    const struct open_slice slice = {piece->time, piece->time + head->duration,
                                     head->asynchronous ? head->id : 0, head->name};
    if (leave_ended(sweep, slice.start, 0, err) < 0)
        return error_code(err);
    struct slice_lane *lane = enclosing_lane(sweep, slice.end, slice.operation);
    if (!lane)
        lane = idle_lane(sweep);
    if (!lane && sweep->lanes.count == MOST_LANES) {
        tally_add(&sweep->crowded, piece->offset);
        return 0;
    }
    if (!lane && !(lane = add_lane(sweep, err)))
        return error_code(err);
    if (!ARRAY_PUSH(&lane->stack, slice))
        return FAIL_MEMORY(err);
    if (emit(lane, event_of(piece, EVENT_ENTER), err) < 0 || settle_waiting(sweep, lane, err) < 0)
        return error_code(err);
    if (head->flow_phase == FLOW_NONE)
        return 0;
    /* Viewers match a flow's ends by name too, so it cannot take those of its slices. */
    struct event flow = flow_of(piece, slice.start);
    flow.name = NAME_OF_BOUND_FLOWS;
    flow.detailed = false;
    flow.integer = 0;
    return emit(lane, flow, err);
}

static int lay_point(struct sweep *sweep, const struct chrome_piece *piece, struct error *err)
{
    if (leave_ended(sweep, piece->time - 1, 0, err) < 0)
        return error_code(err);
    struct slice_lane *lane =
        enclosing_lane(sweep, piece->time, piece->head.asynchronous ? piece->head.id : 0);
    if (!lane && !(lane = sweep->lanes.count ? sweep->lanes.items : add_lane(sweep, err)))
        return error_code(err);
    lane->marked = true;
    if (piece->head.kind == PIECE_MARK)
        return emit(lane, event_of(piece, EVENT_MARK), err);
    const struct event value = {.time = piece->time,
                                .name = piece->head.name,
                                .kind = EVENT_VALUE,
                                .value_type = VALUE_REAL,
                                .real = piece->head.value};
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

static int lay_flow(struct sweep *sweep, const struct chrome_piece *piece, struct error *err)
{
    if (leave_ended(sweep, piece->time - 1, 1, err) < 0)
        return error_code(err);
    struct slice_lane *lane = enclosing_lane(sweep, piece->time, 0);
    if (!lane && !(lane = lane_of_last_slice(sweep))) {
        tally_add(&sweep->unbound, piece->offset);
        return 0;
    }
    /*
     * A viewer drops an end that it meets before its start, and equal times merge in the order of
     * their tracks. So an end comes a nanosecond late, if its slice lasts that long.
     */
    const int64_t time = piece->time + (piece->head.flow_phase != FLOW_START);
    const struct open_slice *slice = innermost(lane);
    return emit(lane, flow_of(piece, slice ? MIN(time, slice->end) : piece->time), err);
}

static void drop_lanes(struct sweep *sweep)
{
    for (; sweep->lanes.count; sweep->lanes.count--)
        free(sweep->lanes.items[sweep->lanes.count - 1].stack.items);
}

static int finish_track(struct sweep *sweep, struct error *err)
{
    if (leave_ended(sweep, INT64_MAX, 0, err) < 0 || settle_waiting(sweep, NULL, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < sweep->lanes.count; i++)
        if (spool_flush(sweep->lanes.items[i].writer, err) < 0)
            return error_code(err);
    drop_lanes(sweep);
    return 0;
}

static int lay_piece(struct sweep *sweep, const struct chrome_piece *piece, struct error *err)
{
    if (piece->head.track != sweep->track && finish_track(sweep, err) < 0)
        return error_code(err);
    sweep->track = piece->head.track;
    switch (piece->head.kind) {
    case PIECE_SLICE:
        return lay_slice(sweep, piece, err);
    case PIECE_FLOW:
        return lay_flow(sweep, piece, err);
    case PIECE_FLOW_TO_NEXT:
        return hold_flow(sweep, piece, err);
    default:
        return lay_point(sweep, piece, err);
    }
}

static int lay_all(struct sweep *sweep, struct error *err)
{
    struct chrome_piece piece;
    int result = sorter_finish(sweep->laying->pieces, err);
    for (uint64_t n = 1;
         result >= 0 && (result = piece_next(sweep->laying->pieces, &piece, err)) > 0; n++) {
        result = lay_piece(sweep, &piece, err);
        if (result == 0 && n % CHECK_EVERY == 0)
            result = pool_check(sweep->laying->env->cpus, err);
    }
    return result < 0 ? result : finish_track(sweep, err);
}

int lay_lanes(const struct laying *laying, struct error *err)
{
    struct sweep sweep = {.laying = laying, .next_place = laying->first_place};
    const int result = lay_all(&sweep, err);
    tally_report(&sweep.unbound, laying->problems, SEVERITY_NOTE, laying->file,
                 "a flow event with no slice to bind to is left out");
    tally_report(&sweep.crowded, laying->problems, SEVERITY_ERROR, laying->file,
                 "a slice is left out, since its track has reached the limit of 4096 lanes");
    tally_report(&sweep.unheld, laying->problems, SEVERITY_ERROR, laying->file,
                 "a flow event is left out, since those that wait for a slice have reached the "
                 "limit of 16 MiB");
    drop_lanes(&sweep);
    free(sweep.lanes.items);
    buf_release(&sweep.waiting);
    return result;
}
