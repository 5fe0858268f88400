#include "analysis/trace/overview.h"

#include "analysis/trace/cursor.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CELLS = 32 * OVERVIEW_MOST_COLUMNS,
    MANY_RANKS = 32, /* with more, and too many workers for a row each, only first threads show */
    CANDIDATES = 6
};

/* Where one worker's sums are in the scratch file. */
struct sent {
    uint64_t offset;
    size_t count;
};

/*
 * Finds the name with the most time in fixed space, by the Space-Saving algorithm: exact for up to
 * CANDIDATES names, and with more never blind to one that has over 1 / CANDIDATES of the time.
 */
struct heavy_hitters {
    double total;
    double times[CANDIDATES];
    uint32_t names[CANDIDATES];
};

struct pass {
    struct overview *overview;
    int64_t edges[OVERVIEW_MOST_COLUMNS + 1];
    pthread_mutex_t lock; /* guards the overview's `sums` */
};

/* Follows one worker. */
struct worker_scan {
    const struct pass *pass;
    struct heavy_hitters (
        *hitters)[ACTIVITIES]; /* borrowed; by column; NULL if the worker is not drawn */
    size_t column;
    int64_t time;
    ARRAY(uint32_t) stack;
    size_t mpi_depth; /* that of the outermost MPI call, from 1; or 0 */
    uint32_t rank;
    struct traffics traffics;
    struct map traffic_at; /* by receiver: an index + 1 */
};

double overview_seconds(const struct overview *overview)
{
    const struct timeline *timeline = overview->timeline;
    return fmax((double)subtract_saturating(timeline->last_ns, timeline->first_ns), 0) / 1e9;
}

struct worker overview_worker(const struct overview *overview, size_t index)
{
    return overview->timeline->trace->workers[overview->timeline->workers[index]].id;
}

uint32_t overview_rank(const struct overview *overview, size_t index)
{
    return overview_worker(overview, overview->rank_starts[index]).rank;
}

size_t overview_row_of(const struct overview *overview, size_t worker)
{
    const struct worker id = overview->timeline->trace->workers[worker].id;
    size_t row = 0;
    while (row + 1 < overview->row_count &&
           worker_compare(overview_worker(overview, overview->rows[row + 1].first), id) <= 0)
        row++;
    return row;
}

void traffic_add(struct traffic *sum, uint64_t count, int64_t bytes)
{
    sum->count += count;
    sum->bytes = sum->bytes < 0 || bytes < 0 ? UNKNOWN_BYTES : add_saturating(sum->bytes, bytes);
}

static void hitters_add(struct heavy_hitters *hitters, uint32_t name, double time)
{
    hitters->total += time;
    for (size_t i = 0; i < CANDIDATES; i++) {
        if (hitters->names[i] == name) {
            hitters->times[i] += time;
            return;
        }
    }
    size_t least = 0;
    for (size_t i = 1; i < CANDIDATES; i++)
        if (hitters->times[i] < hitters->times[least])
            least = i;
    hitters->names[least] = name;
    hitters->times[least] += time;
}

static uint32_t hitters_top(const struct heavy_hitters *hitters)
{
    size_t most = 0;
    for (size_t i = 1; i < CANDIDATES; i++)
        if (hitters->times[i] > hitters->times[most])
            most = i;
    return hitters->names[most];
}

/* Charges the time up to `until` to what the worker is doing. */
static void advance(struct worker_scan *scan, int64_t until)
{
    const int64_t *edges = scan->pass->edges;
    until = MIN(until, edges[scan->pass->overview->column_count]);
    while (scan->time < until) {
        while (edges[scan->column + 1] <= scan->time)
            scan->column++;
        const int64_t end = MIN(until, edges[scan->column + 1]);
        const size_t depth = scan->mpi_depth ? scan->mpi_depth : scan->stack.count;
        if (depth)
            hitters_add(
                &scan->hitters[scan->column][scan->mpi_depth ? ACTIVITY_MPI : ACTIVITY_WORK],
                scan->stack.items[depth - 1], (double)subtract_saturating(end, scan->time));
        scan->time = end;
    }
}

static bool count_send(struct worker_scan *scan, const struct event *event)
{
    uint64_t *at = map_put(&scan->traffic_at, event->peer);
    if (!at || (!*at && !ARRAY_PUSH(&scan->traffics, (struct traffic){scan->rank, event->peer})))
        return false;
    if (!*at)
        *at = scan->traffics.count;
    traffic_add(&scan->traffics.items[*at - 1], 1, event->bytes);
    return true;
}

