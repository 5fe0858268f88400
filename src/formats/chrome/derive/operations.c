#include "formats/chrome/derive/operations.h"

#include <stdlib.h>

enum {
    LONGEST_HANDOVER =
        25000 /* ns that a stream takes from one kernel to the next, if that is ready */
};

/* A slice that says something about an operation. */
struct hint {
    struct slice slice;
    struct description what;
    bool used;
};

struct hints {
    struct hint *items;
    size_t count, capacity;
};

struct launch {
    int64_t time;
    uint32_t track;
};

struct rank_scan {
    struct rank_draft *draft;
    struct job_rank *rank;
    struct hints enqueues, descriptions, titles; /* titles are like nccl:all_reduce */
    ARRAY(struct launch) launches;
    struct map launch_at; /* from a correlation to an index */
    uint64_t *slices;     /* how many each thread has */
};

static bool add_launch(struct rank_scan *scan, const struct slice *slice)
{
    uint64_t *index = map_put(&scan->launch_at, slice->correlation);
    if (index)
        *index = scan->launches.count;
    return index && ARRAY_PUSH(&scan->launches, (struct launch){slice->start, slice->track});
}

static bool add_operation(struct rank_scan *scan, const struct slice *slice, struct str args,
                          enum pattern pattern)
{
    const struct operation operation = {.start = slice->start,
                                        .end = slice->end,
                                        .what = describe(args, pattern),
                                        .correlation = slice->correlation,
                                        .name = slice->name,
                                        .track = slice->track,
                                        .step = NO_STEP,
                                        .on_device = scan->draft->names.items[slice->name].role ==
                                                     ROLE_NCCL_KERNEL};
    return operation.what.pattern == PATTERN_NONE || ARRAY_PUSH(&scan->rank->operations, operation);
}

static bool note_slice(struct rank_scan *scan, const struct slice *slice, struct str args)
{
    struct job_rank *rank = scan->rank;
    const struct str name = scan->draft->names.items[slice->name].text;
    switch (scan->draft->names.items[slice->name].role) {
    case ROLE_STEP:
        scan->draft->main_track = slice->track;
        return ARRAY_PUSH(&rank->steps, (struct step){step_number(name), slice->start, slice->end,
                                                      slice->start, slice->end, rank->number});
    case ROLE_ENQUEUE:
        return ARRAY_PUSH(&scan->enqueues, (struct hint){*slice});
    case ROLE_NCCL_LAUNCH:
        return ARRAY_PUSH(&scan->titles, (struct hint){*slice, describe(args, pattern_of(name))});
    case ROLE_DESCRIPTION: {
        const struct hint hint = {*slice, describe(args, PATTERN_NONE)};
        return hint.what.pattern == PATTERN_NONE || ARRAY_PUSH(&scan->descriptions, hint);
    }
    case ROLE_GLOO:
        return add_operation(scan, slice, args, pattern_of(name));
    case ROLE_NCCL_KERNEL:
        return add_operation(scan, slice, args, PATTERN_ALL);
    default:
        return slice->category != CATEGORY_RUNTIME || slice->correlation == NO_CORRELATION ||
               add_launch(scan, slice);
    }
}

static int take_slice(void *arg, const struct slice *slice, struct str args, struct error *err)
{
    struct rank_scan *scan = arg;
    struct draft_name *name = &scan->draft->names.items[slice->name];
    name->category = MAX(name->category, slice->category);
    scan->rank->has_device |= runs_on_device(slice->category);
    scan->slices[slice->track] += !runs_on_device(slice->category);
    return note_slice(scan, slice, args) ? 0 : FAIL_MEMORY(err);
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->number, b->number);
}

