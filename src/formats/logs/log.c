#include "formats/logs/log.h"

#include "base/hash.h"
#include "formats/logs/find/find.h"
#include "formats/logs/labelled/split.h"
#include "formats/logs/launch.h"
#include "formats/logs/lines/prefix.h"
#include "formats/logs/lines/record.h"
#include "formats/logs/problems.h"
#include "formats/logs/ranks.h"
#include "formats/logs/streams/heads.h"
#include "formats/logs/streams/outliers.h"
#include "formats/logs/torchrun/failure.h"
#include "formats/logs/torchrun/ranks.h"

#include <stdlib.h>

#define INDEX_NAME "logs"

/* The model, and what its workers borrow. */
struct text_log {
    struct log log;
    struct log_streams streams; /* in the order of the run's inputs */
    struct log_syntax syntax;   /* of all workers but the outliers */
    struct log_outliers outliers;
    struct scanner scanner; /* of a log of heads */
    bool needs_all; /* what the selected workers show may depend on files that were left unread */
};

static int gather_workers(struct log *log, const struct run *run, struct error *err)
{
    if (!ARRAY_RESERVE(&log->workers, run->input_count))
        return FAIL_MEMORY(err);
    struct log_worker *last = NULL;
    for (const struct run_input *input = run->inputs; input < run->inputs + run->input_count;
         input++) {
        const enum log_role kind = role_kind(input->role);
        if (last && kind == ROLE_FAILURE) {
            last->failure = input;
        } else if (!last || kind != ROLE_SIBLING) {
            const enum rank_basis basis = last && kind == ROLE_CONTINUED ? last->basis
                                          : kind <= ROLE_NUMBERED        ? RANK_FROM_NAME
                                                                         : RANK_ASSIGNED;
            last = &log->workers.items[log->workers.count++];
            *last = (struct log_worker){
                .id = {role_number(input->role), NO_THREAD}, .basis = basis, .input = input};
        }
    }
    return 0;
}

/* The first full date in any log, or 0; and whether any log's first stamp lacks its year. */
static int64_t first_date(const struct text_log *own, bool *undated)
{
    int64_t date = 0;
    *undated = false;
    for (size_t i = 0; i < own->log.workers.count; i++) {
        const uint64_t *summary = own->streams.of_input[i]->scan.own;
        *undated |= summary[SUMMARY_FIRST_DATED] != summary[SUMMARY_FIRST_TIME];
        date = date ? date : (int64_t)summary[SUMMARY_FIRST_DATED];
    }
    return date;
}

static int index_inputs(struct text_log *own, const struct scope *scope,
                        const struct run_input *const *inputs, struct error *err)
{
    struct log *log = &own->log;
    struct calendar *calendar = &own->syntax.calendar;
    const size_t count = log->workers.count;
    if (log_streams_build(&own->streams, scope, INDEX_NAME, &own->syntax, inputs, count,
                          &log->problems, err) < 0)
        return error_code(err);
    bool undated;
    const int64_t date = first_date(own, &undated);
    if (own->syntax.dated || !undated)
        return 0;
    if (!date) {
        problems_add(
            &log->problems, SEVERITY_NOTE, "", NOWHERE,
            "no stamp has a full date; the rest is taken from the files' modification times");
        return 0;
    }
    if (date > calendar->anchor - HALF_YEAR / 2 && date - HALF_YEAR / 2 < calendar->anchor)
        return 0;
    /* A line further on tells the year, and the guess was wrong: these are copies of old logs. */
    calendar->anchor = date;
    log_streams_release(&own->streams);
    problems_release(&log->problems);
    return log_streams_build(&own->streams, scope, "logs-redated", &own->syntax, inputs, count,
                             &log->problems, err);
}

