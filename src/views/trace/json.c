/*
 * trace.json: Chrome's trace event format. Each event starts with the comma that parts it from the
 * one before, so that none depends on its neighbours.
 */
#include "views/trace/writer.h"

#include "base/escape.h"

#include <math.h>

static void write_name(struct buf *out, struct str name, uint32_t id)
{
    (void)id;
    buf_text(out, ",\"name\":\"");
    escape_json(out, name);
    buf_char(out, '"');
}

static void write_place(struct buf *out, const struct trace *trace, size_t worker)
{
    buf_printf(out, "\",\"pid\":%u,\"tid\":%u,\"ts\":", viewer_pid(trace, worker),
               viewer_tid(trace, worker));
}

static void begin_metadata(struct buf *out, const char *what, uint32_t pid)
{
    buf_printf(out, ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,", what, pid);
}

static void write_header(struct buf *out, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    /* The first event is always there, for the first comma to follow. */
    buf_text(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                  "{\"ph\":\"M\",\"name\":\"merged_by\",\"args\":{\"name\":\"rankfs\"}}");
    struct buf name = {0};
    for (size_t i = 0; i < timeline->worker_count; i++) {
        const size_t worker = timeline->workers[i];
        const uint32_t rank = trace->workers[worker].id.rank;
        const uint32_t pid = viewer_pid(trace, worker);
        if (i == 0 || trace->workers[timeline->workers[i - 1]].id.rank != rank) {
            begin_metadata(out, "process_name", pid);
            buf_printf(out, "\"args\":{\"name\":\"rank %u\"}}", rank);
            begin_metadata(out, "process_sort_index", pid);
            buf_printf(out, "\"args\":{\"sort_index\":%u}}", rank);
        }
        name.size = 0;
        viewer_thread_name(&name, trace, worker);
        begin_metadata(out, "thread_name", pid);
        buf_printf(out, "\"tid\":%u,\"args\":{\"name\":\"", viewer_tid(trace, worker));
        escape_json(out, buf_str(&name));
        buf_text(out, "\"}}");
    }
    out->failed |= name.failed;
    buf_release(&name);
}

/* Microseconds, with as many decimals as it takes. */
static inline __attribute__((always_inline)) char *put_time(char *out, int64_t ns,
                                                            struct number_printer *times)
{
    const uint64_t time = (uint64_t)MAX(ns, 0);
    const unsigned rest = (unsigned)(time % 1000);
    out = put_near(out, times, time / 1000);
    if (rest == 0)
        return out;
    const char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                             (char)('0' + rest % 10)};
    return put_fixed_size(out, decimals, sizeof decimals);
}

static inline __attribute__((always_inline)) char *begin_event(char *out, char phase,
                                                               const struct writing *writing,
                                                               const struct event *event,
                                                               struct number_printer *times)
{
    out = PUT(out, ",\n{\"ph\":\"");
    *out++ = phase;
    return put_time(put_snippet(out, writing->place), event_ns(writing, event), times);
}

/* JSON has no numbers for what is not finite. */
static bool has_number(const struct event *event)
{
    return event->value_type == VALUE_INTEGER ||
           (event->value_type == VALUE_REAL && isfinite(event->real));
}

static char *put_value(char *out, const struct event *event)
{
    return event->value_type == VALUE_INTEGER ? put_i64(out, event->integer)
                                              : put_double(out, event->real);
}

/* An arrow needs a slice at each end, so a message is a slice of no length. */
static char *write_message(char *out, const struct writing *writing, const struct event *event,
                           struct number_printer *times)
{
    const bool sent = event->kind == EVENT_SEND;
    out = put_snippet(begin_event(out, 'B', writing, event, times), writing->names[event->name]);
    out = put_u64(PUT(out, ",\"args\":{\"peer\":"), event->peer);
    out = put_i64(PUT(out, ",\"tag\":"), event->tag);
    if (event->bytes != UNKNOWN_BYTES)
        out = put_i64(PUT(out, ",\"bytes\":"), event->bytes);
    out = begin_event(PUT(out, "}}"), sent ? 's' : 'f', writing, event, times);
    out = put_hex64(PUT(out, ",\"name\":\"message\",\"cat\":\"mpi\",\"id\":\"0x"), event->flow);
    out = sent ? PUT(out, "\"}") : PUT(out, "\",\"bp\":\"e\"}");
    return PUT(begin_event(out, 'E', writing, event, times), "}");
}

