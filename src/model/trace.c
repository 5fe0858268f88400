#include "model/trace.h"

#include "base/hash.h"
#include "base/memo.h"

#include <stdlib.h>

uint32_t trace_name(struct trace *trace, struct str name, unsigned flags)
{
    const uint32_t id =
        ARRAY_RESERVE(&trace->name_info, 1) ? strtab_add(&trace->names, name) : STRTAB_NONE;
    if (id == STRTAB_NONE)
        return id;
    if (id == trace->name_info.count)
        trace->name_info.items[trace->name_info.count++] = (struct name_info){0};
    trace->name_info.items[id].flags |= (uint8_t)flags;
    return id;
}

_Static_assert(sizeof(struct name_info) == 3, "no padding");

uint32_t trace_call_name(struct trace *trace, struct str name, struct call_type call)
{
    const uint32_t id = trace_name(trace, name, call_is_throttled(name) ? NAME_THROTTLED : 0);
    if (id != STRTAB_NONE && trace_call(trace, id).paradigm == PARADIGM_NONE)
        trace->name_info.items[id].call = call;
    return id;
}

const struct trace *trace_aspect(const struct scope *scope, const struct trace *trace,
                                 enum trace_aspect aspect, struct error *err)
{
    return trace->ops->aspect && aspect != trace->aspect ? trace->ops->aspect(scope, aspect, err)
                                                         : memo_hold(trace);
}

const struct step *trace_steps_of(const struct trace *trace, uint32_t rank, size_t *count)
{
    size_t first, end;
    BISECT(first, trace->steps.count, trace->steps.items[first].rank < rank);
    BISECT(end, trace->steps.count, trace->steps.items[end].rank <= rank);
    *count = end - first;
    return *count ? &trace->steps.items[first] : NULL;
}

const struct step *trace_step_at(const struct trace *trace, size_t worker, int64_t ticks)
{
    size_t count, at;
    const struct step *steps = trace_steps_of(trace, trace->workers[worker].id.rank, &count);
    BISECT(at, count, steps[at].start <= ticks);
    return at ? &steps[at - 1] : steps;
}

size_t trace_seal(struct trace *trace)
{
    uint64_t hash = hash_bytes((uint64_t)trace->tick, trace->name_info.items,
                               trace->name_info.count * sizeof(struct name_info));
    for (uint32_t i = 0; i < strtab_count(&trace->names); i++)
        hash =
            hash_bytes(hash, strtab_get(&trace->names, i).data, strtab_get(&trace->names, i).size);
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct trace_worker *worker = &trace->workers[i];
        hash =
            hash_u64(hash_bytes(hash, &worker->id, sizeof worker->id), stream_hash(worker->stream));
        if (worker->stream->span_count && trace->ops->context_hash) {
            const struct span last = stream_span(worker->stream, worker->stream->span_count - 1);
            hash = hash_u64(hash, trace->ops->context_hash(trace, i, &last));
        }
    }
    trace->identity = trace->aspect ? hash_u64(hash, trace->aspect) : hash;
    return strtab_cost(&trace->names) + trace->name_info.capacity * sizeof(struct name_info) +
           trace->worker_count * sizeof *trace->workers +
           trace->steps.capacity * sizeof(struct step) + problems_cost(&trace->problems);
}

uint64_t trace_context_hash(const struct trace *trace, size_t worker, const struct span *span)
{
    return trace->ops->context_hash ? trace->ops->context_hash(trace, worker, span)
                                    : trace->identity;
}

void trace_release(struct trace *trace)
{
    free(trace->workers);
    strtab_release(&trace->names);
    free(trace->name_info.items);
    free(trace->communicators.items);
    free(trace->members.items);
    free(trace->steps.items);
    free(trace->caveats.items);
    problems_release(&trace->problems);
}
