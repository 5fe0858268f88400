#include "analysis/clocks/collective_times.h"

#include "base/number.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MOST_OF_A_PART = 15, /* of a communicator that lacks some ranks, since there may be many */
    MOST_OF_A_RANK = 512
};

struct reading {
    const struct trace *trace;
    size_t rank_count;
    struct collective_times *out;
    struct map counts;  /* by communicator */
    struct map pending; /* from a request to its index */
    int64_t entered;    /* the blocking collective that is open */
    bool enough, failed;
};

/* True if the collective is one of those to keep. */
static bool keep(struct reading *reading, const struct event *event, int64_t enter, int64_t leave)
{
    const struct trace *trace = reading->trace;
    const bool named = trace->communicators.count;
    const uint32_t communicator = named ? event->channel : 0;
    if (reading->enough || (named && (!communicator || communicator > trace->communicators.count)))
        return false;
    const size_t size =
        named ? trace->communicators.items[communicator - 1].count : reading->rank_count;
    const bool whole = size >= reading->rank_count;
    uint64_t *count = map_put(&reading->counts, communicator);
    reading->failed |= !count;
    if (!count || size < 2 || (!whole && *count == MOST_OF_A_PART))
        return false;
    const struct collective_time time = {communicator, event->name, (uint32_t)reading->out->count,
                                         enter, leave};
    reading->failed |= !ARRAY_PUSH(reading->out, time);
    reading->enough =
        ++*count == MOST_COLLECTIVES_COMPARED || reading->out->count == MOST_OF_A_RANK;
    return !reading->failed;
}

static void take_link(struct reading *reading, const struct event *event)
{
    if (event->link == LINK_JOIN && event->tag == CALL_ALL_TO_ALL &&
        keep(reading, event, event->time, NO_TIME)) {
        uint64_t *index = map_put(&reading->pending, event->flow);
        reading->failed |= !index;
        if (index)
            *index = reading->out->count - 1;
    } else if (event->link == LINK_COMPLETE) {
        const uint64_t *index = map_find(&reading->pending, event->flow);
        if (index) {
            reading->out->items[*index].leave = event->time;
            map_remove(&reading->pending, event->flow);
        }
    }
}

static void take_event(struct reading *reading, const struct event *event)
{
    if (event->kind == EVENT_LINK)
        take_link(reading, event);
    if (event->kind > EVENT_LEAVE ||
        trace_call(reading->trace, event->name).kind != CALL_ALL_TO_ALL)
        return;
    if (event->kind == EVENT_LEAVE && reading->entered != NO_TIME)
        keep(reading, event, reading->entered, event->time);
    reading->entered = event->kind == EVENT_ENTER ? event->time : NO_TIME;
}

static int read_worker(struct reading *reading, struct env *env, size_t worker, struct error *err)
{
    const struct stream *stream = reading->trace->workers[worker].stream;
    struct call_tracker tracker = {reading->trace, worker};
    struct span_reader reader = {env, stream, stream->span_count};
    struct events events = {0};
    int result = 0;
    reading->entered = NO_TIME;
    for (size_t i = 0; result == 0 && i < stream->span_count; i++) {
        const char *bytes = span_read(&reader, i, err);
        result =
            bytes ? tracker_decode(&tracker, &reader.span, bytes, &events, err) : error_code(err);
        for (size_t j = 0; result == 0 && j < events.count; j++)
            take_event(reading, &events.items[j]);
        if (reading->failed || (reading->enough && !reading->pending.count))
            break;
    }
    span_reader_release(&reader);
    free(events.items);
    return result == 0 && reading->failed ? FAIL_MEMORY(err) : result;
}

static int by_communicator(const void *left, const void *right)
{
    const struct collective_time *a = left, *b = right;
    return a->communicator != b->communicator ? COMPARE(a->communicator, b->communicator)
                                              : COMPARE(a->order, b->order);
}

int collective_times_read(struct collective_times *out, struct env *env, const struct calls *calls,
                          const struct rank_workers *rank, size_t rank_count, struct error *err)
{
    struct reading reading = {calls->trace, rank_count, out};
    int result = 0;
    for (size_t i = 0; result == 0 && !out->count && i < rank->count; i++)
        result = read_worker(&reading, env, rank->workers[i], err);
    map_release(&reading.counts);
    map_release(&reading.pending);
    array_sort(out->items, out->count, sizeof *out->items, by_communicator);
    return result;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct clock_gap clock_gap_between(const struct collective_time *own,
                                   const struct collective_time *other, size_t count)
{
    assert(count <= MOST_COLLECTIVES_COMPARED);
    struct clock_gap gap = {INT64_MIN, INT64_MAX};
    int64_t ends[MOST_COLLECTIVES_COMPARED];
    size_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        if (own[i].leave == NO_TIME || other[i].leave == NO_TIME)
            continue;
        gap.least = MAX(gap.least, subtract_saturating(other[i].enter, own[i].leave));
        gap.most = MIN(gap.most, subtract_saturating(other[i].leave, own[i].enter));
        ends[ended++] = subtract_saturating(other[i].leave, own[i].leave);
    }
    array_sort(ends, ended, sizeof *ends, compare_times);
    gap.likely = ended ? ends[ended / 2] : 0;
    if (gap.least <= gap.most)
        gap.likely = MIN(MAX(gap.likely, gap.least), gap.most);
    return gap;
}
