#include "analysis/gpu/usage.h"

#include "analysis/scope.h"
#include "analysis/trace/cursor.h"

#include <math.h>
#include <stdlib.h>

/* A kernel's start or end. */
struct edge {
    int64_t time;
    uint32_t device;
    uint8_t kind;  /* an enum kernel_kind */
    int8_t change; /* in the number of kernels that run */
};

/* One rank is in memory at a time. */
struct pass {
    struct gpu_usage *usage;
    struct map kernel_at; /* from a name to an index + 1 */
    ARRAY(struct edge) edges;
    ARRAY(int64_t) starts; /* of one stream's open kernels */
    struct map times;      /* from an index into the kernels to the rank's time in it */
};

static enum kernel_kind kind_of(const struct trace *trace, uint32_t name)
{
    const struct name_info info = trace->name_info.items[name];
    if (info.flags & NAME_MOVES_MEMORY)
        return KERNEL_MEMORY;
    return call_communicates(info.call.kind) ? KERNEL_COMMUNICATION : KERNEL_COMPUTE;
}

static bool count_kernel(struct pass *pass, struct kernel_time fresh, int64_t length)
{
    uint64_t *index = map_put(&pass->kernel_at, fresh.name);
    if (!index || (!*index && !ARRAY_PUSH(&pass->usage->kernels, fresh)))
        return false;
    *index = *index ? *index : pass->usage->kernels.count;
    pass->usage->kernels.items[*index - 1].calls++;
    uint64_t *time = map_put(&pass->times, *index - 1);
    if (time)
        *time = (uint64_t)add_saturating((int64_t)*time, length);
    return time != NULL;
}

static bool take_event(struct pass *pass, uint32_t device, const struct event *event)
{
    if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
        return true;
    const enum kernel_kind kind = kind_of(pass->usage->timeline->trace, event->name);
    const bool starts = event->kind == EVENT_ENTER;
    if (!ARRAY_PUSH(&pass->edges,
                    (struct edge){event->time, device, (uint8_t)kind, starts ? 1 : -1}))
        return false;
    if (starts)
        return ARRAY_PUSH(&pass->starts, event->time);
    assert(pass->starts.count);
    return count_kernel(pass, (struct kernel_time){event->name, kind, .least = INT64_MAX},
                        event->time - pass->starts.items[--pass->starts.count]);
}

static int read_stream(struct pass *pass, size_t worker, struct error *err)
{
    const struct timeline *timeline = pass->usage->timeline;
    struct cursor cursor;
    cursor_open(&cursor, timeline, worker);
    int status = 1;
    while (status > 0 && (status = cursor_next(&cursor, err)) > 0)
        for (size_t i = 0; status > 0 && i < cursor.batch.count; i++)
            if (!take_event(pass, timeline->trace->workers[worker].device, &cursor.batch.items[i]))
                status = FAIL_MEMORY(err);
    cursor_close(&cursor);
    return status;
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->time, b->time);
}

/* Of the device whose edges begin at `*at`. Moves that on to the next one's. */
static struct device_time measure_device(const struct pass *pass, uint32_t rank, size_t *at)
{
    const struct edge *edges = pass->edges.items;
    struct device_time result = {rank, edges[*at].device};
    int64_t running[KERNEL_KINDS] = {0};
    for (int64_t since = edges[*at].time;
         *at < pass->edges.count && edges[*at].device == result.device; ++*at) {
        const int64_t length = edges[*at].time - since;
        bool busy = false;
        for (enum kernel_kind kind = 0; kind < KERNEL_KINDS; kind++) {
            result.busy[kind] += running[kind] ? length : 0;
            busy |= running[kind] != 0;
        }
        result.span += length;
        result.idle += busy ? 0 : length;
        result.overlapped += running[KERNEL_COMPUTE] && running[KERNEL_COMMUNICATION] ? length : 0;
        running[edges[*at].kind] += edges[*at].change;
        since = edges[*at].time;
    }
    return result;
}

static bool end_rank(struct pass *pass, uint32_t rank)
{
    struct gpu_usage *usage = pass->usage;
    usage->rank_count += pass->edges.count != 0;
    array_sort(pass->edges.items, pass->edges.count, sizeof(struct edge), compare_edges);
    for (size_t at = 0; at < pass->edges.count;)
        if (!ARRAY_PUSH(&usage->devices, measure_device(pass, rank, &at)))
            return false;
    for (size_t i = 0; i < pass->times.capacity; i++) {
        if (!pass->times.slots[i].used)
            continue;
        struct kernel_time *kernel = &usage->kernels.items[pass->times.slots[i].key];
        const int64_t time = (int64_t)pass->times.slots[i].value;
        if (!kernel->rank_count++ || time > kernel->most) {
            kernel->most = time;
            kernel->busiest_rank = rank;
        }
        kernel->least = MIN(kernel->least, time);
        kernel->total = add_saturating(kernel->total, time);
    }
    pass->edges.count = 0;
    map_clear(&pass->times);
    return true;
}

static int largest_first(const void *left, const void *right)
{
    const struct kernel_time *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->name, b->name);
}

static int read_ranks(struct pass *pass, struct error *err)
{
    const struct timeline *timeline = pass->usage->timeline;
    const struct trace_worker *workers = timeline->trace->workers;
    for (size_t i = 0; i < timeline->worker_count; i++) {
        const struct trace_worker *worker = &workers[timeline->workers[i]];
        if (worker->kind == WORKER_GPU_STREAM && read_stream(pass, timeline->workers[i], err) < 0)
            return error_code(err);
        const bool is_last = i + 1 == timeline->worker_count ||
                             workers[timeline->workers[i + 1]].id.rank != worker->id.rank;
        if (is_last && !end_rank(pass, worker->id.rank))
            return FAIL_MEMORY(err);
    }
    return 0;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct gpu_usage *usage = value;
    usage->timeline = scope_aspect(arg, ASPECT_THREADS, err);
    if (!usage->timeline)
        return error_code(err);
    struct pass pass = {usage};
    const int result = read_ranks(&pass, err);
    map_release(&pass.kernel_at);
    map_release(&pass.times);
    free(pass.edges.items);
    free(pass.starts.items);
    for (size_t i = 0; i < usage->kernels.count; i++)
        if (usage->kernels.items[i].rank_count < usage->rank_count)
            usage->kernels.items[i].least = 0;
    array_sort(usage->kernels.items, usage->kernels.count, sizeof(struct kernel_time),
               largest_first);
    *cost = usage->devices.capacity * sizeof(struct device_time) +
            usage->kernels.capacity * sizeof(struct kernel_time);
    return result;
}

static void release(void *value)
{
    struct gpu_usage *usage = value;
    free(usage->devices.items);
    free(usage->kernels.items);
    memo_put(usage->timeline);
}

const struct gpu_usage *gpu_usage_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct gpu_usage), build, release};
    return scope_memo(scope, &type, err);
}

double device_overlap(const struct device_time *device)
{
    const int64_t communication = device->busy[KERNEL_COMMUNICATION];
    return communication ? (double)device->overlapped / (double)communication : NAN;
}

const char *kernel_kind_name(enum kernel_kind kind)
{
    static const char *const names[KERNEL_KINDS] = {"compute", "communication", "memory"};
    return names[kind];
}
