#include "formats/logs/log.h"

#include "base/table.h"
#include "formats/logs/find.h"
#include "formats/logs/heads.h"
#include "formats/logs/torchrun.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int gather_workers(struct log *log, const struct run *run, struct error *err)
{
    if (!ARRAY_RESERVE(&log->workers, run->input_count))
        return FAIL_MEMORY(err);
    struct log_worker *last = NULL;
    for (const struct run_input *input = run->inputs; input < run->inputs + run->input_count;
         input++) {
        const enum log_role kind = role_kind(input->role);
        if (last && kind == ROLE_SIBLING) {
            last->sibling = input;
        } else if (last && kind == ROLE_FAILURE) {
            last->failure = input;
        } else {
            last = &log->workers.items[log->workers.count++];
            *last = (struct log_worker){.worker = {role_number(input->role), NO_THREAD},
                                        .basis = kind == ROLE_RANK ? RANK_FROM_NAME : RANK_ASSIGNED,
                                        .input = input};
        }
    }
    return 0;
}

/* The first full date in any log, or 0; and whether any stamp lacks its year. */
static int64_t first_date(const struct log *log, bool *undated)
{
    int64_t date = 0;
    *undated = false;
    for (size_t i = 0; i < log->workers.count; i++) {
        const uint64_t *facts = log->streams.of_input[i]->scan.own;
        *undated |= facts[FACT_UNDATED] > 0;
        date = date ? date : (int64_t)facts[FACT_FIRST_DATED];
    }
    return date;
}

static int index_inputs(struct log *log, const struct scope *scope,
                        const struct run_input *const *inputs, struct error *err)
{
    const size_t count = log->workers.count;
    struct habits habits;
    if (heads_survey(&habits, scope->env, inputs, count, err) < 0)
        return error_code(err);
    log->calendar = habits.calendar;
    log->counting_labels = habits.counting_labels;
    if (log_streams_build(&log->streams, scope, "logs", &log->calendar, inputs, count,
                          &log->problems, err) < 0)
        return error_code(err);
    bool undated;
    const int64_t date = first_date(log, &undated);
    if (habits.dated || !undated)
        return 0;
    if (!date) {
        problems_add(
            &log->problems, SEVERITY_NOTE, "", NOWHERE,
            "no stamp has a full date; the rest is taken from the files' modification times");
        return 0;
    }
    if (date > log->calendar.anchor - HALF_YEAR / 2 && date - HALF_YEAR / 2 < log->calendar.anchor)
        return 0;
    /* A line further on tells the year, and the guess was wrong: these are copies of old logs. */
    log->calendar.anchor = date;
    log_streams_release(&log->streams);
    problems_release(&log->problems);
    return log_streams_build(&log->streams, scope, "logs-redated", &log->calendar, inputs, count,
                             &log->problems, err);
}

static int attach_streams(struct log *log, const struct scope *scope, struct error *err)
{
    const struct run_input **inputs = array_new(log->workers.count, sizeof *inputs);
    if (!inputs)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < log->workers.count; i++)
        inputs[i] = log->workers.items[i].input;
    const int result = index_inputs(log, scope, inputs, err);
    free(inputs);
    if (result < 0)
        return result;

    log->start = INT64_MAX;
    for (size_t i = 0; i < log->workers.count; i++)
        log->start = MIN(log->start, log->streams.of_input[i]->scan.earliest);
    if (log->start == INT64_MAX)
        log->start = 0;
    for (size_t i = 0; i < log->workers.count; i++) {
        struct stream *stream = log->streams.of_input[i];
        log->workers.items[i].stream = stream;
        const int64_t first =
            stream->scan.key == NO_TIME ? log->start : (int64_t)stream->scan.own[FACT_FIRST_TIME];
        for (size_t s = 0; s < stream->span_count && stream->spans[s].first_key == NO_TIME; s++) {
            stream->spans[s].first_key = first;
            stream->spans[s].last_key = MAX(stream->spans[s].last_key, first);
        }
    }
    return 0;
}

static int compare_workers(const void *left, const void *right)
{
    const struct log_worker *a = left, *b = right;
    const int order = COMPARE(a->worker.rank, b->worker.rank);
    return order ? order : compare_naturally(a->input->name, b->input->name);
}

static void name_workers(struct log *log)
{
    struct log_worker *workers = log->workers.items;
    array_sort(workers, log->workers.count, sizeof *workers, compare_workers);
    for (size_t i = 0; i < log->workers.count; i++) {
        struct log_worker *worker = &workers[i];
        if (i && worker->worker.rank == worker[-1].worker.rank)
            worker->worker.twin = worker[-1].worker.twin + 1;
        worker->label_size =
            (size_t)snprintf(worker->label, sizeof worker->label, "[%u] ", worker->worker.rank);
    }
}

/* Ranks count from 0, and fill their last node. */
static int find_missing(struct log *log, uint32_t per_node, struct error *err)
{
    const struct log_worker *workers = log->workers.items;
    if (!log->workers.count || workers[0].worker.rank >= LOWEST_ID)
        return 0;
    uint32_t next = 0;
    for (size_t i = 0; i <= log->workers.count; i++) {
        const uint32_t rank =
            i < log->workers.count ? workers[i].worker.rank : roundup(next, per_node);
        if (rank > next && !ranges_add(&log->missing, next, rank - 1))
            return FAIL_MEMORY(err);
        next = rank + 1;
    }
    return 0;
}

