#include "analysis/diagnosis/logs.h"

#include "analysis/failures/failures.h"
#include "base/date.h"
#include "base/number.h"
#include "formats/format.h"

#include <assert.h>
#include <stdlib.h>
#include <time.h>

#define EARLIEST_DATE (10 * MEAN_YEAR) /* before that, stamps count from the job's start */
#define SLACK (2 * SECOND)
#define LONGEST_WAIT DAY /* from a job's last stamp to its end */
#define ZONE_STEP (15 * MINUTE)
#define WIDEST_ZONE (56 * ZONE_STEP)
#define MEAN_YEAR (365 * DAY + DAY / 4)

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
        if (!log_worker_timed(worker) || (late && !out->of_launcher) || worker->latest < EARLIEST_DATE)
            continue;
        out->start = out->start == NO_NUMBER ? worker->earliest : MIN(out->start, worker->earliest);
        out->end = MAX(out->end, worker->latest);
        out->zone_error = out->zone_error ? out->zone_error : zone_error_of(worker);
    }
    memo_put(log);
    return 0;
}

struct job {
    struct diagnosed_run *runs;
    size_t count;
    int64_t start, end;
    uint64_t launch, batch;
    bool of_launcher;
    size_t nearness; /* of the nearest launcher's output + 1; 0 without any */
};

/* A launcher's output, and a job that it speaks for. */
struct link {
    struct diagnosed_run *launcher;
    size_t job;
    int64_t from, to;
};

struct judging {
    const struct scope *scope;
    ARRAY(struct job) jobs;
    ARRAY(struct link) links;
    bool failed;
};

static void list_jobs(struct judging *judging, struct diagnosed_run *runs, size_t count)
{
    for (size_t i = 0; i < count && !judging->failed; i++) {
        if (!i || runs[i].job != runs[i - 1].job)
            judging->failed =
                !ARRAY_PUSH(&judging->jobs, (struct job){&runs[i], 0, NO_NUMBER, NO_NUMBER});
        if (judging->failed)
            return;
        struct job *job = &judging->jobs.items[judging->jobs.count - 1];
        const struct evidence *evidence = &runs[i].evidence;
        job->count++;
        job->launch = MAX(job->launch, evidence->launch);
        job->batch = MAX(job->batch, evidence->batch);
        job->of_launcher = evidence->of_launcher;
        if (evidence->start != NO_NUMBER)
            job->start = job->start == NO_NUMBER ? evidence->start : MIN(job->start, evidence->start);
        job->end = MAX(job->end, evidence->end);
    }
}

/* 0 unless the launcher may be the job's. Otherwise it is larger the deeper the launcher lies. */
static size_t nearness_of(const struct judging *judging, const struct job *launcher,
                          const struct job *job)
{
    if (job->of_launcher || (job->batch && launcher->batch && job->batch != launcher->batch))
        return 0;
    const struct str above = str_of(launcher->runs[0].directory);
    for (size_t i = 0; i < job->count; i++) {
        struct str below = str_of(job->runs[i].directory);
        if (!above.size || (str_take(&below, above.data) && (!below.size || below.data[0] == '/')))
            return above.size + 2;
    }
    return judging->jobs.count == 2 && launcher->start != NO_NUMBER && job->start != NO_NUMBER;
}

/* torchrun's stamps have no year, and that which the file's mtime suggests may be wrong. */
static int64_t in_year_of(int64_t time, int64_t model)
{
    const int64_t years = (model / 2 - time / 2 + (model > time ? 1 : -1) * MEAN_YEAR / 4) / (MEAN_YEAR / 2);
    const time_t seconds = time / SECOND;
    struct tm date;
    if (!years || !gmtime_r(&seconds, &date))
        return time;
    date.tm_year += (int)years;
    return add_saturating(time, (timegm(&date) - seconds) / 2 * SECOND * 2);
}

struct candidates {
    struct job **items;
    size_t count, capacity;
};

static void add_link(struct judging *judging, const struct job *launcher, const struct job *job,
                     int64_t from, int64_t to)
{
    judging->failed |= !ARRAY_PUSH(
        &judging->links,
        (struct link){launcher->runs, (size_t)(job - judging->jobs.items), from, to});
}

static int by_start(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a, b);
}

static void link_by_time(struct judging *judging, const struct job *launcher,
                         const struct candidates *jobs)
{
    int64_t busy_until = INT64_MIN;
    assert(jobs->items);
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = jobs->items[i], *next = i + 1 < jobs->count ? jobs->items[i + 1] : NULL;
        const bool alone = busy_until < add_saturating(job->start, SLACK) &&
                           (!next || job->end < add_saturating(next->start, SLACK));
        busy_until = MAX(busy_until, job->end);
        const int64_t from = in_year_of(job->start, launcher->end);
        const int64_t to = next ? in_year_of(next->start, launcher->end) : INT64_MAX;
        if (alone && launcher->end >= from && launcher->start < to &&
            launcher->start < add_saturating(in_year_of(job->end, launcher->end), LONGEST_WAIT))
            add_link(judging, launcher, job, from, to);
    }
}

