/*
 * events.tsv. Its columns are a table's, but its rows are written here and not cell by cell, from
 * text that is prepared once for each name and worker: there can be billions.
 */
#include "views/trace/writer.h"

#include "base/escape.h"
#include "views/table/tsv.h"

#include <math.h>

const struct column event_columns[] = {{"time_ns", COLUMN_I64},
                                       {"rank", COLUMN_U64},
                                       {"thread", COLUMN_U64},
                                       {"kind"},
                                       {"name"},
                                       {"value", COLUMN_REAL},
                                       {"peer", COLUMN_U64},
                                       {"tag", COLUMN_I64},
                                       {"bytes", COLUMN_I64},
                                       {0}};

static void write_name(struct buf *out, struct str name, uint32_t id)
{
    (void)id;
    escape_cell(out, name);
}

static void write_place(struct buf *out, const struct trace *trace, size_t worker)
{
    const struct worker id = trace->workers[worker].id;
    buf_char(out, '\t');
    buf_u64(out, id.rank);
    buf_char(out, '\t');
    if (id.thread != NO_THREAD)
        buf_u64(out, id.thread);
    buf_char(out, '\t');
}

static void write_header(struct buf *out, const struct timeline *timeline)
{
    (void)timeline;
    tsv_header(event_columns, out);
}

static inline char *write_event(char *out, const struct writing *writing, const struct event *event,
                                struct number_printer *times)
{
    static const char kinds[][8] = {"enter\t", "leave\t", "send\t", "recv\t", "value\t", "mark\t"};
    static const uint8_t kind_sizes[] = {6, 6, 5, 5, 6, 5};
    if (event->kind == EVENT_FLOW || event->kind == EVENT_LINK)
        return out;
    const int64_t time = event_ns(writing, event);
    out = time < 0 ? put_i64(out, time) : put_near(out, times, (uint64_t)time);
    out = put_snippet(out, writing->place);
    memcpy(out, kinds[event->kind], sizeof *kinds);
    out = put_snippet(out + kind_sizes[event->kind], writing->names[event->name]);
    if (event->kind <= EVENT_LEAVE)
        return PUT(out, "\t\t\t\t\n");
    if (event->kind == EVENT_SEND || event->kind == EVENT_RECV) {
        out = put_u64(PUT(out, "\t\t"), event->peer);
        out = PUT(put_i64(PUT(out, "\t"), event->tag), "\t");
        return PUT(event->bytes == UNKNOWN_BYTES ? out : put_i64(out, event->bytes), "\n");
    }
    out = PUT(out, "\t");
    if (event->value_type == VALUE_INTEGER)
        out = put_i64(out, event->integer);
    else if (event->value_type == VALUE_REAL && !isnan(event->real))
        out = put_double(out, event->real);
    return PUT(out, "\t\t\t\n");
}

static bool write_events(const struct writing *writing, const struct event *events, size_t count,
                         struct items *items)
{
    return write_each(write_event, writing, events, count, items);
}

static uint64_t measure(const struct writing *writing, const struct event *events, size_t count)
{
    const size_t fixed = writing->place.size + strlen("enter\t\t\t\t\t\n");
    uint64_t size = 0;
    for (const struct event *event = events; event != events + count; event++)
        if (is_bare(event))
            size += fixed + i64_size(event_ns(writing, event)) + writing->names[event->name].size;
    return size;
}

const struct trace_writer tsv_writer = {false,        28,           write_name, write_place,
                                        write_header, write_events, measure,    ""};
