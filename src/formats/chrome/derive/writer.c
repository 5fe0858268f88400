#include "formats/chrome/derive/writer.h"

#include "base/number.h"
#include "model/spooled_trace.h"

#include <stdlib.h>

enum {
    MOST_HELD = 1 << 16,
    WAIT_PER_PAUSE = 4 /* what interrupts a wait may take this part of its length so far */
};

static int compare_ends(const void *left, const void *right)
{
    const struct operation *a = *(const struct operation *const *)left;
    const struct operation *b = *(const struct operation *const *)right;
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a, b);
}

void writer_open(struct writer *writer, const struct rank_draft *draft, const struct paths *paths,
                 enum writer_operations operations, struct spool *spool, uint64_t place,
                 struct error *err)
{
    const struct job_rank *rank = &draft->rank;
    *writer = (struct writer){
        INT64_MIN, draft, paths, spool_writer(spool, place, err), operations == OPERATIONS_LINKED,
        .err = err};
    writer->status = writer->spool ? 0 : error_code(err);
    for (size_t i = 0; operations && writer->status == 0 && i < rank->operations.count; i++)
        if ((writer->links || !rank->operations.items[i].on_device) &&
            !ARRAY_PUSH(&writer->by_end, &rank->operations.items[i]))
            writer->status = FAIL_MEMORY(err);
    array_sort(writer->by_end.items, writer->by_end.count, sizeof(struct operation *),
               compare_ends);
}

static void pass_time(struct writer *writer, int64_t time)
{
    writer->now = MAX(writer->now, time);
}

static void put(struct writer *writer, const struct event *event)
{
    if (writer->status == 0)
        writer->status = spool_event(writer->spool, event, writer->err);
}

static void release_held(struct writer *writer)
{
    for (size_t i = 0; i < writer->held.events.count; i++)
        put(writer, &writer->held.events.items[i]);
    writer->held.events.count = 0;
}

/* Whether the last wait may yet go on. */
static bool is_holding(struct writer *writer)
{
    const struct held_events *held = &writer->held;
    if (!held->events.count)
        return false;
    const int64_t end = held->events.items[0].time;
    if (held->events.count == MOST_HELD || writer->now - end > (end - held->start) / WAIT_PER_PAUSE)
        release_held(writer);
    return held->events.count != 0;
}

static void hold(struct writer *writer, struct event event)
{
    event.time = writer->now;
    if (!ARRAY_PUSH(&writer->held.events, event) && writer->status == 0)
        writer->status = FAIL_MEMORY(writer->err);
}

static void emit(struct writer *writer, struct event event)
{
    event.time = writer->now;
    if (is_holding(writer))
        hold(writer, event);
    else
        put(writer, &event);
}

static void enter(struct writer *writer, uint32_t name)
{
    emit(writer, (struct event){.kind = EVENT_ENTER, .name = name});
}

static void leave(struct writer *writer, uint32_t name)
{
    emit(writer, (struct event){.kind = EVENT_LEAVE, .name = name});
}

static void go_to(struct writer *writer, uint32_t path)
{
    writer->entering.count = 0;
    for (uint32_t from = writer->path, to = path; from != to;) {
        const struct path left = path_at(writer->paths, from), entered = path_at(writer->paths, to);
        if (left.depth >= entered.depth) {
            leave(writer, left.name);
            from = left.parent;
        } else {
            if (!ARRAY_PUSH(&writer->entering, entered.name) && writer->status == 0)
                writer->status = FAIL_MEMORY(writer->err);
            to = entered.parent;
        }
    }
    while (writer->entering.count)
        enter(writer, writer->entering.items[--writer->entering.count]);
    writer->path = path;
}

/* On a thread's own stream, the wait must not add to the operation, which is on another's. */
static uint32_t wait_name(const struct writer *writer, const struct operation *operation)
{
    const struct draft_name *name = &writer->draft->names.items[operation->name];
    return writer->links ? name->function : name->wait;
}

static void link_operation(struct writer *writer, const struct operation *operation,
                           enum link_kind link)
{
    emit(writer,
         (struct event){.kind = EVENT_LINK,
                        .name = wait_name(writer, operation),
                        .link = link,
                        .flow = (uint64_t)(operation - writer->draft->rank.operations.items) + 1});
}

static void begin_operation(struct writer *writer)
{
    const struct operation *operation = &writer->draft->rank.operations.items[writer->begun++];
    const uint32_t call = writer->draft->starts[operation->what.pattern];
    release_held(writer);
    emit(writer, (struct event){.kind = EVENT_ENTER, .name = call, .flow = writer->begun});
    link_operation(writer, operation, LINK_JOIN);
    emit(writer, (struct event){.kind = EVENT_LEAVE, .name = call, .flow = writer->begun});
}

static void end_operation(struct writer *writer)
{
    const struct operation *operation = writer->by_end.items[writer->ended++];
    if (writer->links)
        link_operation(writer, operation, LINK_COMPLETE);
}

