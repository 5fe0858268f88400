/* One output format for events. view.c does the rest: windows, order, sizes. */
#ifndef RANKFS_VIEWS_TRACE_WRITER_H
#define RANKFS_VIEWS_TRACE_WRITER_H

#include "analysis/trace/timeline.h"
#include "base/digits.h"
#include "merge/items.h"
#include "model/detail.h"
#include "model/table.h"

/* Text that was prepared once. SPAN_SLACK bytes behind it may be read. */
struct snippet {
    const char *data;
    size_t size;
};

enum {
    SNIPPET_STEP = 32
};

/* Copies in steps of a fixed size, so it may scribble on one step's bytes behind the end. */
static inline char *put_snippet(char *out, struct snippet snippet)
{
    size_t done = 0;
    do
        memcpy(out + done, snippet.data + done, SNIPPET_STEP);
    while ((done += SNIPPET_STEP) < snippet.size);
    return out + snippet.size;
}

/* As mempcpy, which the compiler does not inline in standard C. */
static inline char *put_fixed_size(char *out, const char *bytes, size_t size)
{
    return (char *)memcpy(out, bytes, size) + size;
}

#define PUT(out, literal) put_fixed_size(out, "" literal, sizeof(literal) - 1)

/* What a writer needs for the events of one worker. */
struct writing {
    const struct trace *trace;
    const struct snippet *names; /* as this writer's `name` made them */
    size_t worker;
    struct worker id;
    int64_t origin, tick; /* for ticks_to_ns */
    struct snippet place; /* as this writer's `place` made it */
};

enum {
    EVENT_ROOM = 448, /* for any event, besides its name, its worker's place and its detail */
    DETAIL_GROWTH = 6 /* the most bytes that one byte of a detail becomes */
};

/* Chrome's name for the phase of an EVENT_FLOW, which Perfetto uses too. */
static inline char flow_letter(const struct event *event)
{
    return (char)(event->flow_phase == FLOW_START  ? 's'
                  : event->flow_phase == FLOW_STEP ? 't'
                                                   : 'f');
}

/* An enter or a leave with only a time and a name, as most events are. */
static inline bool is_bare(const struct event *event)
{
    return event->kind <= EVENT_LEAVE && !event->detailed;
}

static inline int64_t event_ns(const struct writing *writing, const struct event *event)
{
    return ticks_to_ns(event->time, writing->origin, writing->tick);
}

/* Returns the end of what it wrote. */
typedef char *event_function(char *out, const struct writing *writing, const struct event *event,
                             struct number_printer *times);

/* A writer's `events`. It is inlined, so that `write` is too. */
static inline __attribute__((always_inline)) bool write_each(event_function *write,
                                                             const struct writing *shared,
                                                             const struct event *events,
                                                             size_t count, struct items *items)
{
    const struct writing writing = *shared;
    /* A message in JSON has its worker's place three times. */
    const size_t least_room = EVENT_ROOM + 3 * writing.place.size;
    if (!items_room(items, count, least_room))
        return false;
    struct number_printer times = {0};
    struct item *item = items->items + items->count;
    char *text = items->text.data;
    size_t size = items->text.size, capacity = items->text.capacity;
    for (const struct event *event = events; event != events + count; event++) {
        const size_t detail = event->detailed ? detail_size(detail_at(event->detail)) : 0;
        const size_t room = least_room + writing.names[event->name].size + DETAIL_GROWTH * detail;
        if (__builtin_expect(capacity - size < room, 0)) {
            items->text.size = size;
            if (!items_room(items, 0, room))
                return false;
            text = items->text.data;
            capacity = items->text.capacity;
        }
        const int64_t key = event->key;
        const size_t end = (size_t)(write(text + size, &writing, event, &times) - text);
        assert(end - size <= room);
        *item++ = (struct item){key, (uint32_t)size, (uint32_t)(end - size)};
        size = end;
    }
    items->count += count;
    items->text.size = size;
    return true;
}

struct trace_writer {
    /* It shows whole stacks (see tracker_nest) and flows, and not only what was recorded. */
    bool for_viewers;
    size_t typical_size; /* of an event, without its name */
    void (*name)(struct buf *out, struct str name, uint32_t id);
    /* What all events of one worker have in common. */
    void (*place)(struct buf *out, const struct trace *trace, size_t worker);
    void (*header)(struct buf *out, const struct timeline *timeline);
    /* Adds an item for each event; its length must not depend on the flow. False without memory. */
    bool (*events)(const struct writing *writing, const struct event *events, size_t count,
                   struct items *items);
    /* The length of all that `events` would write for the bare ones among these. */
    uint64_t (*measure)(const struct writing *writing, const struct event *events, size_t count);
    const char *footer;
};

extern const struct trace_writer tsv_writer, json_writer, perfetto_writer;
extern const struct column event_columns[];

/*
 * How viewers know a worker. They take id 0 for none, and Perfetto wants the ids of threads to
 * differ between processes, so these are not simply the rank and the thread.
 */
uint32_t viewer_pid(const struct trace *trace, size_t worker);
uint32_t viewer_tid(const struct trace *trace, size_t worker);
void viewer_thread_name(struct buf *out, const struct trace *trace, size_t worker);

#endif
