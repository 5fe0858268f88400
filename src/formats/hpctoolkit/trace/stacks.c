#include "formats/hpctoolkit/trace/stacks.h"

#include "model/spooled_trace.h"

#include <inttypes.h>
#include <stdlib.h>

/* In place of a name, for a function that is no call. */
#define NO_CALL (STRTAB_NONE - 1)

struct stacks {
    struct samples *samples;
    const struct call_paths *paths;
    struct spool_writer *writer;
    struct call_names *names;
    ARRAY(uint32_t) open; /* names, outermost first */
    ARRAY(uint32_t) next; /* names, innermost first */
    struct sample last;
    bool any_unknown;
};

static uint32_t name_of(struct call_names *names, const struct function_table *functions,
                        uint32_t function)
{
    if (!names->of_function[function]) {
        const struct function_spec *spec = &functions->specs.items[function];
        const struct call_type call = spec->call.kind ? spec->call : call_type_of(spec->name);
        names->of_function[function] =
            1 + (str_is(spec->name, IDLE_NAME) ? NO_CALL
                                               : trace_call_name(names->trace, spec->name, call));
    }
    return names->of_function[function] - 1;
}

static uint32_t unknown_name(struct call_names *names)
{
    if (!names->unknown)
        names->unknown = 1 + trace_name(names->trace, STR("<unknown call path>"), 0);
    return names->unknown - 1;
}

static bool make_room(struct call_names *names, const struct function_table *functions)
{
    if (!names->of_function)
        names->of_function = array_new(functions->specs.count, sizeof *names->of_function);
    return names->of_function != NULL;
}

bool call_names_fill(struct call_names *names, const struct function_table *functions)
{
    bool ok = make_room(names, functions) && unknown_name(names) != STRTAB_NONE;
    for (uint32_t i = 0; ok && i < functions->specs.count; i++)
        ok = name_of(names, functions, i) != STRTAB_NONE;
    return ok;
}

static bool push_name(struct stacks *stacks, uint32_t name)
{
    return name == NO_CALL || (name != STRTAB_NONE && ARRAY_PUSH(&stacks->next, name));
}

static bool find_stack(struct stacks *stacks, const struct sample *sample)
{
    const struct call_paths *paths = stacks->paths;
    const uint64_t *found = map_find(paths->ids, sample->id);
    stacks->next.count = 0;
    if (!sample->id && paths->of_metadb)
        return true;
    if (!found) {
        if (paths->complete && !stacks->any_unknown)
            problems_add(stacks->samples->problems, SEVERITY_ERROR, stacks->samples->input->path,
                         AT_BYTE(sample->offset),
                         "has samples on call paths that %s lacks; the first is %" PRIu32,
                         paths->of_metadb ? "meta.db" : "its profile", sample->id);
        stacks->any_unknown = true;
        return push_name(stacks, unknown_name(stacks->names));
    }
    for (uint32_t at = paths->frame_of ? paths->frame_of[*found - 1] : (uint32_t)*found; at;) {
        const struct hpc_frame *frame = &paths->frames->items[at - 1];
        if (!push_name(stacks, name_of(stacks->names, paths->functions, frame->function)))
            return false;
        at = frame->caller;
    }
    return true;
}

static int emit(struct stacks *stacks, enum event_kind kind, uint32_t name, struct error *err)
{
    const struct event event = {.time = stacks->last.time, .name = name, .kind = (uint8_t)kind};
    return spool_event(stacks->writer, &event, err);
}

static int leave_down_to(struct stacks *stacks, size_t depth, struct error *err)
{
    while (stacks->open.count > depth)
        if (emit(stacks, EVENT_LEAVE, stacks->open.items[--stacks->open.count], err) < 0)
            return error_code(err);
    return 0;
}

static int add_sample(struct stacks *stacks, const struct sample *sample, struct error *err)
{
    const bool intervals = stacks->samples->intervals;
    const bool same = stacks->last.time && sample->id == stacks->last.id;
    stacks->last = *sample;
    if (same && !intervals)
        return 0;
    if (!find_stack(stacks, sample))
        return FAIL_MEMORY(err);
    const uint32_t *next = stacks->next.items;
    const size_t depth = stacks->next.count;
    /* Two kernels back to back are two calls, where two samples in one function are one. */
    const size_t shared = MIN(stacks->open.count, depth - (intervals && depth));
    size_t kept = 0;
    while (kept < shared && stacks->open.items[kept] == next[depth - 1 - kept])
        kept++;
    if (leave_down_to(stacks, kept, err) < 0)
        return error_code(err);
    for (size_t i = depth - kept; i--;) {
        if (!ARRAY_PUSH(&stacks->open, next[i]))
            return FAIL_MEMORY(err);
        if (emit(stacks, EVENT_ENTER, next[i], err) < 0)
            return error_code(err);
    }
    return 0;
}

static int add_all(struct stacks *stacks, struct error *err)
{
    struct samples *samples = stacks->samples;
    int result;
    while ((result = samples_next(samples, err)) > 0)
        for (size_t i = 0; i < samples->ready; i++)
            if (add_sample(stacks, &samples->batch.items[i], err) < 0)
                return error_code(err);
    return result < 0 ? result : leave_down_to(stacks, 0, err);
}

int samples_to_calls(struct samples *samples, const struct call_paths *paths,
                     struct call_names *names, struct spool_writer *writer, struct error *err)
{
    struct stacks stacks = {samples, paths, writer, names};
    const int result =
        make_room(names, paths->functions) ? add_all(&stacks, err) : FAIL_MEMORY(err);
    free(stacks.open.items);
    free(stacks.next.items);
    return result;
}