static void report_file(struct problems *problems, const struct log_worker *worker)
{
    const struct stream *stream = worker->stream;
    const uint64_t *facts = stream->scan.own;
    const char *path = worker->input->file.path;
    if (stream->error)
        problems_add(problems, SEVERITY_ERROR, path, NOWHERE, "%s", input_trouble(stream->error));
    if (worker->worker.twin)
        problems_add(problems, SEVERITY_NOTE, path, NOWHERE, "has the same rank, %u, as %s",
                     worker->worker.rank, worker[-1].input->file.path);
    if (facts[FACT_LINES] && !is_timed(worker))
        problems_add(problems, SEVERITY_NOTE, path, NOWHERE,
                     "has no timestamps, so it is kept in one piece, at the run's start");
    if (facts[FACT_STEPS_BACK])
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(facts[FACT_FIRST_STEP_BACK]),
                     "time steps back; lines that are older than one before them (%" PRIu64
                     " in all) keep their place",
                     facts[FACT_STEPS_BACK]);
    if (facts[FACT_FIRST_BROKEN])
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(facts[FACT_FIRST_BROKEN]),
                     "is longer than the limit of %zu MiB, and is shown as several lines",
                     LONGEST_LOG_LINE >> 20);
    if (stream->span_count && stream->spans[stream->span_count - 1].state & SPAN_UNENDED)
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(facts[FACT_LINES]),
                     "has no line end, and may still be being written");
}

static void report_ranks(struct problems *problems, const struct ranges *ranks, const char *what)
{
    struct buf text = {0};
    ranges_format(ranks, &text);
    if (ranks->count)
        problems_add(problems, SEVERITY_NOTE, "", NOWHERE, "%s: %s", what, buf_cstr(&text));
    problems->failed |= text.failed;
    buf_release(&text);
}

static int report(struct log *log, struct env *env, struct error *err)
{
    struct ranges assigned = {0};
    int result = 0;
    for (size_t i = 0; i < log->workers.count && result == 0; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        report_file(&log->problems, worker);
        if (worker->basis == RANK_ASSIGNED)
            log->problems.failed |=
                !ranges_add(&assigned, worker->worker.rank, worker->worker.rank);
        struct failure failure = {0};
        if (worker->failure)
            result =
                failure_read(&failure, &env->files, &worker->failure->file, &log->problems, err);
        buf_release(&failure.text);
    }
    report_ranks(&log->problems, &log->missing, "ranks without a file");
    report_ranks(&log->problems, &assigned,
                 "ranks that no log names, and that are assigned in the order of the files' names");
    ranges_release(&assigned);
    return result < 0 ? result : problems_check(&log->problems, err);
}

static int build_log(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct log *log = value;
    const struct scope *scope = arg;
    const bool by_node =
        scope->run->input_count && role_kind(scope->run->inputs[0].role) == ROLE_LOCAL;
    uint32_t per_node = 1;
    if (gather_workers(log, scope->run, err) < 0 || attach_streams(log, scope, err) < 0 ||
        (by_node && torchrun_number(log, scope->env, &per_node, err) < 0))
        return error_code(err);
    name_workers(log);
    if (find_missing(log, per_node, err) < 0 || report(log, scope->env, err) < 0)
        return error_code(err);
    env_report(scope->env, &log->problems);
    *cost = log->workers.capacity * sizeof *log->workers.items + problems_cost(&log->problems) +
            streams_cost(&log->streams.plain) + streams_cost(&log->streams.decoded);
    return 0;
}

static void release_log(void *value)
{
    struct log *log = value;
    free(log->workers.items);
    log_streams_release(&log->streams);
    ranges_release(&log->missing);
    problems_release(&log->problems);
}

const struct log *log_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct log), build_log, release_log};
    return run_memo(scope, &type, err);
}

int log_workers_table(const struct scope *scope, struct buf *out, struct error *err)
{
    static const char *const bases[] = {[RANK_FROM_NAME] = "name",
                                        [RANK_FROM_LINES] = "lines",
                                        [RANK_FROM_NODE] = "node",
                                        [RANK_ASSIGNED] = "assigned"};
    const struct log *log = log_get(scope, err);
    if (!log)
        return error_code(err);
    buf_text(out, WORKER_COLUMNS "\trank_from\tlines\tfirst\tlast\n");
    for (size_t i = 0; i < log->workers.count; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        if (!selection_has_rank(scope->selection, worker->worker.rank))
            continue;
        const struct scan *scan = &worker->stream->scan;
        worker_cells(out, worker->worker, worker->input->name);
        cell_text(out, bases[worker->basis]);
        cell_u64(out, scan->own[FACT_LINES]);
        cell_text(out, is_timed(worker) ? time_text(scan->earliest).text : NULL);
        cell_text(out, is_timed(worker) ? time_text(scan->key).text : NULL);
        row_end(out);
    }
    memo_put(log);
    return 0;
}
