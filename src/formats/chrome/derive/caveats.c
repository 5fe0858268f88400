#include "formats/chrome/derive/caveats.h"

/* Unmatched operations that take less than this part of the time could not hide a culprit. */
#define LEAST_DOUBT 0.05

struct totals {
    size_t operations, on_device, guessed, unmatched;
    double time, unmatched_time;
};

static struct totals add_up(const struct job *job)
{
    struct totals totals = {0};
    for (size_t r = 0; r < job->ranks.count; r++) {
        const struct operation *operations = job->ranks.items[r].operations.items;
        const size_t count = job->ranks.items[r].operations.count;
        for (size_t i = 0; i < count; i++) {
            const struct operation *one = &operations[i];
            totals.on_device += one->on_device;
            totals.guessed += one->matched && one->guessed;
            totals.unmatched += !one->matched;
            totals.unmatched_time += one->matched ? 0 : (double)(one->end - one->start);
        }
        totals.operations += count;
        totals.time += count ? (double)(operations[count - 1].end - operations[0].start) : 0;
    }
    return totals;
}

struct writing {
    struct trace *trace;
    struct arena *arena;
    bool of_work, failed;
};

PRINTF_LIKE(3, 4)
static void add(struct writing *writing, enum basis basis, const char *format, ...)
{
    struct buf words = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&words, format, args);
    va_end(args);
    const char *text = words.failed ? NULL : arena_copy(writing->arena, buf_str(&words));
    writing->failed |= !text || !ARRAY_PUSH(&writing->trace->caveats,
                                            (struct trace_caveat){basis, writing->of_work, text});
    buf_release(&words);
}

static bool uses(const struct trace *trace, enum paradigm paradigm)
{
    for (uint32_t name = 0; name < trace->name_info.count; name++)
        if (trace_call(trace, name).paradigm == paradigm)
            return true;
    return false;
}

bool caveats_add(struct trace *trace, const struct job *job, struct arena *arena)
{
    struct writing writing = {trace, arena};
    const struct totals totals = add_up(job);
    const size_t ranks = job->ranks.count;
    if (ranks < trace->world_size)
        add(&writing, BASIS_UNKNOWN,
            "Only %zu of the job's %u ranks %s a trace, and the others may be the late ones. Next "
            "time export a trace on every rank.",
            ranks, trace->world_size, ranks == 1 ? "has" : "have");
    else if (ranks == 1 && !job->recorded->files[0].facts.world_size &&
             (uses(trace, PARADIGM_NCCL) || uses(trace, PARADIGM_GLOO)))
        add(&writing, BASIS_UNKNOWN,
            "There are collectives, but only one rank has a trace. Next time export a trace on "
            "every rank.");
    if (ranks > 1 && totals.unmatched)
        add(&writing,
            totals.unmatched_time > LEAST_DOUBT * totals.time ? BASIS_UNKNOWN : BASIS_ASSUMED,
            "Some collectives, sends or receives (%zu of %zu) have no counterpart on the other "
            "ranks, so nobody is charged for the time in them. Next time profile the same steps "
            "on every rank, call prof.step() in each, and use a PyTorch that records process "
            "groups.",
            totals.unmatched, totals.operations);
    if (ranks > 1 && totals.guessed)
        add(&writing, BASIS_ASSUMED,
            "The trace does not name the group or the peer of some operations (%zu of %zu). They "
            "are inferred from the threads and times at which they ran.",
            totals.guessed, totals.operations);
    writing.of_work = true;
    if (ranks > 1 && !totals.operations && !uses(trace, PARADIGM_MPI))
        add(&writing, BASIS_UNKNOWN,
            "No collective of gloo or NCCL is recorded, so waiting cannot be told from work. Next "
            "time use PyTorch's profiler, and on GPUs give it ProfilerActivity.CUDA too.");
    if (totals.on_device)
        add(&writing, BASIS_ASSUMED,
            "A rank is taken to wait while only NCCL's kernels run on its GPU. While none runs, "
            "its time is that of its main thread.");
    if (totals.on_device < totals.operations)
        add(&writing, BASIS_ASSUMED,
            "A rank is taken to wait where its main thread records nothing until one of gloo's "
            "operations ends.");
    return !writing.failed;
}
