#include "formats/chrome/derive/job.h"

#include <stdlib.h>

bool job_begins_track(const struct job *job, size_t worker)
{
    /* Asynchronous operations do run side by side, so their lanes stay apart. */
    const struct trace_worker *own = &job->recorded->trace.workers[worker];
    return own->id.twin == 0 || own->kind == WORKER_ASYNC;
}

bool job_list_ranks(struct job *job)
{
    const struct trace *recorded = &job->recorded->trace;
    for (size_t i = 0; i < recorded->worker_count; i++) {
        const uint32_t number = recorded->workers[i].id.rank;
        if ((!i || number != recorded->workers[i - 1].id.rank) &&
            !ARRAY_PUSH(&job->ranks, (struct job_rank){number, i}))
            return false;
        job->ranks.items[job->ranks.count - 1].worker_count++;
        job->ranks.items[job->ranks.count - 1].track_count += job_begins_track(job, i);
    }
    return true;
}

uint32_t job_step_at(const struct job_rank *rank, int64_t time)
{
    size_t at;
    BISECT(at, rank->steps.count, rank->steps.items[at].host_start <= time);
    return at && time < rank->steps.items[at - 1].host_end ? (uint32_t)(at - 1) : NO_STEP;
}

void job_pack_rank(const struct job_rank *rank, struct buf *out)
{
    pack_u64(out, rank->has_device);
    pack_u64(out, rank->steps.count);
    for (size_t i = 0; i < rank->steps.count; i++) {
        const struct step *step = &rank->steps.items[i];
        const int64_t fields[] = {step->number, step->host_start, step->host_end, step->start,
                                  step->end};
        buf_add(out, fields, sizeof fields);
    }
    pack_u64(out, rank->operations.count);
    for (size_t i = 0; i < rank->operations.count; i++) {
        const struct operation *one = &rank->operations.items[i];
        const int64_t wide[] = {one->start, one->end, (int64_t)one->what.group, one->what.sequence,
                                one->what.bytes};
        const uint32_t narrow[] = {one->what.pattern, one->what.peer, one->name,
                                   one->track,        one->step,      one->on_device};
        buf_add(out, wide, sizeof wide);
        buf_add(out, narrow, sizeof narrow);
    }
}

static bool is_span(int64_t start, int64_t end)
{
    return -TIME_LIMIT < start && start <= end && end < TIME_LIMIT;
}

static void unpack_step(struct job_rank *rank, struct unpacker *in)
{
    int64_t fields[5];
    unpack(in, fields, sizeof fields);
    const struct step step = {fields[0], fields[1], fields[2], fields[3], fields[4], rank->number};
    in->failed |= !is_span(step.host_start, step.host_end) || !is_span(step.start, step.end) ||
                  !ARRAY_PUSH(&rank->steps, step);
}

static void unpack_operation(struct job_rank *rank, const struct name_map *names,
                             struct unpacker *in)
{
    int64_t wide[5];
    uint32_t narrow[6];
    unpack(in, wide, sizeof wide);
    unpack(in, narrow, sizeof narrow);
    struct operation one = {.start = wide[0],
                            .end = wide[1],
                            .what = {(enum pattern)MIN(narrow[0], PATTERN_NONE), narrow[1],
                                     (uint64_t)wide[2], wide[3], wide[4]},
                            .name = narrow[2],
                            .track = narrow[3],
                            .step = narrow[4],
                            .on_device = narrow[5] != 0};
    in->failed |= !is_span(one.start, one.end) || one.name >= names->count ||
                  (one.step != NO_STEP && one.step >= rank->steps.count);
    if (in->failed)
        return;
    one.name = names->ids[one.name];
    in->failed = !ARRAY_PUSH(&rank->operations, one);
}

void job_unpack_rank(struct job_rank *rank, const struct name_map *names, struct unpacker *in)
{
    rank->has_device = unpack_u64(in) != 0;
    for (size_t left = unpack_count(in, sizeof(int64_t)); left && !in->failed; left--)
        unpack_step(rank, in);
    for (size_t left = unpack_count(in, sizeof(int64_t)); left && !in->failed; left--)
        unpack_operation(rank, names, in);
}

size_t job_cost(const struct job *job)
{
    size_t cost = job->ranks.capacity * sizeof *job->ranks.items;
    for (size_t r = 0; r < job->ranks.count; r++)
        cost += job->ranks.items[r].steps.capacity * sizeof(struct step) +
                job->ranks.items[r].operations.capacity * sizeof(struct operation);
    return cost;
}

void job_release_rank(struct job_rank *rank)
{
    free(rank->steps.items);
    free(rank->operations.items);
}

void job_release(struct job *job)
{
    for (size_t r = 0; r < job->ranks.count; r++)
        job_release_rank(&job->ranks.items[r]);
    free(job->ranks.items);
}
