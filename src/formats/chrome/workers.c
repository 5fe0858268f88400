#include "formats/chrome/workers.h"

/* Numbers first, in their order, and then texts such as "Spans". */
static int compare_ids(const char *a, const char *b)
{
    if (is_digit(a[0]) != is_digit(b[0]))
        return is_digit(a[0]) ? -1 : 1;
    const int order = compare_naturally(a, b);
    return order ? order : strcmp(a, b);
}

/* 0 for the lanes of one track, in whichever file. An absent sort index is the largest. */
static int compare_places(const struct chrome_worker *a, const struct chrome_worker *b)
{
    const struct track *left = a->track, *right = b->track;
    const bool left_text = !is_digit(left->pid[0]), right_text = !is_digit(right->pid[0]);
    if (left_text != right_text)
        return COMPARE(left_text, right_text);
    if (a->process->sort_index != b->process->sort_index)
        return COMPARE(a->process->sort_index, b->process->sort_index);
    const int by_process = compare_ids(left->pid, right->pid);
    if (by_process || left->kind != right->kind)
        return by_process ? by_process : COMPARE(left->kind, right->kind);
    const bool left_main = strcmp(left->pid, left->tid) == 0;
    const bool right_main = strcmp(right->pid, right->tid) == 0;
    if (left_main != right_main)
        return COMPARE(right_main, left_main);
    if (left->sort_index != right->sort_index)
        return COMPARE(left->sort_index, right->sort_index);
    return compare_ids(left->tid, right->tid);
}

static int compare_workers(const void *left, const void *right)
{
    const struct chrome_worker *a = left, *b = right;
    if (a->id.rank != b->id.rank)
        return COMPARE(a->id.rank, b->id.rank);
    const int order = compare_places(a, b);
    return order ? order : COMPARE(a->stream, b->stream);
}

void workers_number(struct chrome_worker *workers, size_t count)
{
    array_sort(workers, count, sizeof *workers, compare_workers);
    for (size_t i = 1; i < count; i++) {
        const struct worker before = workers[i - 1].id;
        if (workers[i].id.rank != before.rank)
            continue;
        const bool twin = compare_places(&workers[i - 1], &workers[i]) == 0;
        workers[i].id.thread = before.thread + !twin;
        workers[i].id.twin = twin ? before.twin + 1 : 0;
    }
}

enum worker_kind chrome_worker_kind(const struct chrome_worker *worker)
{
    if (worker->track->kind != TRACK_THREAD)
        return worker->track->kind == TRACK_COUNTERS ? WORKER_COUNTERS : WORKER_ASYNC;
    /* PyTorch's profiler gives each device a process with a label like "GPU 0". */
    return worker->track->has_kernels || str_starts(str_of(worker->process->labels), "GPU ")
               ? WORKER_GPU_STREAM
               : WORKER_THREAD;
}

uint32_t chrome_worker_device(const struct chrome_worker *worker)
{
    struct str label = str_of(worker->process->labels);
    uint64_t number;
    const bool known =
        chrome_worker_kind(worker) == WORKER_GPU_STREAM &&
        str_to_u64(str_take(&label, "GPU ") ? label : str_of(worker->process->pid), &number);
    return known && number <= UINT32_MAX ? (uint32_t)number : 0;
}

bool chrome_worker_is_main(const struct chrome_worker *worker)
{
    return chrome_worker_kind(worker) == WORKER_THREAD &&
           strcmp(worker->track->pid, worker->track->tid) == 0;
}

static void add_id(struct buf *out, const char *what, const char *id)
{
    if (is_digit(id[id[0] == '-']))
        buf_printf(out, "%s %s", what, id);
    else if (id[0])
        buf_text(out, id);
    else
        buf_printf(out, "no %s", what);
}

static void add_track_name(struct buf *out, const struct track *track)
{
    if (track->name[0])
        buf_text(out, track->name);
    else if (track->kind == TRACK_ASYNCHRONOUS)
        buf_printf(out, "async%s%s", track->tid[0] ? " " : "", track->tid);
    else if (track->kind == TRACK_COUNTERS)
        buf_text(out, "counters");
    else
        add_id(out, "tid", track->tid);
}

const char *worker_label(const struct chrome_worker *worker, struct arena *arena)
{
    const struct track *process = worker->process;
    struct buf label = {0};
    add_track_name(&label, worker->track);
    buf_text(&label, " (");
    if (process->name[0])
        buf_text(&label, process->name);
    else
        add_id(&label, "pid", process->pid);
    if (process->labels[0])
        buf_printf(&label, ", %s", process->labels);
    buf_char(&label, ')');
    if (worker->lane)
        buf_printf(&label, " lane %u", worker->lane + 1);
    const char *copy = label.failed ? NULL : arena_copy(arena, buf_str(&label));
    buf_release(&label);
    return copy;
}

const struct column track_columns[] = {
    {"pid"}, {"tid"}, {"process"}, {"labels"}, {"track"}, {"lane", COLUMN_U64}, {0}};

void track_cells(const struct chrome_worker *worker, struct table *out)
{
    const struct track *track = worker->track;
    table_text(out, track->pid);
    table_text(out, track->kind == TRACK_THREAD ? track->tid : NULL);
    table_text(out, worker->process->name);
    table_text(out, worker->process->labels);
    add_track_name(table_draft(out), track);
    table_add_draft(out);
    table_u64(out, worker->lane + 1);
}
