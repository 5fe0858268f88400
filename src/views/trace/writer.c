#include "views/trace/writer.h"

enum {
    THREADS_PER_RANK = 1000,
    RANKS_NUMBERED = 500000
};

uint32_t viewer_pid(const struct trace *trace, size_t worker)
{
    return trace->workers[worker].id.rank % INT32_MAX + 1;
}

uint32_t viewer_tid(const struct trace *trace, size_t worker)
{
    /* Above all pids, and as a rule the same when other workers appear. */
    const struct worker id = trace->workers[worker].id;
    const uint32_t thread = id.thread == NO_THREAD ? 0 : id.thread;
    if (id.rank < RANKS_NUMBERED && thread < THREADS_PER_RANK && id.twin == 0)
        return 1000000 + id.rank * THREADS_PER_RANK + thread;
    return (uint32_t)(1000000000 + worker);
}

void viewer_thread_name(struct buf *out, const struct trace *trace, size_t worker)
{
    const struct trace_worker *own = &trace->workers[worker];
    buf_text(out, worker_name(own->id).text);
    if (own->label && own->label[0])
        buf_printf(out, " %s", own->label);
}