/* False if memory is out. */
static bool take_event(struct worker_scan *scan, const struct trace *trace,
                       const struct event *event)
{
    if (event->kind == EVENT_SEND)
        return count_send(scan, event);
    if (!scan->hitters || (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE))
        return true;
    advance(scan, event->time);
    if (event->kind == EVENT_LEAVE) {
        if (scan->mpi_depth == scan->stack.count--)
            scan->mpi_depth = 0;
        return true;
    }
    const struct call_type call = trace_call(trace, event->name);
    if (!scan->mpi_depth &&
        (call.paradigm == PARADIGM_MPI || (trace->recorded && call_communicates(call.kind))))
        scan->mpi_depth = scan->stack.count + 1;
    return ARRAY_PUSH(&scan->stack, event->name);
}

static int keep_sums(struct pass *pass, size_t index, const struct traffics *traffics,
                     struct error *err)
{
    struct overview *overview = pass->overview;
    if (traffics->count == 0)
        return 0;
    pthread_mutex_lock(&pass->lock);
    overview->sent[index] = (struct sent){scratch_size(&overview->sums), traffics->count};
    const int result = scratch_add(&overview->sums, traffics->items,
                                   traffics->count * sizeof *traffics->items, err);
    pthread_mutex_unlock(&pass->lock);
    return result;
}

static int scan_worker(struct pass *pass, size_t index, struct heavy_hitters (*hitters)[ACTIVITIES],
                       struct error *err)
{
    const struct timeline *timeline = pass->overview->timeline;
    struct worker_scan scan = {pass, hitters, .time = pass->edges[0],
                               .rank = overview_worker(pass->overview, index).rank};
    struct cursor cursor;
    cursor_open(&cursor, timeline, timeline->workers[index]);
    int result = 0;
    while (result == 0 && (result = cursor_next(&cursor, err)) > 0) {
        result = pool_check(timeline->scope.env->cpus, err);
        for (size_t i = 0; result == 0 && i < cursor.batch.count; i++)
            if (!take_event(&scan, timeline->trace, &cursor.batch.items[i]))
                result = FAIL_MEMORY(err);
    }
    cursor_close(&cursor);
    if (result == 0)
        result = keep_sums(pass, index, &scan.traffics, err);
    free(scan.stack.items);
    free(scan.traffics.items);
    map_release(&scan.traffic_at);
    return result;
}

static bool starts_rank(const struct overview *overview, size_t index)
{
    return index == 0 ||
           overview_worker(overview, index).rank != overview_worker(overview, index - 1).rank;
}

/* One job has a row to itself and takes its workers in order, so no sum depends on threads. */
static int fill_row(void *arg, size_t index, struct error *err)
{
    struct pass *pass = arg;
    struct overview *overview = pass->overview;
    struct overview_row *row = &overview->rows[index];
    struct heavy_hitters(*hitters)[ACTIVITIES] = array_new(overview->column_count, sizeof *hitters);
    if (!hitters)
        return FAIL_MEMORY(err);
    int result = 0;
    for (size_t i = row->first; result == 0 && i < row->end; i++) {
        const bool drawn = !overview->first_threads_only || starts_rank(overview, i);
        const size_t worker = overview->timeline->workers[i];
        row->drawn += drawn;
        if (drawn || overview->timeline->calls->workers[worker].totals.messages)
            result = scan_worker(pass, i, drawn ? hitters : NULL, err);
    }
    for (size_t column = 0; column < overview->column_count; column++) {
        struct overview_cell *cell = &overview->cells[index * overview->column_count + column];
        const int64_t width = subtract_saturating(pass->edges[column + 1], pass->edges[column]);
        const double whole = fmax((double)width * (double)row->drawn, 1);
        for (size_t i = 0; i < ACTIVITIES; i++) {
            cell->shares[i] = (float)(hitters[column][i].total / whole);
            cell->names[i] = hitters_top(&hitters[column][i]);
        }
    }
    free(hitters);
    return result;
}

static void plan_rows(struct overview *overview)
{
    const size_t workers = overview->timeline->worker_count;
    for (size_t i = 0; i < workers; i++)
        if (starts_rank(overview, i))
            overview->rank_starts[overview->rank_count++] = i;
    overview->rank_starts[overview->rank_count] = workers;
    const bool by_rank = workers > OVERVIEW_MOST_ROWS && overview->rank_count > MANY_RANKS;
    overview->first_threads_only = by_rank && workers > overview->rank_count;

    const size_t units = by_rank ? overview->rank_count : workers;
    const size_t each = (units + OVERVIEW_MOST_ROWS - 1) / OVERVIEW_MOST_ROWS;
    for (size_t first = 0; first < units; first += each) {
        const size_t end = MIN(first + each, units);
        overview->rows[overview->row_count++] =
            by_rank
                ? (struct overview_row){overview->rank_starts[first], overview->rank_starts[end]}
                : (struct overview_row){first, end};
    }
}

