#include "model/trace.h"

#include "base/hash.h"

#include <stdlib.h>

uint32_t trace_name(struct trace *trace, struct str name, unsigned flags)
{
    const uint32_t id =
        ARRAY_RESERVE(&trace->name_flags, 1) ? strtab_add(&trace->names, name) : STRTAB_NONE;
    if (id == STRTAB_NONE)
        return id;
    if (id == trace->name_flags.count)
        trace->name_flags.items[trace->name_flags.count++] = 0;
    trace->name_flags.items[id] |= (uint8_t)flags;
    return id;
}

unsigned call_flags(struct str name)
{
    static const char *const all_to_all[] = {"Barrier",    "Allreduce",     "Allgather",
                                             "Allgatherv", "Alltoall",      "Alltoallv",
                                             "Alltoallw",  "Reduce_scatter"};
    if (!str_take(&name, "MPI_"))
        return 0;
    const struct str function = str_trim_end(str_take_until(&name, '('));
    for (size_t i = 0; i < COUNT_OF(all_to_all); i++)
        if (str_is(function, all_to_all[i]))
            return NAME_MPI | NAME_ALL_TO_ALL;
    return NAME_MPI;
}

size_t trace_seal(struct trace *trace)
{
    uint64_t hash =
        hash_bytes((uint64_t)trace->tick, trace->name_flags.items, trace->name_flags.count);
    for (uint32_t i = 0; i < strtab_count(&trace->names); i++)
        hash =
            hash_bytes(hash, strtab_get(&trace->names, i).data, strtab_get(&trace->names, i).size);
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct trace_worker *worker = &trace->workers[i];
        hash =
            hash_u64(hash_bytes(hash, &worker->id, sizeof worker->id), stream_hash(worker->stream));
        if (worker->stream->span_count && trace->ops->borrowed)
            hash = hash_u64(
                hash, trace->ops->borrowed(trace, i,
                                           &worker->stream->spans[worker->stream->span_count - 1]));
    }
    trace->identity = hash;
    return strtab_cost(&trace->names) + trace->name_flags.capacity +
           trace->worker_count * sizeof *trace->workers + problems_cost(&trace->problems);
}

uint64_t trace_borrowed(const struct trace *trace, size_t worker, const struct span *span)
{
    return trace->ops->borrowed ? trace->ops->borrowed(trace, worker, span) : trace->identity;
}

void trace_release(struct trace *trace)
{
    free(trace->workers);
    strtab_release(&trace->names);
    free(trace->name_flags.items);
    free(trace->communicators.items);
    free(trace->members.items);
    problems_release(&trace->problems);
}