static const struct operation *next_to_begin(const struct writer *writer)
{
    return writer->links && writer->begun < writer->draft->rank.operations.count
               ? &writer->draft->rank.operations.items[writer->begun]
               : NULL;
}

/* Writes the operations that begin or end by `time`, while nobody waits for them. */
static void catch_up(struct writer *writer, int64_t time)
{
    for (;;) {
        const struct operation *beginning = next_to_begin(writer);
        const struct operation *ending =
            writer->ended < writer->by_end.count ? writer->by_end.items[writer->ended] : NULL;
        if (beginning && beginning->start <= time && (!ending || beginning->start <= ending->end)) {
            pass_time(writer, beginning->start);
            begin_operation(writer);
        } else if (ending && ending->end <= time && writer->links) {
            pass_time(writer, ending->end);
            enter(writer, wait_name(writer, ending));
            end_operation(writer);
            leave(writer, wait_name(writer, ending));
        } else if (ending && ending->end <= time) {
            writer->ended++;
        } else {
            return;
        }
    }
}

void writer_move(struct writer *writer, int64_t time, uint32_t path)
{
    catch_up(writer, time);
    pass_time(writer, time);
    go_to(writer, path);
}

void writer_value(struct writer *writer, int64_t time, uint32_t name, double value)
{
    pass_time(writer, time);
    emit(writer, (struct event){
                     .name = name, .kind = EVENT_VALUE, .value_type = VALUE_REAL, .real = value});
}

void writer_resume(struct writer *writer)
{
    emit(writer,
         (struct event){.name = writer->draft->pause, .kind = EVENT_LINK, .link = LINK_RESUME});
}

bool writer_find_wait(const struct writer *writer, int64_t until, struct wait_span *wait)
{
    if (writer->now == INT64_MIN || until <= writer->now)
        return false;
    /* gloo's thread may record the end only after the one that waited has gone on. */
    const int64_t grace = add_saturating(until, subtract_saturating(until, writer->now) / 4);
    *wait = (struct wait_span){until, until};
    for (size_t i = writer->ended; i < writer->by_end.count; i++) {
        const struct operation *operation = writer->by_end.items[i];
        const bool follows = operation->queued && operation - 1 == wait->last;
        if (operation->end > (operation->on_device ? until : grace) ||
            (operation->start >= wait->to && !follows))
            break;
        *wait = (struct wait_span){MAX(MIN(wait->from, operation->start), writer->now),
                                   MIN(operation->end, until), wait->count + 1, operation};
    }
    return wait->count != 0;
}

/* Enters a wait, or goes on with the held one. Returns its name. */
static uint32_t enter_wait(struct writer *writer, const struct wait_span *wait)
{
    struct held_events *held = &writer->held;
    if (!is_holding(writer)) {
        held->path = writer->path;
        held->start = writer->now;
        enter(writer, wait_name(writer, wait->last));
        return wait_name(writer, wait->last);
    }
    for (size_t i = 0; i < held->events.count; i++)
        if (held->events.items[i].kind == EVENT_LINK)
            put(writer, &held->events.items[i]);
    held->events.count = 0;
    writer->path = held->path;
    return held->events.items[0].name;
}

/* Goes on until `until` in one call, which completes those before `end` that are done by then. */
static void wait_until(struct writer *writer, const struct wait_span *wait, size_t end,
                       int64_t until)
{
    const uint32_t name = enter_wait(writer, wait);
    while (writer->ended < end) {
        const struct operation *ending = writer->by_end.items[writer->ended];
        const struct operation *beginning = next_to_begin(writer);
        if (MIN(ending->end, wait->to) > until || (beginning && beginning <= ending))
            break;
        pass_time(writer, MIN(ending->end, until));
        end_operation(writer);
    }
    pass_time(writer, until);
    if (writer->begun > writer->ended && !operation_is_message(wait->last))
        hold(writer, (struct event){.kind = EVENT_LEAVE, .name = name});
    else
        leave(writer, name);
}

/*
 * No call can be made within a wait, so it is split where another operation begins. But one that is
 * only queued behind the others has arrived already.
 */
void writer_wait(struct writer *writer, const struct wait_span *wait, uint32_t path)
{
    const size_t end = writer->ended + wait->count;
    writer_move(writer, wait->from, path);
    while (writer->ended < end) {
        const struct operation *beginning = next_to_begin(writer);
        const bool splits = beginning && (beginning->queued || beginning->start < wait->to ||
                                          beginning <= writer->by_end.items[writer->ended]);
        if (!splits || (!beginning->queued && beginning->start > writer->now))
            wait_until(writer, wait, end, splits ? beginning->start : wait->to);
        if (splits)
            begin_operation(writer);
    }
}

int writer_close(struct writer *writer)
{
    if (writer->spool) {
        go_to(writer, EMPTY_PATH);
        catch_up(writer, INT64_MAX);
        release_held(writer);
    }
    free(writer->entering.items);
    free(writer->by_end.items);
    free(writer->held.events.items);
    return writer->spool && writer->status == 0 ? spool_flush(writer->spool, writer->err)
                                                : writer->status;
}