static void plan_columns(struct overview *overview, int64_t *edges)
{
    const int64_t first = overview->timeline->first_ns;
    const int64_t length = MAX(subtract_saturating(overview->timeline->last_ns, first), 0);
    int64_t columns = OVERVIEW_MOST_COLUMNS;
    while (columns > 1 && ((size_t)columns * overview->row_count > MOST_CELLS || columns > length))
        columns /= 2;
    overview->column_count = (size_t)columns;
    for (int64_t i = 0; i <= columns; i++)
        edges[i] = first + length / columns * i + length % columns * i / columns;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct overview *overview = value;
    const struct calls_scope *request = arg;
    overview->timeline = timeline_get(request->scope, request->calls->trace, err);
    if (!overview->timeline)
        return error_code(err);
    const size_t workers = overview->timeline->worker_count;
    overview->rank_starts = array_new(workers + 1, sizeof *overview->rank_starts);
    overview->sent = array_new(workers, sizeof *overview->sent);
    overview->rows = array_new(OVERVIEW_MOST_ROWS, sizeof *overview->rows);
    if (!overview->rank_starts || !overview->sent || !overview->rows)
        return FAIL_MEMORY(err);

    struct pass pass = {overview, .lock = PTHREAD_MUTEX_INITIALIZER};
    plan_rows(overview);
    plan_columns(overview, pass.edges);
    const size_t cells = overview->row_count * overview->column_count;
    overview->cells = array_new(cells, sizeof *overview->cells);
    if (!overview->cells)
        return FAIL_MEMORY(err);
    const int result =
        pool_for(request->scope->env->cpus, overview->row_count, fill_row, &pass, err);
    *cost = cells * sizeof *overview->cells + workers * (sizeof(size_t) + sizeof(struct sent)) +
            scratch_cost(&overview->sums);
    return result;
}

static void release(void *value)
{
    struct overview *overview = value;
    scratch_release(&overview->sums);
    free(overview->sent);
    free(overview->rank_starts);
    free(overview->cells);
    free(overview->rows);
    memo_put(overview->timeline);
}

const struct overview *overview_get(const struct scope *scope, const struct trace *trace,
                                    struct error *err)
{
    static const struct memo_type type = {sizeof(struct overview), build, release};
    return calls_memo(scope, trace, &type, err);
}

static int compare_receivers(const void *a, const void *b)
{
    return COMPARE(((const struct traffic *)a)->receiver, ((const struct traffic *)b)->receiver);
}

/* Sorts, and joins what several threads sent to one rank. */
static void join_traffics(struct traffics *traffics)
{
    struct traffic *items = traffics->items;
    array_sort(items, traffics->count, sizeof *items, compare_receivers);
    size_t kept = 0;
    for (size_t i = 0; i < traffics->count; i++) {
        if (kept && items[kept - 1].receiver == items[i].receiver)
            traffic_add(&items[kept - 1], items[i].count, items[i].bytes);
        else
            items[kept++] = items[i];
    }
    traffics->count = kept;
}

int overview_traffic(const struct overview *overview, size_t index, struct traffics *out,
                     struct error *err)
{
    out->count = 0;
    for (size_t i = overview->rank_starts[index]; i < overview->rank_starts[index + 1]; i++) {
        const struct sent *sent = &overview->sent[i];
        if (sent->count == 0)
            continue;
        if (!ARRAY_RESERVE(out, sent->count))
            return FAIL_MEMORY(err);
        const int result = scratch_read(&overview->sums, &out->items[out->count],
                                        sent->count * sizeof *out->items, sent->offset, err);
        if (result < 0)
            return result;
        out->count += sent->count;
    }
    join_traffics(out);
    return 0;
}

int overview_visit(const struct overview *overview,
                   bool (*visit)(void *arg, const struct traffic *traffic), void *arg,
                   struct error *err)
{
    struct traffics traffics = {0};
    int result = 0;
    for (size_t rank = 0; result == 0 && rank < overview->rank_count; rank++) {
        result = overview_traffic(overview, rank, &traffics, err);
        for (size_t i = 0; result == 0 && i < traffics.count; i++)
            if (!visit(arg, &traffics.items[i]))
                result = FAIL_MEMORY(err);
    }
    free(traffics.items);
    return result;
}
