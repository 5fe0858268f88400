#include "analysis/logs/groups.h"

#include "analysis/logs/interleave.h"

#include <assert.h>
#include <stdlib.h>

/* Not derived from memory=, on which the bytes may not depend. */
#define OPEN_GROUPS_LIMIT ((size_t)64 << 20)

/* What lines and groups are sorted by. */
struct line_order {
    int64_t time;
    uint64_t step; /* 0 in a file with times; in one without, about how many lines precede it */
    size_t worker;
    uint64_t line;
};

struct group {
    struct line_order order;
    uint64_t signature;
    struct ranges workers; /* by index */
    char *text;            /* owned; of the earliest line */
    size_t size;
};

/* How far a worker has been read. */
struct progress {
    uint64_t step;
    bool indented; /* its last line */
};

struct grouping {
    const struct log *log;
    log_group_function *each;
    void *arg;

    ARRAY(struct group) groups;
    struct map by_repeat; /* from a signature and k, to an index of `groups` */
    size_t cost;
    size_t first_unshared; /* this span made all groups from here on, since it last joined one */

    struct progress *progress; /* for each worker */
    struct ranges ranks;
};

/* Also for groups, which start with their order. */
static int compare_orders(const void *left, const void *right)
{
    const struct line_order *a = left, *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->step != b->step)
        return COMPARE(a->step, b->step);
    return a->worker != b->worker ? COMPARE(a->worker, b->worker) : COMPARE(a->line, b->line);
}

static uint64_t repeat_key(uint64_t signature, uint64_t repeat)
{
    return signature + repeat * UINT64_C(0x9e3779b97f4a7c15);
}

/* Whether there is such a group, and it has this worker; SIZE_MAX stands for any. */
static bool group_has(const struct grouping *grouping, uint64_t signature, uint64_t repeat,
                      size_t worker)
{
    const uint64_t *index = map_find(&grouping->by_repeat, repeat_key(signature, repeat));
    return index && (worker == SIZE_MAX ||
                     ranges_contain(&grouping->groups.items[*index].workers, (uint32_t)worker));
}

/* The key of the first group that the worker is not in. It is in all before, so bisection works. */
static uint64_t next_repeat(const struct grouping *grouping, uint64_t signature, size_t worker)
{
    size_t low = 0, high = 0, more;
    for (; group_has(grouping, signature, high, worker); high = 2 * high + 1)
        low = high + 1;
    BISECT(more, high - low, group_has(grouping, signature, low + more, worker));
    return repeat_key(signature, low + more);
}

static size_t group_cost(const struct group *group)
{
    const size_t overhead = 256;
    return overhead + group->size + group->workers.count * sizeof(struct range);
}

static void release_group(struct group *group)
{
    ranges_release(&group->workers);
    free(group->text);
    group->text = NULL;
}

static int close_group(struct grouping *grouping, const struct group *group, struct error *err)
{
    const struct log_worker *workers = grouping->log->workers.items;
    grouping->ranks.count = 0;
    for (size_t r = 0; r < group->workers.count; r++)
        for (size_t i = group->workers.items[r].first; i <= group->workers.items[r].last; i++)
            if (!ranges_add(&grouping->ranks, workers[i].id.rank, workers[i].id.rank))
                return FAIL_MEMORY(err);
    return grouping->each(grouping->arg, &grouping->ranks, (struct str){group->text, group->size},
                          err);
}

/* Closes the oldest groups, until the rest cost at most `limit`. */
static int close_oldest(struct grouping *grouping, size_t limit, struct error *err)
{
    struct group *groups = grouping->groups.items;
    array_sort(groups, grouping->groups.count, sizeof *groups, compare_orders);
    size_t gone = 0;
    for (; gone < grouping->groups.count && grouping->cost > limit; gone++) {
        if (close_group(grouping, &groups[gone], err) < 0)
            return error_code(err);
        grouping->cost -= group_cost(&groups[gone]);
        release_group(&groups[gone]);
    }
    grouping->groups.count -= gone;
    grouping->first_unshared = grouping->groups.count;
    if (gone)
        memmove(groups, groups + gone, grouping->groups.count * sizeof *groups);
    map_release(&grouping->by_repeat);
    for (size_t i = 0; i < grouping->groups.count; i++) {
        uint64_t *index =
            map_put(&grouping->by_repeat, next_repeat(grouping, groups[i].signature, SIZE_MAX));
        if (!index)
            return FAIL_MEMORY(err);
        *index = i;
    }
    return 0;
}