/* Another file can tell the run's start, or the year. */
static bool depends_on_others(const struct text_log *own, const struct selection *selection)
{
    const struct log *log = &own->log;
    for (size_t i = 0; i < log->workers.count; i++) {
        if (!selection_has_rank(selection, log->workers.items[i].id.rank))
            continue;
        const struct stream *stream = own->streams.of_input[i];
        const uint64_t *summary = stream->scan.own;
        if ((stream->span_count && stream->scan.key == NO_TIME) ||
            (!own->syntax.dated && summary[SUMMARY_FIRST_DATED] != summary[SUMMARY_FIRST_TIME]))
            return true;
    }
    return false;
}

/* The workers follow from the lines, and not from the files. */
static int split_inputs(struct text_log *own, const struct scope *scope, struct error *err)
{
    const struct run *run = scope->run;
    const struct run_input **inputs = array_new(run->input_count, sizeof *inputs);
    if (!inputs)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < run->input_count; i++)
        inputs[i] = &run->inputs[i];
    const int result = syntax_learn(&own->syntax, scope->env, inputs, run->input_count, err);
    free(inputs);
    own->syntax.counting_labels = 0; /* here it is the ranks that rise from line to line */
    struct streams *split = &own->streams.decoded;
    if (result < 0 || split_labelled(split, &own->log, scope, &own->syntax, err) < 0)
        return error_code(err);
    own->streams.of_input = array_new(split->count, sizeof *own->streams.of_input);
    if (!own->streams.of_input)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < split->count; i++) {
        own->streams.of_input[i] = &split->items[i];
        own->log.workers.items[i].syntax = &own->syntax;
    }
    log_report_assumptions(&own->log.problems, &own->syntax);
    return 0;
}

/* Gives the log its workers and their syntax. Returns their inputs, which the caller frees. */
static const struct run_input **list_inputs(struct text_log *own, const struct scope *scope,
                                            struct error *err)
{
    struct log *log = &own->log;
    if (gather_workers(log, scope->run, err) < 0)
        return NULL;
    const struct run_input **inputs = array_new(log->workers.count, sizeof *inputs);
    for (size_t i = 0; inputs && i < log->workers.count; i++) {
        inputs[i] = log->workers.items[i].input;
        log->workers.items[i].syntax = &own->syntax;
    }
    if (!inputs)
        error_set(err, ENOMEM, "out of memory");
    else if (syntax_learn(&own->syntax, scope->env, inputs, log->workers.count, err) == 0)
        return inputs;
    free(inputs);
    return NULL;
}

static int index_workers(struct text_log *own, const struct scope *scope, struct error *err)
{
    struct log *log = &own->log;
    const struct run_input **inputs = list_inputs(own, scope, err);
    const int result = inputs ? index_inputs(own, scope, inputs, err) : error_code(err);
    free(inputs);
    if (result < 0)
        return result;
    own->needs_all = own->streams.unread.count && depends_on_others(own, scope->selection);
    log_report_assumptions(&log->problems, &own->syntax);
    return log_outliers_index(&own->outliers, log, own->streams.of_input, scope, err);
}

static void attach_streams(struct text_log *own)
{
    struct log *log = &own->log;
    log->start = INT64_MAX;
    for (size_t i = 0; i < log->workers.count; i++)
        log->start = MIN(log->start, own->streams.of_input[i]->scan.earliest);
    if (log->start == INT64_MAX)
        log->start = 0;
    int64_t last_key = NO_TIME;
    for (size_t i = 0; i < log->workers.count; i++) {
        struct stream *stream = own->streams.of_input[i];
        struct log_worker *worker = &log->workers.items[i];
        worker->stream = stream;
        worker->line_count = stream->scan.own[SUMMARY_LINES];
        worker->latest = stream->scan.key;
        worker->earliest = log_worker_timed(worker) ? stream->scan.earliest : NO_TIME;
        const int64_t first_stamp = (int64_t)stream->scan.own[SUMMARY_FIRST_TIME];
        const bool placed = stream->span_count && stream_span(stream, 0).first_key != NO_TIME;
        /* A rotated log's part without stamps follows the part before it. */
        const bool follows =
            role_kind(worker->input->role) == ROLE_CONTINUED && last_key != NO_TIME;
        if (log_worker_timed(worker))
            stream_raise_keys(stream, placed ? log->start : first_stamp);
        else
            stream_raise_keys(stream, follows ? last_key + (last_key < INT64_MAX) : log->start);
        last_key = log_worker_timed(worker) || !follows ? worker->latest : last_key;
    }
}