/* Another job's launcher that lies as near, and could as well be meant. */
static bool has_rival(const struct judging *judging, const struct job *launcher,
                      const struct job *job)
{
    for (size_t i = 0; i < judging->jobs.count; i++) {
        const struct job *other = &judging->jobs.items[i];
        if (other->of_launcher && other->batch != launcher->batch &&
            nearness_of(judging, other, job) == job->nearness)
            return true;
    }
    return false;
}

static void link_launcher(struct judging *judging, const struct job *launcher)
{
    struct candidates jobs = {0};
    const struct job *first = NULL;
    bool timed = launcher->start != NO_NUMBER, attempts = true;
    for (size_t i = 0; i < judging->jobs.count; i++) {
        struct job *job = &judging->jobs.items[i];
        if (!job->nearness || nearness_of(judging, launcher, job) != job->nearness)
            continue;
        judging->failed |= !ARRAY_PUSH(&jobs, job);
        timed &= job->start != NO_NUMBER;
        first = first ? first : job;
        attempts &= job->launch && strcmp(job->runs->directory, first->runs->directory) == 0;
    }
    if (!jobs.items)
        return;
    array_sort(jobs.items, jobs.count, sizeof *jobs.items, by_start);
    if (timed)
        link_by_time(judging, launcher, &jobs);
    else if ((jobs.count == 1 || attempts) &&
             !has_rival(judging, launcher, jobs.items[jobs.count - 1]))
        add_link(judging, launcher, jobs.items[jobs.count - 1], INT64_MIN, INT64_MAX);
    free(jobs.items);
}

static int by_job(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->launcher, b->launcher);
}

/* A launcher's run joins the last job that it speaks for. */
static void link_launchers(struct judging *judging)
{
    struct job *jobs = judging->jobs.items, *end = jobs + judging->jobs.count;
    for (const struct job *launcher = jobs; launcher < end; launcher++)
        for (struct job *job = jobs; launcher->of_launcher && job < end; job++)
            job->nearness = MAX(job->nearness, nearness_of(judging, launcher, job));
    for (struct job *launcher = jobs; launcher < end; launcher++) {
        const size_t before = judging->links.count;
        if (launcher->of_launcher)
            link_launcher(judging, launcher);
        if (judging->links.count > before) {
            launcher->runs->job = jobs[judging->links.items[judging->links.count - 1].job].runs->job;
            launcher->count = 0;
        }
    }
    array_sort(judging->links.items, judging->links.count, sizeof(struct link), by_job);
}

/* The testimonies of one job, and the run of each. */
struct hearing {
    ARRAY(struct testimony) testimonies; /* their reports are pinned */
    ARRAY(struct diagnosed_run *) runs;
};

static int add_testimony(const struct judging *judging, struct hearing *hearing, struct link link,
                         struct error *err)
{
    if (!ARRAY_RESERVE(&hearing->testimonies, 1) || !ARRAY_PUSH(&hearing->runs, link.launcher))
        return FAIL_MEMORY(err);
    const struct scope own = {judging->scope->env, link.launcher->run, judging->scope->selection};
    const struct log_report *report = log_report_get(&own, err);
    if (!report)
        return error_code(err);
    hearing->testimonies.items[hearing->testimonies.count++] =
        (struct testimony){report, link.from, link.to};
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

static int judge_job(const struct judging *judging, const struct job *job, const struct link *links,
                     size_t link_count, struct error *err)
{
    struct hearing hearing = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < job->count; i++)
        if (job->runs[i].run->traits & TRAIT_LOG)
            result = add_testimony(judging, &hearing,
                                   (struct link){&job->runs[i], 0, INT64_MIN, INT64_MAX}, err);
    for (size_t i = 0; result == 0 && i < link_count; i++)
        result = add_testimony(judging, &hearing, links[i], err);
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
    struct judging judging = {scope};
    list_jobs(&judging, runs, count);
    if (!judging.failed && count)
        link_launchers(&judging);
    int result = judging.failed ? FAIL_MEMORY(err) : 0;
    for (size_t job = 0, end = 0; result == 0 && job < judging.jobs.count; job++) {
        const size_t first = end;
        while (end < judging.links.count && judging.links.items[end].job == job)
            end++;
        result = judge_job(&judging, &judging.jobs.items[job],
                           end > first ? &judging.links.items[first] : NULL, end - first, err);
    }
    free(judging.jobs.items);
    free(judging.links.items);
    return result;
}
