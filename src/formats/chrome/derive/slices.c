#include "formats/chrome/derive/slices.h"

#include "base/hash.h"
#include "model/detail.h"

#include <stdlib.h>

struct open_slice {
    struct slice slice;
    size_t args; /* where they begin in the reading's */
};

struct reading {
    struct rank_draft *draft;
    slice_visitor *take_slice;
    value_visitor *take_value;
    void *arg;
    uint32_t track;
    size_t worker;
    ARRAY(struct open_slice) stack;
    struct buf args; /* of the open slices */
    struct events events;
};

/* So that the difference of any two fits. */
static int64_t bounded(int64_t time)
{
    return MAX(MIN(time, TIME_LIMIT - 1), 1 - TIME_LIMIT);
}

/* STRTAB_NONE without memory. */
static uint32_t find_name(struct rank_draft *draft, uint32_t recorded)
{
    uint64_t *index = map_put(&draft->name_at, recorded);
    if (index && !*index) {
        const struct str text = strtab_get(&draft->job->recorded->trace.names, recorded);
        if (ARRAY_PUSH(&draft->names, (struct draft_name){text, role_of(text)}))
            *index = draft->names.count;
    }
    return index && *index ? (uint32_t)(*index - 1) : STRTAB_NONE;
}

static int open_slice(struct reading *reading, struct slice slice, struct event_detail detail,
                      struct error *err)
{
    const struct rank_draft *draft = reading->draft;
    slice.category = category_named(detail.category);
    if (slice.category == CATEGORY_RUNTIME || runs_on_device(slice.category))
        slice.correlation = correlation_of(detail.args);
    if (slice.correlation != NO_CORRELATION)
        slice.correlation =
            hash_u64(draft->job->recorded->workers[reading->worker].file, slice.correlation);
    if (!ARRAY_PUSH(&reading->stack, (struct open_slice){slice, reading->args.size}))
        return FAIL_MEMORY(err);
    const enum role role = draft->names.items[slice.name].role;
    if (role == ROLE_GLOO || role == ROLE_DESCRIPTION || role == ROLE_NCCL_KERNEL)
        buf_str_add(&reading->args, detail.args);
    return buf_check(&reading->args, err);
}

static int close_slice(struct reading *reading, int64_t time, struct error *err)
{
    struct open_slice *open = &reading->stack.items[--reading->stack.count];
    const struct str args = str_from(buf_str(&reading->args), open->args);
    open->slice.end = MAX(time, open->slice.start);
    const int result = open->slice.category == CATEGORY_OVERLAY
                           ? 0
                           : reading->take_slice(reading->arg, &open->slice, args, err);
    reading->args.size = open->args;
    return result;
}

static int take_event(struct reading *reading, const struct event *event, struct error *err)
{
    const int64_t time = bounded(event->time);
    if (event->kind == EVENT_LEAVE && reading->stack.count)
        return close_slice(reading, time, err);
    if (event->kind != EVENT_ENTER && event->kind != EVENT_VALUE)
        return 0;
    const struct slice slice = {time,           time,
                                NO_CORRELATION, find_name(reading->draft, event->name),
                                reading->track, CATEGORY_OTHER};
    if (slice.name == STRTAB_NONE)
        return FAIL_MEMORY(err);
    if (event->kind == EVENT_ENTER)
        return open_slice(reading, slice, event_detail(event), err);
    return reading->take_value ? reading->take_value(reading->arg, &slice, event->real, err) : 0;
}

static int read_span(struct reading *reading, struct span_reader *reader, size_t index,
                     struct error *err)
{
    const struct trace *trace = &reading->draft->job->recorded->trace;
    const char *bytes = span_read(reader, index, err);
    if (!bytes)
        return error_code(err);
    reading->events.count = 0;
    if (!ARRAY_RESERVE(&reading->events, (size_t)reader->span.count + 1))
        return FAIL_MEMORY(err);
    struct decoding decoding = {reading->worker, &reader->span, bytes};
    trace->ops->decode(trace, &decoding, &reading->events);
    for (size_t i = 0; i < reading->events.count; i++)
        if (take_event(reading, &reading->events.items[i], err) < 0)
            return error_code(err);
    return pool_check(reading->draft->env->cpus, err);
}

int draft_read(struct rank_draft *draft, slice_visitor *take_slice, value_visitor *take_value,
               void *arg, struct error *err)
{
    const struct job *job = draft->job;
    struct reading reading = {draft, take_slice, take_value, arg};
    struct span_reader reader = {draft->env};
    int result = 0;
    for (size_t i = 0; result == 0 && i < draft->rank.worker_count; i++) {
        reading.worker = draft->rank.first_worker + i;
        reading.track += i && job_begins_track(job, reading.worker);
        const struct stream *stream = job->recorded->trace.workers[reading.worker].stream;
        span_reader_aim(&reader, stream, stream->span_count);
        for (size_t span = 0; result == 0 && span < stream->span_count; span++)
            result = read_span(&reading, &reader, span, err);
    }
    span_reader_release(&reader);
    free(reading.stack.items);
    free(reading.events.items);
    buf_release(&reading.args);
    return result;
}

static bool name_function(struct trace *functions, struct draft_name *name, struct buf *text)
{
    text->size = 0;
    add_function_name(text, name->text);
    struct call_type type = type_of(name->text, name->category);
    if (name->has_operations)
        type.kind = CALL_REQUEST_WAIT;
    name->function = name->wait = trace_call_name(functions, buf_str(text), type);
    if (name->category == CATEGORY_MEMORY)
        trace_name(functions, buf_str(text), NAME_MOVES_MEMORY);
    if (name->has_operations) {
        buf_text(text, " (wait)");
        name->wait = trace_call_name(functions, buf_str(text), type);
    }
    return !text->failed && name->function != STRTAB_NONE && name->wait != STRTAB_NONE;
}

int draft_name_functions(struct rank_draft *draft, struct error *err)
{
    static const struct {
        const char *name;
        enum call_kind kind;
    } starts[PATTERN_NONE] = {[PATTERN_ALL] = {"(collective)", CALL_NONBLOCKING_COLLECTIVE},
                              [PATTERN_ROOTED] = {"(collective)", CALL_NONBLOCKING_COLLECTIVE},
                              [PATTERN_SEND] = {"(send)", CALL_NONBLOCKING_SEND},
                              [PATTERN_RECV] = {"(receive)", CALL_NONBLOCKING_RECV}};
    draft->pause = trace_call_name(&draft->functions, STR("(not recorded)"),
                                   (struct call_type){CALL_TRACER_PAUSE, PARADIGM_TRACER});
    bool done = draft->pause != STRTAB_NONE;
    for (size_t i = 0; done && i < COUNT_OF(starts); i++) {
        draft->starts[i] = trace_call_name(&draft->functions, str_of(starts[i].name),
                                           (struct call_type){starts[i].kind, PARADIGM_FRAMEWORK});
        done = draft->starts[i] != STRTAB_NONE;
    }
    struct buf text = {0};
    for (size_t i = 0; done && i < draft->names.count; i++)
        done = name_function(&draft->functions, &draft->names.items[i], &text);
    buf_release(&text);
    return done ? 0 : FAIL_MEMORY(err);
}

void draft_release(struct rank_draft *draft)
{
    job_release_rank(&draft->rank);
    free(draft->names.items);
    trace_release(&draft->functions);
    map_release(&draft->name_at);
}