static const struct run_input *oldest_part(const struct run_input *input)
{
    while (role_kind(input->role) == ROLE_CONTINUED)
        input--;
    return input;
}

static int compare_workers(const void *left, const void *right)
{
    const struct log_worker *a = left, *b = right;
    int order = COMPARE(a->id.rank, b->id.rank);
    if (!order)
        order = compare_naturally(oldest_part(a->input)->name, oldest_part(b->input)->name);
    return order ? order : COMPARE(a->input, b->input);
}

static void name_workers(struct log *log)
{
    struct log_worker *workers = log->workers.items;
    array_sort(workers, log->workers.count, sizeof *workers, compare_workers);
    for (size_t i = 0; i < log->workers.count; i++) {
        struct log_worker *worker = &workers[i];
        if (i && worker->id.rank == worker[-1].id.rank)
            worker->id.twin = worker[-1].id.twin + 1;
        const bool known = worker->basis != RANK_ASSIGNED && workers[0].id.rank < LOWEST_ID &&
                           worker->id.rank != LAUNCHER_RANK;
        worker->own_rank = known ? worker->id.rank : NO_RANK;
    }
}

/* Ranks count from 0, and fill their last node. */
static int find_missing(struct log *log, uint32_t per_node, struct error *err)
{
    const struct log_worker *workers = log->workers.items;
    if (!log->workers.count || workers[0].id.rank >= LOWEST_ID)
        return 0;
    struct ranges present = {0};
    bool ok = true;
    for (size_t i = 0; i < log->workers.count && ok; i++)
        ok = ranges_add(&present, workers[i].id.rank, workers[i].id.rank);
    const uint32_t end = workers[log->workers.count - 1].id.rank + 1;
    ok = ok && ranges_gaps(&present, roundup(end, per_node), &log->missing);
    ranges_release(&present);
    return ok ? 0 : FAIL_MEMORY(err);
}

static int read_failure(struct env *env, const struct log_worker *worker,
                        struct log_failure *failure, struct error *err)
{
    struct problems known = {0};
    const int result = torchrun_failure(failure, &env->files, &worker->failure->file, &known, err);
    problems_release(&known);
    return result;
}

const struct log_ops text_log_ops = {.time = record_time,
                                     .text = visible_text,
                                     .parse = record_parse,
                                     .take_stamp = record_take_stamp,
                                     .read_failure = read_failure};

static enum log_role kind_of_run(const struct run *run)
{
    return run->input_count ? role_kind(run->inputs[0].role) : ROLE_RANK;
}

/* For workers that have their streams. */
static int finish_log(struct text_log *own, const struct scope *scope, size_t *cost,
                      struct error *err)
{
    struct log *log = &own->log;
    const enum log_role kind = kind_of_run(scope->run);
    uint32_t per_node = 1;
    if ((kind != ROLE_LABELLED && log_take_stated_ranks(log, scope->env, err) < 0) ||
        (kind == ROLE_LOCAL && torchrun_ranks(log, scope, &per_node, err) < 0))
        return error_code(err);
    name_workers(log);
    log_identify_launch(log, scope->run);
    if ((kind != ROLE_LABELLED && find_missing(log, per_node, err) < 0) ||
        log_find_problems(log, scope->env, err) < 0)
        return error_code(err);
    env_report(scope->env, &log->problems);
    log->ops = &text_log_ops;
    log->identity = hash_u64(syntax_hash(&own->syntax), own->syntax.counting_labels);
    log->identity = log_outliers_hash(&own->outliers, log->identity);
    *cost = log_seal(log) + streams_cost(&own->streams.plain) +
            streams_cost(&own->streams.decoded) + log_outliers_cost(&own->outliers);
    return 0;
}

