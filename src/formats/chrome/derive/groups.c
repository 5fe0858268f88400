#include "formats/chrome/derive/groups.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_GROUP = 0,
    THREADS_OF_A_GROUP = 2,
    MOST_THREADS = THREADS_OF_A_GROUP * MOST_GROUPS,
    /* What a choice is tested on: */
    OPERATIONS_TRIED = 32, /* of each thread */
    MEMBERS_TRIED = 8,
    NEIGHBOURS_TRIED = 8 /* a member's last operations that began in time */
};

static int compare_memberships(const void *left, const void *right)
{
    const struct membership *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->rank, b->rank);
}

void memberships_sort(struct memberships *memberships)
{
    struct membership *items = memberships->items;
    array_sort(items, memberships->count, sizeof *items, compare_memberships);
    size_t kept = 0;
    for (size_t i = 0; i < memberships->count; i++)
        if (!kept || compare_memberships(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    memberships->count = kept;
}

size_t memberships_find(const struct memberships *memberships, uint64_t group, size_t *count)
{
    size_t first, end;
    BISECT(first, memberships->count, memberships->items[first].group < group);
    BISECT(end, memberships->count, memberships->items[end].group <= group);
    *count = end - first;
    return first;
}

/* The threads on which one rank's collectives ran. */
struct threads {
    struct job_rank *rank;
    const struct file_facts *facts;
    uint32_t tracks[MOST_THREADS]; /* ascending */
    size_t count;
};

struct inference {
    const struct job *job;
    struct memberships listed;
    ARRAY(struct threads) open; /* of the ranks that have several groups */
};

static bool is_gloo_collective(const struct operation *operation)
{
    return !operation->on_device && operation->what.pattern <= PATTERN_ROOTED;
}

/* Whether `other` is in such an operation meanwhile, if its clock is `ahead`. */
static bool joins_in(const struct job_rank *other, const struct operation *operation, double ahead)
{
    const struct operation *items = other->operations.items;
    const double slack = (double)other->slack;
    size_t at;
    BISECT(at, other->operations.count,
           (double)(items[at].start - operation->end) - ahead <= slack);
    for (size_t i = at; i > at - MIN(at, NEIGHBOURS_TRIED); i--)
        if (items[i - 1].name == operation->name &&
            (double)(operation->start - items[i - 1].end) + ahead <= slack)
            return true;
    return false;
}

static bool all_join_in(const struct inference *inference, const struct job_rank *rank,
                        const struct operation *operation, uint64_t group)
{
    size_t count;
    const size_t first = memberships_find(&inference->listed, group, &count);
    const size_t tried = MIN(count, MEMBERS_TRIED);
    for (size_t i = 0; i < tried; i++) {
        const struct job_rank *other =
            &inference->job->ranks.items[inference->listed.items[first + i * count / tried].rank];
        if (!joins_in(other, operation, 0) &&
            !joins_in(other, operation, (double)other->offset - (double)rank->offset))
            return false;
    }
    return true;
}

/* By thread and group: how well they fit. */
struct fits {
    double of[MOST_THREADS][MOST_GROUPS];
};

/* Any collective that a member stays out of outweighs the leaning towards larger groups. */
static void add_fits(const struct inference *inference, const struct threads *threads,
                     struct fits *fits)
{
    const struct job_rank *rank = threads->rank;
    unsigned tried[MOST_THREADS] = {0};
    const size_t stride = rank->operations.count / (OPERATIONS_TRIED * threads->count) | 1;
    for (size_t i = 0; i < rank->operations.count; i++) {
        const struct operation *operation = &rank->operations.items[i];
        size_t t;
        BISECT(t, threads->count, threads->tracks[t] < operation->track);
        if (!is_gloo_collective(operation) || operation->what.pattern != PATTERN_ALL ||
            tried[t]++ % stride)
            continue;
        for (size_t g = 0; g < threads->facts->group_count; g++) {
            const uint64_t group = threads->facts->groups[g];
            size_t size;
            memberships_find(&inference->listed, group, &size);
            fits->of[t][g] += all_join_in(inference, rank, operation, group)
                                  ? log2((double)size) / OPERATIONS_TRIED / 32
                                  : -1;
        }
    }
}

/* Gives each thread a group, in order and at most two to each, so that the fits add up best. */
static void choose(const struct fits *fits, size_t threads, size_t groups, size_t *group_of)
{
    /* Two threads that fit alike are more likely of one group. */
    static const double pair_bonus = 0.5;
    double best[MOST_THREADS + 1][MOST_GROUPS + 1];
    uint8_t taken[MOST_THREADS + 1][MOST_GROUPS + 1] = {{0}};
    for (size_t t = 0; t <= threads; t++) {
        best[t][0] = t ? -INFINITY : 0;
        for (size_t g = 1; g <= groups; g++) {
            best[t][g] = best[t][g - 1];
            double sum = 0;
            for (size_t n = 1; n <= MIN(t, THREADS_OF_A_GROUP); n++) {
                sum += fits->of[t - n][g - 1] + (n > 1 ? pair_bonus : 0);
                if (best[t - n][g - 1] + sum > best[t][g]) {
                    best[t][g] = best[t - n][g - 1] + sum;
                    taken[t][g] = (uint8_t)n;
                }
            }
        }
    }
    for (size_t t = threads, g = groups; g; g--)
        for (size_t n = taken[t][g]; n; n--)
            group_of[--t] = g - 1;
}

/* Ranks with as many threads and groups most likely run the same code, and choose together. */
static void assign(const struct inference *inference, const struct threads *alike, size_t count)
{
    const size_t groups = alike->facts->group_count;
    const bool has_choice = alike->count < THREADS_OF_A_GROUP * groups;
    struct fits fits = {0};
    size_t group_of[MOST_THREADS] = {0};
    for (size_t i = 0; has_choice && i < count; i++)
        add_fits(inference, &alike[i], &fits);
    choose(&fits, alike->count, groups, group_of);
    for (const struct threads *threads = alike; threads < alike + count; threads++) {
        for (size_t i = 0; i < threads->rank->operations.count; i++) {
            struct operation *operation = &threads->rank->operations.items[i];
            if (!is_gloo_collective(operation))
                continue;
            size_t t;
            BISECT(t, threads->count, threads->tracks[t] < operation->track);
            operation->what.group = threads->facts->groups[group_of[t]];
            operation->guessed = has_choice;
        }
    }
}

/* False if there are more than the rank's groups can have. */
static bool list_threads(struct threads *threads)
{
    for (size_t i = 0; i < threads->rank->operations.count; i++) {
        const struct operation *operation = &threads->rank->operations.items[i];
        size_t t;
        BISECT(t, threads->count, threads->tracks[t] < operation->track);
        if (!is_gloo_collective(operation) ||
            (t < threads->count && threads->tracks[t] == operation->track))
            continue;
        if (threads->count == (size_t)THREADS_OF_A_GROUP * threads->facts->group_count)
            return false;
        memmove(&threads->tracks[t + 1], &threads->tracks[t],
                (threads->count++ - t) * sizeof *threads->tracks);
        threads->tracks[t] = operation->track;
    }
    return true;
}

static bool add_rank(struct inference *inference, struct job_rank *rank, size_t index)
{
    const struct chrome_model *recorded = inference->job->recorded;
    const struct file_facts *facts =
        &recorded->files[recorded->workers[rank->first_worker].file].facts;
    for (size_t i = 0; i < rank->operations.count; i++) {
        struct operation *operation = &rank->operations.items[i];
        if (operation->what.group != NO_GROUP || (!operation->on_device && facts->group_count > 1))
            continue;
        operation->guessed = operation->on_device || !facts->group_count;
        operation->what.group = operation->guessed ? DEFAULT_GROUP : facts->groups[0];
    }
    for (size_t g = 0; g < facts->group_count; g++)
        if (!ARRAY_PUSH(&inference->listed, (struct membership){facts->groups[g], index}))
            return false;
    struct threads threads = {rank, facts};
    return facts->group_count <= 1 || !list_threads(&threads) || !threads.count ||
           ARRAY_PUSH(&inference->open, threads);
}

static int compare_shapes(const void *left, const void *right)
{
    const struct threads *a = left, *b = right;
    return a->count != b->count ? COMPARE(a->count, b->count)
                                : COMPARE(a->facts->group_count, b->facts->group_count);
}

static int by_shape(const void *left, const void *right)
{
    const struct threads *a = left, *b = right;
    const int order = compare_shapes(a, b);
    return order ? order : COMPARE(a->rank->number, b->rank->number);
}

bool groups_infer(struct job *job)
{
    struct inference inference = {job};
    bool failed = false;
    for (size_t i = 0; !failed && i < job->ranks.count; i++)
        failed = !add_rank(&inference, &job->ranks.items[i], i);
    memberships_sort(&inference.listed);
    struct threads *open = inference.open.items;
    array_sort(open, inference.open.count, sizeof *open, by_shape);
    for (size_t first = 0, end = 0; !failed && first < inference.open.count; first = end) {
        while (end < inference.open.count && compare_shapes(&open[first], &open[end]) == 0)
            end++;
        assign(&inference, &open[first], end - first);
    }
    free(inference.listed.items);
    free(open);
    return !failed;
}
