#include "analysis/diagnosis/launchers.h"

#include "base/date.h"
#include "base/number.h"

#include <assert.h>
#include <stdlib.h>
#include <time.h>

#define SLACK (2 * SECOND)
#define LONGEST_WAIT DAY /* from a job's last stamp to its end */
#define MEAN_YEAR (365 * DAY + DAY / 4)

static void list_jobs(struct linking *linking, struct diagnosed_run *runs, size_t count)
{
    for (size_t i = 0; i < count && !linking->failed; i++) {
        if (!i || runs[i].job != runs[i - 1].job)
            linking->failed =
                !ARRAY_PUSH(&linking->jobs, (struct linked_job){&runs[i], 0, NO_NUMBER, NO_NUMBER});
        if (linking->failed)
            return;
        struct linked_job *job = &linking->jobs.items[linking->jobs.count - 1];
        const struct evidence *evidence = &runs[i].evidence;
        job->count++;
        job->launch = MAX(job->launch, evidence->launch);
        job->batch = MAX(job->batch, evidence->batch);
        job->of_launcher = evidence->of_launcher;
        if (evidence->start != NO_NUMBER)
            job->start =
                job->start == NO_NUMBER ? evidence->start : MIN(job->start, evidence->start);
        job->end = MAX(job->end, evidence->end);
    }
}

/* 0 unless the launcher may be the job's. Otherwise it is larger the deeper the launcher lies. */
static size_t nearness_of(const struct linking *linking, const struct linked_job *launcher,
                          const struct linked_job *job)
{
    if (job->of_launcher || (job->batch && launcher->batch && job->batch != launcher->batch))
        return 0;
    const struct str above = str_of(launcher->runs[0].directory);
    for (size_t i = 0; i < job->count; i++) {
        struct str below = str_of(job->runs[i].directory);
        if (!above.size || (str_take(&below, above.data) && (!below.size || below.data[0] == '/')))
            return above.size + 2;
    }
    return linking->jobs.count == 2 && launcher->start != NO_NUMBER && job->start != NO_NUMBER;
}

/* torchrun's stamps have no year, and that which the file's mtime suggests may be wrong. */
static int64_t in_year_of(int64_t time, int64_t model)
{
    const int64_t years =
        (model / 2 - time / 2 + (model > time ? 1 : -1) * MEAN_YEAR / 4) / (MEAN_YEAR / 2);
    const time_t seconds = time / SECOND;
    struct tm date;
    if (!years || !gmtime_r(&seconds, &date))
        return time;
    date.tm_year += (int)years;
    return add_saturating(
        time, MIN(MAX(timegm(&date) - seconds, -INT64_MAX / SECOND), INT64_MAX / SECOND) * SECOND);
}

struct candidates {
    struct linked_job **items;
    size_t count, capacity;
};

static void add_link(struct linking *linking, const struct linked_job *launcher,
                     const struct linked_job *job, int64_t from, int64_t to)
{
    linking->failed |=
        !ARRAY_PUSH(&linking->links,
                    (struct link){launcher->runs, (size_t)(job - linking->jobs.items), from, to});
}

static int by_start(const void *left, const void *right)
{
    const struct linked_job *a = *(struct linked_job *const *)left,
                            *b = *(struct linked_job *const *)right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a, b);
}

static void link_by_time(struct linking *linking, const struct linked_job *launcher,
                         const struct candidates *jobs)
{
    int64_t busy_until = INT64_MIN;
    assert(jobs->items);
    for (size_t i = 0; i < jobs->count; i++) {
        const struct linked_job *job = jobs->items[i],
                                *next = i + 1 < jobs->count ? jobs->items[i + 1] : NULL;
        const bool alone = busy_until < add_saturating(job->start, SLACK) &&
                           (!next || job->end < add_saturating(next->start, SLACK));
        busy_until = MAX(busy_until, job->end);
        const int64_t from = in_year_of(job->start, launcher->end);
        const int64_t to = next ? in_year_of(next->start, launcher->end) : INT64_MAX;
        if (alone && launcher->end >= from && launcher->start < to &&
            launcher->start < add_saturating(in_year_of(job->end, launcher->end), LONGEST_WAIT))
            add_link(linking, launcher, job, from, to);
    }
}

/* Another job's launcher that lies as near, and could as well be meant. */
static bool has_rival(const struct linking *linking, const struct linked_job *launcher,
                      const struct linked_job *job)
{
    for (size_t i = 0; i < linking->jobs.count; i++) {
        const struct linked_job *other = &linking->jobs.items[i];
        if (other->of_launcher && other->batch != launcher->batch &&
            nearness_of(linking, other, job) == job->nearness)
            return true;
    }
    return false;
}

static void link_launcher(struct linking *linking, const struct linked_job *launcher)
{
    struct candidates jobs = {0};
    const struct linked_job *first = NULL;
    bool timed = launcher->start != NO_NUMBER, attempts = true;
    for (size_t i = 0; i < linking->jobs.count; i++) {
        struct linked_job *job = &linking->jobs.items[i];
        if (!job->nearness || nearness_of(linking, launcher, job) != job->nearness)
            continue;
        linking->failed |= !ARRAY_PUSH(&jobs, job);
        timed &= job->start != NO_NUMBER;
        first = first ? first : job;
        attempts &= job->launch && strcmp(job->runs->directory, first->runs->directory) == 0;
    }
    if (!jobs.items)
        return;
    array_sort(jobs.items, jobs.count, sizeof *jobs.items, by_start);
    if (timed)
        link_by_time(linking, launcher, &jobs);
    else if ((jobs.count == 1 || attempts) &&
             !has_rival(linking, launcher, jobs.items[jobs.count - 1]))
        add_link(linking, launcher, jobs.items[jobs.count - 1], INT64_MIN, INT64_MAX);
    free(jobs.items);
}

static int by_job(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->launcher, b->launcher);
}

static void link_all(struct linking *linking)
{
    struct linked_job *jobs = linking->jobs.items, *end = jobs + linking->jobs.count;
    for (const struct linked_job *launcher = jobs; launcher < end; launcher++)
        for (struct linked_job *job = jobs; launcher->of_launcher && job < end; job++)
            job->nearness = MAX(job->nearness, nearness_of(linking, launcher, job));
    for (struct linked_job *launcher = jobs; launcher < end; launcher++) {
        const size_t before = linking->links.count;
        if (launcher->of_launcher)
            link_launcher(linking, launcher);
        if (linking->links.count > before) {
            launcher->runs->job =
                jobs[linking->links.items[linking->links.count - 1].job].runs->job;
            launcher->count = 0;
        }
    }
    array_sort(linking->links.items, linking->links.count, sizeof(struct link), by_job);
}

int link_launchers(struct linking *linking, struct diagnosed_run *runs, size_t count,
                   struct error *err)
{
    list_jobs(linking, runs, count);
    if (!linking->failed && count)
        link_all(linking);
    return linking->failed ? FAIL_MEMORY(err) : 0;
}

void linking_release(struct linking *linking)
{
    free(linking->jobs.items);
    free(linking->links.items);
}
