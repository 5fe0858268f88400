#include "analysis/diagnosis/jobs.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/number.h"
#include "base/words.h"
#include "run/run.h"

#include <stdlib.h>

/* Many logs and torchrun's reports have whole seconds. */
#define TIME_SLACK SECOND

struct job {
    int64_t start, end, zone_error;
    uint64_t launch, batch;
    bool of_launcher;
};

struct grouping {
    ARRAY(struct job) jobs;
    struct map names; /* the hash of each job with each of its runs' folders */
    bool failed;
};

/* So that all below one directory lie together, behind its own. */
static int by_directory(const void *left, const void *right)
{
    const char *a = ((const struct diagnosed_run *)left)->directory;
    const char *b = ((const struct diagnosed_run *)right)->directory;
    while (*a && *a == *b)
        a++, b++;
    return COMPARE(*a == '/' ? 1 : (unsigned char)*a * 2, *b == '/' ? 1 : (unsigned char)*b * 2);
}

/* Those that know most about their job come first, and found the jobs that the others join. */
static int by_knowledge(const void *left, const void *right)
{
    const struct diagnosed_run *a = left, *b = right;
    const struct evidence *x = &a->evidence, *y = &b->evidence;
    if (!x->launch != !y->launch)
        return x->launch ? -1 : 1;
    if ((x->start == NO_NUMBER) != (y->start == NO_NUMBER))
        return x->start == NO_NUMBER ? 1 : -1;
    return x->start != y->start ? COMPARE(x->start, y->start) : strcmp(a->path, b->path);
}

/* With `shift` added to the run's times. */
static bool overlaps(const struct job *job, const struct evidence *evidence, int64_t shift)
{
    return add_saturating(evidence->start, shift - TIME_SLACK) <= job->end &&
           job->start <= add_saturating(evidence->end, shift + TIME_SLACK);
}

bool directory_holds_errors(const struct diagnosed_run *run)
{
    return word_is_among(str_of(path_base(run->directory)), " err stderr error errors ");
}

/*
 * A tool's database has the folder of the measurements that it was made from, and is of their job.
 * So are out/N.txt and err/N.txt of one job.
 */
static uint64_t name_hash(uint64_t seed, const struct diagnosed_run *run)
{
    const bool secondary = run->run && run->run->traits & TRAIT_SECONDARY;
    const bool of_errors = directory_holds_errors(run);
    return hash_u64(hash_text(seed, run->folder),
                    (uint64_t)run->node_start << 2 | 2U * secondary | of_errors);
}

static bool may_belong(const struct grouping *grouping, const struct diagnosed_run *run, size_t at)
{
    const struct job *job = &grouping->jobs.items[at];
    const struct evidence *evidence = &run->evidence;
    if (job->of_launcher || evidence->of_launcher ||
        map_find(&grouping->names, name_hash(at, run)) ||
        (job->batch && evidence->batch && job->batch != evidence->batch))
        return false;
    if (job->launch && evidence->launch)
        return job->launch == evidence->launch;
    return job->start == NO_NUMBER || evidence->start == NO_NUMBER || overlaps(job, evidence, 0) ||
           overlaps(job, evidence, job->zone_error - evidence->zone_error);
}

/* Among the jobs from `first_job` on. */
static void place(struct grouping *grouping, struct diagnosed_run *run, size_t first_job)
{
    size_t candidates = 0;
    for (size_t at = first_job; at < grouping->jobs.count && candidates < 2; at++) {
        if (may_belong(grouping, run, at)) {
            run->job = at;
            candidates++;
        }
    }
    if (candidates != 1) {
        run->job = grouping->jobs.count;
        grouping->failed |= !ARRAY_PUSH(&grouping->jobs, (struct job){NO_NUMBER, NO_NUMBER});
    }
    grouping->failed |= !map_put(&grouping->names, name_hash(run->job, run));
    if (grouping->failed)
        return;
    struct job *job = &grouping->jobs.items[run->job];
    const struct evidence *evidence = &run->evidence;
    job->launch = job->launch ? job->launch : evidence->launch;
    job->batch = job->batch ? job->batch : evidence->batch;
    job->of_launcher = evidence->of_launcher;
    if (job->start == NO_NUMBER) {
        job->start = evidence->start;
        job->end = evidence->end;
        job->zone_error = evidence->zone_error;
    } else if (evidence->start != NO_NUMBER &&
               (job->launch == evidence->launch || overlaps(job, evidence, 0))) {
        job->start = MIN(job->start, evidence->start);
        job->end = MAX(job->end, evidence->end);
    }
}

static bool repeats_a_folder(struct grouping *grouping, const struct diagnosed_run *runs,
                             size_t count)
{
    struct map seen = {0};
    for (size_t i = 0; i < count && seen.count == i; i++)
        grouping->failed |= !map_put(&seen, name_hash(0, &runs[i]));
    const bool repeats = seen.count < count;
    map_release(&seen);
    return repeats;
}

/* The run's directory up to the end of its first name from byte `depth` on. */
static struct str subdirectory(const struct diagnosed_run *run, size_t depth)
{
    return (struct str){run->directory, depth + 1 + strcspn(run->directory + depth + 1, "/")};
}

/* The runs are in order, and lie in or below a directory whose path has `depth` bytes. */
static void group(struct grouping *grouping, struct diagnosed_run *runs, size_t count, size_t depth)
{
    const size_t first_job = grouping->jobs.count;
    size_t own = count;
    if (repeats_a_folder(grouping, runs, count))
        for (own = 0; own < count && !runs[own].directory[depth];)
            own++;
    for (size_t first = own, end = own; first < count; first = end) {
        const struct str below = subdirectory(&runs[first], depth);
        while (end < count && str_equal(subdirectory(&runs[end], depth), below))
            end++;
        group(grouping, runs + first, end - first, below.size);
    }
    array_sort(runs, own, sizeof *runs, by_knowledge);
    for (size_t i = 0; i < own; i++)
        place(grouping, &runs[i], first_job);
}

int jobs_assign(struct diagnosed_run *runs, size_t count, size_t *job_count, struct error *err)
{
    struct grouping grouping = {0};
    array_sort(runs, count, sizeof *runs, by_directory);
    group(&grouping, runs, count, 0);
    *job_count = grouping.jobs.count;
    free(grouping.jobs.items);
    map_release(&grouping.names);
    return grouping.failed ? FAIL_MEMORY(err) : 0;
}