static int by_start(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

static int by_track(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    return a->track != b->track ? COMPARE(a->track, b->track) : by_start(a, b);
}

static int compare_operations(const void *left, const void *right)
{
    const struct operation *a = left, *b = right;
    const int orders[] = {COMPARE(a->start, b->start), COMPARE(a->end, b->end),
                          COMPARE(a->track, b->track), COMPARE(a->what.pattern, b->what.pattern)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->what.peer, b->what.peer);
}

/* Of hints in the order of by_track, how many come before this moment of a track, or at it. */
static size_t hints_until(const struct hints *hints, uint32_t track, int64_t time)
{
    size_t at;
    BISECT(at, hints->count,
           hints->items[at].slice.track != track ? hints->items[at].slice.track < track
                                                 : hints->items[at].slice.start <= time);
    return at;
}

static struct hint *hint_around(const struct hints *hints, struct launch launch)
{
    const size_t at = hints_until(hints, launch.track, launch.time);
    struct hint *hint = at ? &hints->items[at - 1] : NULL;
    return hint && hint->slice.track == launch.track && hint->slice.end >= launch.time ? hint
                                                                                       : NULL;
}

/*
 * A batch of sends and receives is described one by one, and then launched as one kernel. That
 * becomes an operation for each of them.
 */
static bool split_batch(struct rank_scan *scan, size_t index, struct launch launch)
{
    struct job_rank *rank = scan->rank;
    struct hint *const hints = scan->descriptions.items;
    size_t at = hints_until(&scan->descriptions, launch.track, launch.time);
    at -= hint_around(&scan->descriptions, launch) != NULL;
    for (bool first = true; at-- && !hints[at].used && hints[at].slice.track == launch.track &&
                            hints[at].what.peer != NO_PEER;
         first = false) {
        struct operation part = rank->operations.items[index];
        part.what = hints[at].what;
        hints[at].used = true;
        if (first)
            rank->operations.items[index] = part;
        else if (!ARRAY_PUSH(&rank->operations, part))
            return false;
    }
    return true;
}

static const struct launch *launch_of(const struct rank_scan *scan, const struct operation *kernel)
{
    const uint64_t *index = map_find(&scan->launch_at, kernel->correlation);
    return index ? &scan->launches.items[*index] : NULL;
}

/* Gives each NCCL kernel what is known of its launch. */
static bool join_launches(struct rank_scan *scan)
{
    struct job_rank *rank = scan->rank;
    const size_t count = rank->operations.count;
    for (size_t i = 0; i < count; i++) {
        struct operation *operation = &rank->operations.items[i];
        const struct launch *launch = launch_of(scan, operation);
        if (!launch)
            continue;
        operation->step = job_step_at(rank, launch->time);
        operation->queued = i && operation[-1].track == operation->track &&
                            launch->time <= operation[-1].end &&
                            operation->start - operation[-1].end <= LONGEST_HANDOVER;
        const struct hint *title = hint_around(&scan->titles, *launch);
        struct hint *description = hint_around(&scan->descriptions, *launch);
        if (title)
            operation->name = title->slice.name;
        if (description) {
            operation->what = description->what;
            description->used = true;
        } else if (title && title->what.pattern != PATTERN_NONE &&
                   operation->what.group == NO_GROUP) {
            operation->what = title->what;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct launch *launch = launch_of(scan, &rank->operations.items[i]);
        if (launch && rank->operations.items[i].what.peer == NO_PEER &&
            !split_batch(scan, i, *launch))
            return false;
    }
    return true;
}

static bool launches_nccl(const struct rank_scan *scan, const struct slice *enqueue)
{
    return hints_until(&scan->titles, enqueue->track, enqueue->end) >
           hints_until(&scan->titles, enqueue->track, enqueue->start - 1);
}

/* Nothing links a gloo operation to the call that queued it, but they come in the same order. */
static void join_enqueues(struct rank_scan *scan)
{
    struct job_rank *rank = scan->rank;
    const struct hint *enqueues = scan->enqueues.items;
    size_t next = 0;
    for (size_t i = 0; i < rank->operations.count; i++) {
        struct operation *operation = &rank->operations.items[i];
        if (operation->on_device)
            continue;
        /* A call whose operation was not recorded must not shift the pairs for good. */
        const uint32_t step = job_step_at(rank, operation->start);
        for (; next < scan->enqueues.count; next++) {
            const struct slice *after = &enqueues[MIN(next + 1, scan->enqueues.count - 1)].slice;
            const bool stale = job_step_at(rank, enqueues[next].slice.start) != step &&
                               after->start <= operation->start && after != &enqueues[next].slice;
            if (!stale && !launches_nccl(scan, &enqueues[next].slice))
                break;
        }
        if (next < scan->enqueues.count && enqueues[next].slice.start <= operation->start)
            operation->start = enqueues[next++].slice.start;
        operation->step = job_step_at(rank, operation->start);
    }
}

static void sort_operations(struct job_rank *rank)
{
    array_sort(rank->operations.items, rank->operations.count, sizeof *rank->operations.items,
               compare_operations);
}

/* The first thread of a process, or else the thread that has recorded most. */
static uint32_t guess_main_track(const struct rank_scan *scan)
{
    const struct job *job = scan->draft->job;
    uint32_t best = 0, track = 0;
    for (size_t i = 0; i < scan->rank->worker_count; i++) {
        const size_t worker = scan->rank->first_worker + i;
        track += i && job_begins_track(job, worker);
        if (scan->slices[track] && chrome_worker_is_main(&job->recorded->workers[worker]))
            return track;
        best = scan->slices[track] > scan->slices[best] ? track : best;
    }
    return best;
}

static int conclude(struct rank_scan *scan, struct error *err)
{
    struct job_rank *rank = scan->rank;
    if (!rank->steps.count)
        scan->draft->main_track = guess_main_track(scan);
    array_sort(rank->steps.items, rank->steps.count, sizeof(struct step), compare_steps);
    array_sort(scan->enqueues.items, scan->enqueues.count, sizeof(struct hint), by_start);
    array_sort(scan->titles.items, scan->titles.count, sizeof(struct hint), by_track);
    array_sort(scan->descriptions.items, scan->descriptions.count, sizeof(struct hint), by_track);
    sort_operations(rank);
    join_enqueues(scan);
    if (!join_launches(scan))
        return FAIL_MEMORY(err);
    sort_operations(rank);
    for (size_t i = 0; i < rank->operations.count; i++)
        scan->draft->names.items[rank->operations.items[i].name].has_operations = true;
    return 0;
}

int operations_find(struct rank_draft *draft, struct error *err)
{
    struct rank_scan scan = {draft, &draft->rank,
                             .slices = array_new(draft->rank.track_count, sizeof(uint64_t))};
    int result = scan.slices ? draft_read(draft, take_slice, NULL, &scan, err) : FAIL_MEMORY(err);
    if (result == 0)
        result = conclude(&scan, err);
    free(scan.enqueues.items);
    free(scan.descriptions.items);
    free(scan.titles.items);
    free(scan.launches.items);
    map_release(&scan.launch_at);
    free(scan.slices);
    return result;
}
