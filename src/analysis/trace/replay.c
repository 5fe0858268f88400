#include "analysis/trace/replay.h"

#include <stdlib.h>

enum {
    /* A leave is matched no further down, so that stray ones in a deep stack cannot take for ever.
     */
    DEEPEST_SEARCH = 1024,
    LONGEST_QUOTE = 120
};

int replay_decode(struct replay *replay, const struct span *span, const char *bytes,
                  struct events *events, struct error *err)
{
    events->count = 0;
    if (!ARRAY_RESERVE(events, (size_t)span->count + 1))
        return FAIL_MEMORY(err);
    struct decoding decoding = {replay->worker, span, bytes, replay->decoder, replay->problems};
    replay->trace->ops->decode(replay->trace, &decoding, events);
    replay->decoder = decoding.state;
    return 0;
}

struct position replay_position(const struct replay *replay, uint64_t position)
{
    return stream_is_spooled(replay->trace->workers[replay->worker].stream) ? NOWHERE
                                                                            : AT_BYTE(position);
}

static void report(const struct replay *replay, enum severity severity, const struct event *event,
                   const char *what)
{
    if (!replay->problems)
        return;
    const struct trace_worker *worker = &replay->trace->workers[replay->worker];
    const struct str name = strtab_get(&replay->trace->names, event->name);
    problems_add(replay->problems, severity, worker->file, replay_position(replay, event->position),
                 "worker %s %s '%.*s' %s", worker_name(worker->id).text,
                 event->kind == EVENT_ENTER ? "enters" : "leaves",
                 (int)MIN(name.size, LONGEST_QUOTE), name.data, what);
}

/* For a leave that is not of the innermost call. Returns 1 if it is of one further out. */
static int unwind(struct replay *replay, const struct event *leave, size_t to_come,
                  struct events *out, struct error *err)
{
    const size_t count = replay->stack.count, least = count - MIN(count, DEEPEST_SEARCH);
    size_t depth = count;
    while (depth > least && replay->stack.items[depth - 1] != leave->name)
        depth--;
    if (depth == least) {
        report(replay, SEVERITY_NOTE, leave,
               least ? "but it is not among the innermost 1024 open calls, the limit; viewers "
                       "ignore that"
                     : "without having entered it; viewers get no such call");
        return 0;
    }
    report(replay, SEVERITY_NOTE, leave, "while calls inside it are open; they are closed there");
    if (out && !ARRAY_RESERVE(out, count - depth + to_come))
        return FAIL_MEMORY(err);
    for (; replay->stack.count > depth; replay->stack.count--)
        if (out)
            out->items[out->count++] =
                (struct event){.key = leave->key,
                               .time = replay->floor,
                               .position = leave->position,
                               .name = replay->stack.items[replay->stack.count - 1],
                               .kind = EVENT_LEAVE};
    return 1;
}

int replay_nest(struct replay *replay, const struct event *events, size_t count, struct events *out,
                struct error *err)
{
    if (!ARRAY_RESERVE(&replay->stack, count) || (out && !ARRAY_RESERVE(out, count)))
        return FAIL_MEMORY(err);
    uint32_t *const stack = replay->stack.items;
    for (size_t i = 0; i < count; i++) {
        const struct event *event = &events[i];
        replay->floor = MAX(replay->floor, event->time);
        if (event->kind == EVENT_ENTER) {
            if (__builtin_expect(replay->stack.count >= DEEPEST_CALL, 0)) {
                if (replay->overflow++ == 0)
                    report(replay, SEVERITY_ERROR, event,
                           "beyond the limit of 100000 nested calls; viewers get none deeper");
                continue;
            }
            stack[replay->stack.count++] = event->name;
        } else if (event->kind == EVENT_LEAVE) {
            if (__builtin_expect(replay->overflow != 0, 0)) {
                replay->overflow--;
                continue;
            }
            if (__builtin_expect(
                    !replay->stack.count || stack[replay->stack.count - 1] != event->name, 0)) {
                const int found = unwind(replay, event, count - i, out, err);
                if (found < 0)
                    return found;
                if (!found)
                    continue;
            }
            replay->stack.count--;
            replay->lowest = MIN(replay->lowest, replay->stack.count);
        }
        if (out) {
            out->items[out->count] = *event;
            out->items[out->count++].time = replay->floor;
        }
    }
    return 0;
}

void replay_release(struct replay *replay)
{
    free(replay->stack.items);
    *replay = (struct replay){0};
}
