#include "analysis/diagnosis/logs.h"

#include "analysis/diagnosis/jobs.h"
#include "analysis/diagnosis/launchers.h"
#include "analysis/failures/failures.h"
#include "base/date.h"
#include "base/hash.h"
#include "formats/format.h"

#include <stdlib.h>

#define EARLIEST_DATE (3650 * DAY) /* before that, stamps count from the job's start */
#define SLACK (2 * SECOND)
#define ZONE_STEP (15 * MINUTE)
#define WIDEST_ZONE (56 * ZONE_STEP)

/* A log's last stamp was written at its mtime, so what lies between the two may be its zone. */
static int64_t zone_error_of(const struct log_worker *worker)
{
    const int64_t modified = worker->input->file.mtime;
    if (worker->latest < modified - WIDEST_ZONE || worker->latest > modified + WIDEST_ZONE)
        return 0;
    const int64_t ahead = worker->latest - modified + WIDEST_ZONE + MINUTE;
    return ahead % ZONE_STEP <= MINUTE + SLACK ? ahead - ahead % ZONE_STEP - WIDEST_ZONE : 0;
}

int log_evidence(const struct scope *scope, struct evidence *out, struct error *err)
{
    const struct log *log = scope->run->format->log(scope, err);
    if (!log)
        return error_code(err);
    out->launch = log->launch;
    out->batch = log->batch;
    out->of_launcher = log->workers.count && log->workers.items[0].id.rank == LAUNCHER_RANK;
    for (size_t i = 0; i < log->workers.count; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        const bool late = worker->id.rank == LAUNCHER_RANK && out->start == NO_NUMBER;
        if (!log_worker_timed(worker) || (late && !out->of_launcher) ||
            worker->latest < EARLIEST_DATE)
            continue;
        out->start = out->start == NO_NUMBER ? worker->earliest : MIN(out->start, worker->earliest);
        out->end = MAX(out->end, worker->latest);
        out->zone_error = out->zone_error ? out->zone_error : zone_error_of(worker);
    }
    memo_put(log);
    return 0;
}

/* Nodes have equally many ranks, so a later one starts at a multiple of its own number of them. */
static uint32_t node_start_of(const struct log *log)
{
    if (log->workers.count < 2 || log->workers.items[0].shares_input)
        return 0;
    const uint32_t first = log->workers.items[0].id.rank;
    const uint32_t size = log->workers.items[log->workers.count - 1].id.rank - first + 1;
    return size > 1 && first % size == 0 ? first : 0;
}

int find_node_logs(const struct scope *scope, struct diagnosed_run *runs, size_t count,
                   struct error *err)
{
    struct map names = {0}; /* to how many runs have each */
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        uint64_t *namesakes = map_put(&names, hash_text(0, runs[i].folder));
        if (namesakes)
            ++*namesakes;
        else
            result = FAIL_MEMORY(err);
    }
    for (struct diagnosed_run *run = runs; run < runs + count && result == 0; run++) {
        if (!(run->run->traits & TRAIT_LOG) || *map_find(&names, hash_text(0, run->folder)) < 2)
            continue;
        const struct scope own = {scope->env, run->run, scope->selection};
        const struct log *log = run->run->format->log(&own, err);
        result = log ? 0 : error_code(err);
        run->node_start = log ? node_start_of(log) : 0;
        if (run->node_start)
            run->evidence.launch = 0; /* that of the node's own launcher */
        memo_put(log);
    }
    map_release(&names);
    return result;
}

/* The testimonies of one job, and the run of each. */
struct hearing {
    ARRAY(struct testimony) testimonies; /* their reports are pinned */
    ARRAY(struct diagnosed_run *) runs;
};

static int add_testimony(const struct scope *scope, struct hearing *hearing, struct link link,
                         struct error *err)
{
    if (!ARRAY_RESERVE(&hearing->testimonies, 1) || !ARRAY_PUSH(&hearing->runs, link.launcher))
        return FAIL_MEMORY(err);
    const struct scope own = {scope->env, link.launcher->run, scope->selection};
    const struct log_report *report = log_report_get(&own, err);
    if (!report)
        return error_code(err);
    const bool of_errors = directory_holds_errors(link.launcher);
    hearing->testimonies.items[hearing->testimonies.count++] =
        (struct testimony){report, link.from, link.to, of_errors ? NULL : link.launcher->folder};
    return 0;
}

/* The findings go to the run that shows them, unless that is a launcher's which has moved on. */
static int judge(const struct hearing *hearing, size_t job, struct error *err)
{
    struct roster roster = {0};
    int result = roster_build(&roster, hearing->testimonies.items, hearing->testimonies.count, err);
    if (result == 0 && hearing->runs.items[0]->job == job) {
        struct evidence found;
        evidence_init(&found);
        struct diagnosed_run *run = hearing->runs.items[failures_evidence(&roster, &found)];
        struct evidence *own = &(run->job == job ? run : hearing->runs.items[0])->evidence;
        found.start = own->start;
        found.end = own->end;
        evidence_release(own);
        *own = found;
        result = evidence_check(own, err);
    }
    roster_release(&roster);
    return result;
}

static int judge_job(const struct scope *scope, const struct linked_job *job,
                     const struct link *links, size_t link_count, struct error *err)
{
    struct hearing hearing = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < job->count; i++)
        if (job->runs[i].run->traits & TRAIT_LOG)
            result = add_testimony(scope, &hearing,
                                   (struct link){&job->runs[i], 0, INT64_MIN, INT64_MAX}, err);
    for (size_t i = 0; result == 0 && i < link_count; i++)
        result = add_testimony(scope, &hearing, links[i], err);
    if (result == 0 && hearing.testimonies.count)
        result = judge(&hearing, job->runs->job, err);
    for (size_t i = 0; i < hearing.testimonies.count; i++)
        memo_put(hearing.testimonies.items[i].report);
    free(hearing.testimonies.items);
    free(hearing.runs.items);
    return result;
}

int judge_logs(const struct scope *scope, struct diagnosed_run *runs, size_t count,
               struct error *err)
{
    struct linking linking = {0};
    int result = link_launchers(&linking, runs, count, err);
    for (size_t job = 0, end = 0; result == 0 && job < linking.jobs.count; job++) {
        const size_t first = end;
        while (end < linking.links.count && linking.links.items[end].job == job)
            end++;
        result = judge_job(scope, &linking.jobs.items[job],
                           end > first ? &linking.links.items[first] : NULL, end - first, err);
    }
    linking_release(&linking);
    return result;
}
