#include "formats/hpctoolkit/nesting.h"

#include "merge/event_spool.h"

#include <inttypes.h>
#include <stdlib.h>

struct nesting {
    struct samples *samples;
    const struct call_paths *paths;
    struct spool_writer *writer;
    ARRAY(uint32_t) open; /* names, outermost first */
    ARRAY(uint32_t) next; /* names, innermost first */
    struct sample last;
    bool any_unknown;
};

static bool find_stack(struct nesting *nesting, const struct sample *sample)
{
    const struct call_paths *paths = nesting->paths;
    const uint64_t *found = map_find(paths->ids, sample->id);
    nesting->next.count = 0;
    if (!found) {
        if (paths->complete && !nesting->any_unknown)
            problems_add(nesting->samples->problems, SEVERITY_ERROR, nesting->samples->input->path,
                         AT_BYTE(sample->offset),
                         "has samples on call paths that its profile lacks; the first is %" PRIu32,
                         sample->id);
        nesting->any_unknown = true;
        return ARRAY_PUSH(&nesting->next, paths->unknown);
    }
    for (uint32_t at = paths->frame_of ? paths->frame_of[*found - 1] : (uint32_t)*found; at;) {
        const struct hpc_frame *frame = &paths->frames->items[at - 1];
        const uint32_t name = paths->names[frame->function];
        if (name != NO_CALL && !ARRAY_PUSH(&nesting->next, name))
            return false;
        at = frame->caller;
    }
    return true;
}

static int emit(struct nesting *nesting, enum event_kind kind, uint32_t name, struct error *err)
{
    const struct event event = {.time = nesting->last.time, .name = name, .kind = (uint8_t)kind};
    return spool_event(nesting->writer, &event, err);
}

static int leave_down_to(struct nesting *nesting, size_t depth, struct error *err)
{
    while (nesting->open.count > depth)
        if (emit(nesting, EVENT_LEAVE, nesting->open.items[--nesting->open.count], err) < 0)
            return error_code(err);
    return 0;
}

static int add_sample(struct nesting *nesting, const struct sample *sample, struct error *err)
{
    const bool intervals = nesting->samples->intervals;
    const bool same = nesting->last.time && sample->id == nesting->last.id;
    nesting->last = *sample;
    if (same && !intervals)
        return 0;
    if (!find_stack(nesting, sample))
        return FAIL_MEMORY(err);
    const uint32_t *next = nesting->next.items;
    const size_t depth = nesting->next.count;
    /* Two kernels back to back are two calls, where two samples in one function are one. */
    const size_t shared = MIN(nesting->open.count, depth - (intervals && depth));
    size_t kept = 0;
    while (kept < shared && nesting->open.items[kept] == next[depth - 1 - kept])
        kept++;
    if (leave_down_to(nesting, kept, err) < 0)
        return error_code(err);
    for (size_t i = depth - kept; i--;) {
        if (!ARRAY_PUSH(&nesting->open, next[i]))
            return FAIL_MEMORY(err);
        if (emit(nesting, EVENT_ENTER, next[i], err) < 0)
            return error_code(err);
    }
    return 0;
}

static int add_all(struct nesting *nesting, struct error *err)
{
    struct samples *samples = nesting->samples;
    int result;
    while ((result = samples_next(samples, err)) > 0)
        for (size_t i = 0; i < samples->ready; i++)
            if (add_sample(nesting, &samples->batch.items[i], err) < 0)
                return error_code(err);
    return result < 0 ? result : leave_down_to(nesting, 0, err);
}

int nest_samples(struct samples *samples, const struct call_paths *paths,
                 struct spool_writer *writer, struct error *err)
{
    struct nesting nesting = {samples, paths, writer};
    const int result = add_all(&nesting, err);
    free(nesting.open.items);
    free(nesting.next.items);
    return result;
}
