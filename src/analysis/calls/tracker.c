#include "analysis/calls/tracker.h"

#include "model/detail.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* A leave is matched no further down, so that stray ones in a deep stack cannot take for ever.
     */
    DEEPEST_SEARCH = 1024,
    LONGEST_QUOTE = 120
};

int tracker_decode(struct call_tracker *tracker, const struct span *span, const char *bytes,
                   struct events *events, struct error *err)
{
    events->count = 0;
    if (!ARRAY_RESERVE(events, (size_t)span->count + 1))
        return FAIL_MEMORY(err);
    struct decoding decoding = {tracker->worker, span, bytes, tracker->decoder, tracker->problems};
    tracker->trace->ops->decode(tracker->trace, &decoding, events);
    assert(events->count <= events->capacity);
    tracker->decoder = decoding.state;
    return 0;
}

/* A position in a spool means nothing to users. */
static struct position tracker_position(const struct call_tracker *tracker, uint64_t position)
{
    return stream_is_spooled(tracker->trace->workers[tracker->worker].stream) ? NOWHERE
                                                                              : AT_BYTE(position);
}

static void report(const struct call_tracker *tracker, enum severity severity,
                   const struct event *event, const char *what)
{
    if (!tracker->problems)
        return;
    const struct trace_worker *worker = &tracker->trace->workers[tracker->worker];
    const struct str name = strtab_get(&tracker->trace->names, event->name);
    problems_add(tracker->problems, severity, worker->file,
                 tracker_position(tracker, event->position), "worker %s %s '%.*s' %s",
                 worker_name(worker->id).text, event->kind == EVENT_ENTER ? "enters" : "leaves",
                 (int)MIN(name.size, LONGEST_QUOTE), name.data, what);
}

int tracker_reserve(struct call_tracker *tracker, size_t more, struct error *err)
{
    tracker->timers.count = tracker->stack.count;
    return ARRAY_RESERVE(&tracker->stack, more) && ARRAY_RESERVE(&tracker->timers, more)
               ? 0
               : FAIL_MEMORY(err);
}

static inline void push(struct call_tracker *tracker, const struct event *enter)
{
    struct call_timer call = {tracker->floor};
    if (enter->detailed && tracker->categories) /* STRTAB_NONE + 1 is 0 */
        call.category = strtab_find(tracker->categories, detail_at(enter->detail).category) + 1;
    tracker->timers.items[tracker->stack.count] = call;
    tracker->stack.items[tracker->stack.count++] = enter->name;
}

static inline void pop(struct call_tracker *tracker, int64_t key)
{
    const size_t depth = --tracker->stack.count;
    struct call_timer *const call = &tracker->timers.items[depth];
    const uint64_t length = (uint64_t)tracker->floor - (uint64_t)call->start;
    if (depth)
        call[-1].inner += length;
    if (tracker->ended)
        *tracker->ended++ = (struct ended_call){key,
                                                call->start,
                                                tracker->floor,
                                                length - call->inner,
                                                tracker->stack.items[depth],
                                                depth ? tracker->stack.items[depth - 1] : NO_CALLER,
                                                (uint32_t)depth,
                                                call->category};
}

void tracker_end_all(struct call_tracker *tracker, int64_t time)
{
    tracker->floor = MAX(tracker->floor, time);
    while (tracker->stack.count)
        pop(tracker, time);
}

/* For a leave that is not of the innermost call. Returns 1 if it is of one further out. */
static int unwind(struct call_tracker *tracker, const struct event *leave, size_t to_come,
                  struct events *out, struct error *err)
{
    const size_t count = tracker->stack.count, least = count - MIN(count, DEEPEST_SEARCH);
    size_t depth = count;
    while (depth > least && tracker->stack.items[depth - 1] != leave->name)
        depth--;
    if (depth == least) {
        report(tracker, SEVERITY_NOTE, leave,
               least ? "but it is not among the innermost 1024 open calls, the limit; viewers "
                       "ignore that"
                     : "without having entered it; viewers get no such call");
        return 0;
    }
    report(tracker, SEVERITY_NOTE, leave, "while calls inside it are open; they are closed there");
    if (out && !ARRAY_RESERVE(out, count - depth + to_come))
        return FAIL_MEMORY(err);
    for (; tracker->stack.count > depth; pop(tracker, leave->key))
        if (out)
            out->items[out->count++] =
                (struct event){.key = leave->key,
                               .time = tracker->floor,
                               .position = leave->position,
                               .name = tracker->stack.items[tracker->stack.count - 1],
                               .kind = EVENT_LEAVE};
    return 1;
}

int tracker_nest(struct call_tracker *tracker, const struct event *events, size_t count,
                 struct events *out, struct error *err)
{
    if (tracker_reserve(tracker, count, err) < 0 || (out && !ARRAY_RESERVE(out, count)))
        return FAIL_MEMORY(err);
    assert(tracker->stack.count <= DEEPEST_CALL);
    const uint32_t *const stack = tracker->stack.items;
    for (size_t i = 0; i < count; i++) {
        const struct event *event = &events[i];
        tracker->floor = MAX(tracker->floor, event->time);
        if (event->kind == EVENT_ENTER) {
            if (__builtin_expect(tracker->stack.count >= DEEPEST_CALL, 0)) {
                if (tracker->overflow++ == 0)
                    report(tracker, SEVERITY_ERROR, event,
                           "beyond the limit of 100000 nested calls; viewers get none deeper");
                continue;
            }
            push(tracker, event);
        } else if (event->kind == EVENT_LEAVE) {
            if (__builtin_expect(tracker->overflow != 0, 0)) {
                tracker->overflow--;
                continue;
            }
            if (__builtin_expect(
                    !tracker->stack.count || stack[tracker->stack.count - 1] != event->name, 0)) {
                const int found = unwind(tracker, event, count - i, out, err);
                if (found < 0)
                    return found;
                if (!found)
                    continue;
            }
            pop(tracker, event->key);
            tracker->lowest = MIN(tracker->lowest, tracker->stack.count);
        }
        if (out) {
            out->items[out->count] = *event;
            out->items[out->count++].time = tracker->floor;
        }
    }
    return 0;
}

void tracker_release(struct call_tracker *tracker)
{
    free(tracker->stack.items);
    free(tracker->timers.items);
    *tracker = (struct call_tracker){0};
}