static bool set_first_line(struct group *group, struct line_order order, struct str text)
{
    if (!group->text || text.size > group->size) {
        char *grown = realloc(group->text, text.size + 1);
        if (!grown)
            return false;
        group->text = grown;
    }
    memcpy(group->text, text.data, text.size);
    group->size = text.size;
    group->order = order;
    return true;
}

/* The group that the line has joined, or NULL without memory. */
static const struct group *join_group(struct grouping *grouping, struct line_order order,
                                      uint64_t hash, struct str text)
{
    const size_t known = grouping->by_repeat.count;
    uint64_t *index = map_put(&grouping->by_repeat, next_repeat(grouping, hash, order.worker));
    if (!index)
        return NULL;
    const bool is_new = grouping->by_repeat.count > known;
    if (is_new) {
        *index = grouping->groups.count;
        if (!ARRAY_PUSH(&grouping->groups, (struct group){.signature = hash}))
            return NULL;
    }
    struct group *group = &grouping->groups.items[*index];
    grouping->cost -= is_new ? 0 : group_cost(group);
    if ((is_new || (!order.step && compare_orders(&order, &group->order) < 0)) &&
        !set_first_line(group, order, text))
        return NULL;
    if (!ranges_add(&group->workers, (uint32_t)order.worker, (uint32_t)order.worker))
        return NULL;
    grouping->cost += group_cost(group);
    return group;
}

/* Without times, a line goes behind the last that its rank shares. A traceback is one step. */
static uint64_t next_step(struct progress *progress, bool indented)
{
    progress->step += !progress->step || (!indented && !progress->indented);
    progress->indented = indented;
    return progress->step;
}

/* What a rank wrote on its own goes in front of the next line that it shares, which is at `step`.
 */
static void move_unshared_before(struct grouping *grouping, uint64_t step)
{
    for (size_t i = grouping->first_unshared; i < grouping->groups.count; i++)
        grouping->groups.items[i].order.step = MIN(grouping->groups.items[i].order.step, step - 1);
}

static int add_span(void *arg, const struct hashed_span *span, struct error *err)
{
    struct grouping *grouping = arg;
    struct progress *progress = &grouping->progress[span->worker];
    const bool timed = log_worker_timed(&grouping->log->workers.items[span->worker]);
    struct str rest = buf_str(&span->text);
    grouping->first_unshared = grouping->groups.count;
    for (size_t i = 0; i < span->lines.count; i++) {
        const struct hashed_line *line = &span->lines.items[i];
        const struct line_order order = {line->time,
                                         timed ? 0 : next_step(progress, line->indented),
                                         span->worker, line->number};
        const size_t known = grouping->groups.count;
        const struct group *group =
            join_group(grouping, order, line->signature, (struct str){rest.data, line->size});
        rest = str_from(rest, line->size);
        if (!group)
            return FAIL_MEMORY(err);
        if (grouping->groups.count == known) {
            if (order.step && group->order.step) {
                move_unshared_before(grouping, group->order.step);
                progress->step = group->order.step;
            }
            grouping->first_unshared = known;
        }
        if (grouping->cost > OPEN_GROUPS_LIMIT &&
            close_oldest(grouping, OPEN_GROUPS_LIMIT / 2, err) < 0)
            return error_code(err);
    }
    return 0;
}

static void release_grouping(struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->groups.count; i++)
        release_group(&grouping->groups.items[i]);
    free(grouping->groups.items);
    map_release(&grouping->by_repeat);
    free(grouping->progress);
    ranges_release(&grouping->ranks);
}

int log_groups(const struct scope *scope, const struct log *log, log_group_function *each,
               void *arg, struct error *err)
{
    struct grouping grouping = {log, each, arg};
    grouping.progress = array_new(log->workers.count, sizeof *grouping.progress);
    int result =
        grouping.progress ? log_interleave(scope, log, add_span, &grouping, err) : FAIL_MEMORY(err);
    if (result == 0)
        result = close_oldest(&grouping, 0, err);
    assert(result < 0 || (grouping.groups.count == 0 && grouping.cost == 0));
    release_grouping(&grouping);
    return result;
}