static int build_log(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct text_log *own = value;
    const struct scope *scope = arg;
    const bool labelled = kind_of_run(scope->run) == ROLE_LABELLED;
    if ((labelled ? split_inputs : index_workers)(own, scope, err) < 0)
        return error_code(err);
    attach_streams(own);
    if (own->streams.unread.count && kind_of_run(scope->run) == ROLE_NUMBERED) {
        const int stand = log_numbers_stand(&own->log, scope->env, err);
        if (stand < 0)
            return stand;
        own->needs_all |= !stand; /* a file that was left unread may renumber all */
    }
    return finish_log(own, scope, cost, err);
}

/* A later line can tell the year, or where a rotated part without stamps belongs. */
static bool first_keys_are_final(const struct text_log *own)
{
    for (size_t i = 0; i < own->log.workers.count; i++) {
        const struct stream *stream = own->streams.of_input[i];
        if (role_kind(own->log.workers.items[i].input->role) == ROLE_CONTINUED &&
            stream->span_count && stream->scan.key == NO_TIME)
            return false;
    }
    bool undated;
    first_date(own, &undated);
    return own->syntax.dated || !undated;
}

/* 1 if they give each worker its first key. With an index in the cache, heads save nothing. */
static int index_heads(struct text_log *own, const struct scope *scope, struct error *err)
{
    const struct run_input **inputs = list_inputs(own, scope, err);
    if (!inputs)
        return error_code(err);
    own->scanner = log_scanner(INDEX_NAME, &own->syntax);
    const int result = index_is_cached(scope, &own->scanner)
                           ? 0
                           : log_heads_scan(&own->streams, scope->env, &own->scanner, inputs,
                                            own->log.workers.count, err);
    free(inputs);
    if (result <= 0 || !first_keys_are_final(own))
        return MIN(result, 0);
    if (log_outliers_index(&own->outliers, &own->log, own->streams.of_input, scope, err) < 0)
        return error_code(err);
    return own->outliers.count == 0; /* their calendar goes by the run's start */
}

static int build_heads(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct text_log *own = value;
    const struct scope *scope = arg;
    int final = kind_of_run(scope->run) == ROLE_LABELLED ? 0 : index_heads(own, scope, err);
    if (final > 0) {
        attach_streams(own);
        final = log_ranks_are_final(&own->log, scope->env, err);
    }
    *cost = streams_cost(&own->streams.plain);
    if (final <= 0)
        return final;
    own->log.scanner = &own->scanner;
    return finish_log(own, scope, cost, err);
}

static void release_log(void *value)
{
    struct text_log *own = value;
    log_release(&own->log);
    log_outliers_release(&own->outliers);
    log_streams_release(&own->streams);
}

/* True if the selection leaves out so much that a log of its own is quicker than the run's. */
static bool leaves_out_much(const struct scope *scope)
{
    if (scope->selection->given != SELECT_RANKS)
        return false;
    uint64_t left_out = 0, selected = 0;
    for (size_t i = 0; i < scope->run->input_count; i++) {
        const struct run_input *input = &scope->run->inputs[i];
        if (role_kind(input->role) > ROLE_CONTINUED)
            return false;
        if (selection_has_rank(scope->selection, role_number(input->role)))
            selected += input->file.size;
        else
            left_out += input->file.size;
    }
    return is_worth_own_index(selected, left_out);
}

const struct log *log_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct text_log), build_log, release_log};
    if (leaves_out_much(scope)) {
        const struct text_log *own = scope_memo(scope, &type, err);
        if (!own || !own->needs_all)
            return own ? &own->log : NULL;
        memo_put(own);
    }
    return run_memo(scope, &type, err);
}

const struct log *log_heads_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct text_log), build_heads, release_log};
    return run_memo(scope, &type, err);
}