static char *put_category(char *out, struct str category)
{
    out = PUT(out, ",\"cat\":\"");
    for (size_t i = 0; i < category.size; i++) {
        const unsigned char c = (unsigned char)category.data[i];
        if (c >= ' ' && c != '"' && c != '\\') {
            *out++ = (char)c;
        } else {
            out = PUT(out, "\\u00");
            *out++ = (char)('0' + (c >> 4));
            *out++ = "0123456789abcdef"[c & 15];
        }
    }
    return PUT(out, "\"");
}

static char *put_detail(char *out, struct event_detail detail)
{
    if (detail.category.size)
        out = put_category(out, detail.category);
    return detail.args.size ? mempcpy(PUT(out, ",\"args\":"), detail.args.data, detail.args.size)
                            : out;
}

static inline char *end_event(char *out, const struct event *event)
{
    return PUT(event->detailed ? put_detail(out, detail_at(event->detail)) : out, "}");
}

static char *write_flow(char *out, const struct writing *writing, const struct event *event,
                        struct number_printer *times)
{
    out = put_snippet(begin_event(out, flow_letter(event), writing, event, times),
                      writing->names[event->name]);
    out = put_hex64(PUT(out, ",\"id\":\"0x"), event->flow);
    return end_event(event->flow_phase == FLOW_END ? PUT(out, "\",\"bp\":\"e\"") : PUT(out, "\""),
                     event);
}

static inline char *write_event(char *out, const struct writing *writing, const struct event *event,
                                struct number_printer *times)
{
    const struct snippet name = writing->names[event->name];
    if (is_bare(event)) /* enters and leaves alternate at random, so no branch tells them apart */
        return PUT(put_snippet(begin_event(out, "BE"[event->kind], writing, event, times), name),
                   "}");
    switch (event->kind) {
    case EVENT_ENTER:
        return end_event(put_snippet(begin_event(out, 'B', writing, event, times), name), event);
    case EVENT_LEAVE:
        return PUT(put_snippet(begin_event(out, 'E', writing, event, times), name), "}");
    case EVENT_VALUE:
        if (!has_number(event))
            return out;
        /* A counter belongs to a process, so the thread is its series. */
        out = PUT(put_snippet(begin_event(out, 'C', writing, event, times), name), ",\"args\":{\"");
        if (writing->id.thread == NO_THREAD || writing->id.thread == 0 ||
            writing->trace->workers[writing->worker].has_all_counters)
            out = PUT(out, "value");
        else
            out = put_u64(PUT(out, "thread "), writing->id.thread);
        return PUT(put_value(PUT(out, "\":"), event), "}}");
    case EVENT_MARK:
        out = PUT(put_snippet(begin_event(out, 'i', writing, event, times), name), ",\"s\":\"t\"");
        if (has_number(event))
            out = PUT(put_value(PUT(out, ",\"args\":{\"value\":"), event), "}");
        return end_event(out, event);
    case EVENT_FLOW:
        return write_flow(out, writing, event, times);
    case EVENT_LINK:
        return out;
    default:
        return write_message(out, writing, event, times);
    }
}

static bool write_events(const struct writing *writing, const struct event *events, size_t count,
                         struct items *items)
{
    return write_each(write_event, writing, events, count, items);
}

static uint64_t measure(const struct writing *writing, const struct event *events, size_t count)
{
    const size_t fixed = strlen(",\n{\"ph\":\"B}") + writing->place.size;
    uint64_t size = 0;
    for (const struct event *event = events; event != events + count; event++) {
        const uint64_t time = (uint64_t)MAX(event_ns(writing, event), 0);
        if (is_bare(event))
            size += fixed + u64_size(time / 1000) + (time % 1000 ? strlen(".000") : 0) +
                    writing->names[event->name].size;
    }
    return size;
}

const struct trace_writer json_writer = {true,         72,           write_name, write_place,
                                         write_header, write_events, measure,    "\n]}\n"};
