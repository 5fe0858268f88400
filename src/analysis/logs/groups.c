#include "analysis/logs/groups.h"

#include "analysis/logs/interleave.h"
#include "analysis/logs/line_order.h"

#include <assert.h>
#include <stdlib.h>

/* Not derived from memory=, on which the bytes may not depend. */
#define OPEN_GROUPS_LIMIT ((size_t)64 << 20)

enum {
    PREFETCH = 8 /* how many lookups ahead of the one that is made */
};

/* What a group needs once a second worker has joined it. */
struct shared_group {
    struct ranges workers; /* by index */
    struct buf text;       /* of the earliest line, if that came later than the first */
};

struct group {
    struct line_order order;
    uint64_t signature;
    struct shared_group *shared; /* owned; NULL while it has only the worker of its order */
    uint32_t offset, size;       /* of its first line, in `texts` */
    bool closed;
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

    ARRAY(struct group) groups; /* as they were made */
    struct buf texts;           /* in the same order */
    struct map by_repeat;       /* from a signature and k, to an index of `groups` */
    size_t cost;
    size_t first_unshared; /* this span made all groups from here on, since it last joined one */

    struct progress *progress; /* for each worker */
    struct ranges ranks;
};

static uint64_t repeat_key(uint64_t signature, uint64_t repeat)
{
    return signature + repeat * UINT64_C(0x9e3779b97f4a7c15);
}

/* Whether there is such a group, and it has this worker; SIZE_MAX stands for any. */
static bool group_has(const struct grouping *grouping, uint64_t signature, uint64_t repeat,
                      size_t worker)
{
    const uint64_t *index = map_find(&grouping->by_repeat, repeat_key(signature, repeat));
    if (!index || worker == SIZE_MAX)
        return index;
    const struct group *group = &grouping->groups.items[*index];
    return group->shared ? ranges_contain(&group->shared->workers, (uint32_t)worker)
                         : group->order.worker == worker;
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

static struct str text_of(const struct grouping *grouping, const struct group *group)
{
    return group->shared && group->shared->text.data
               ? buf_str(&group->shared->text)
               : (struct str){grouping->texts.data + group->offset, group->size};
}

static size_t group_cost(const struct grouping *grouping, const struct group *group)
{
    const size_t overhead = 256, ranges = group->shared ? group->shared->workers.count : 1;
    return overhead + text_of(grouping, group).size + ranges * sizeof(struct range);
}

static void release_group(struct group *group)
{
    if (group->shared) {
        ranges_release(&group->shared->workers);
        buf_release(&group->shared->text);
        free(group->shared);
        group->shared = NULL;
    }
}

static int close_group(struct grouping *grouping, struct group *group, struct error *err)
{
    const struct log_worker *workers = grouping->log->workers.items;
    struct range only = {(uint32_t)group->order.worker, (uint32_t)group->order.worker};
    const struct ranges members =
        group->shared ? group->shared->workers : (struct ranges){&only, 1};
    grouping->ranks.count = 0;
    for (size_t r = 0; r < members.count; r++)
        for (size_t i = members.items[r].first; i <= members.items[r].last; i++)
            if (!ranges_add(&grouping->ranks, workers[i].id.rank, workers[i].id.rank))
                return FAIL_MEMORY(err);
    const int result =
        grouping->each(grouping->arg, &grouping->ranks, text_of(grouping, group), err);
    grouping->cost -= group_cost(grouping, group);
    group->closed = true;
    release_group(group);
    return result;
}

/* Moves the open groups and their texts to the front. */
static void drop_closed(struct grouping *grouping)
{
    size_t count = 0;
    uint32_t offset = 0;
    for (size_t i = 0; i < grouping->groups.count; i++) {
        struct group group = grouping->groups.items[i];
        if (group.closed)
            continue;
        if (group.shared && group.shared->text.data)
            group.size = 0;
        memmove(grouping->texts.data + offset, grouping->texts.data + group.offset, group.size);
        group.offset = offset;
        offset += group.size;
        grouping->groups.items[count++] = group;
    }
    grouping->groups.count = grouping->first_unshared = count;
    grouping->texts.size = offset;
}

static int index_groups(struct grouping *grouping, struct error *err)
{
    const struct group *groups = grouping->groups.items;
    map_clear(&grouping->by_repeat);
    for (size_t i = 0; i < grouping->groups.count; i++) {
        if (i + PREFETCH < grouping->groups.count)
            map_prefetch(&grouping->by_repeat, repeat_key(groups[i + PREFETCH].signature, 0));
        uint64_t *index =
            map_put(&grouping->by_repeat, next_repeat(grouping, groups[i].signature, SIZE_MAX));
        if (!index)
            return FAIL_MEMORY(err);
        *index = i;
    }
    return 0;
}

/* Closes the oldest groups, until the rest cost at most `limit`. */
static int close_oldest(struct grouping *grouping, size_t limit, struct error *err)
{
    struct line_queue queue;
    int result = line_queue_init(&queue, grouping->groups.items, grouping->groups.count,
                                 sizeof(struct group))
                     ? 0
                     : FAIL_MEMORY(err);
    while (result == 0 && grouping->cost > limit)
        result = close_group(grouping, line_queue_pop(&queue), err);
    line_queue_release(&queue);
    drop_closed(grouping);
    return result < 0 ? result : index_groups(grouping, err);
}

/* This and the next return the line's group, or NULL without memory. */
static const struct group *start_group(struct grouping *grouping, struct line_order order,
                                       uint64_t signature, struct str text)
{
    const struct group group = {order, signature, NULL, (uint32_t)grouping->texts.size,
                                (uint32_t)text.size};
    char *room = buf_room(&grouping->texts, text.size);
    if (!room || !ARRAY_PUSH(&grouping->groups, group))
        return NULL;
    memcpy(room, text.data, text.size);
    grouping->texts.size += text.size;
    grouping->cost += group_cost(grouping, &group);
    return &grouping->groups.items[grouping->groups.count - 1];
}

static const struct group *share_group(struct grouping *grouping, struct group *group,
                                       struct line_order order, struct str text)
{
    grouping->cost -= group_cost(grouping, group);
    if (!group->shared) {
        const uint32_t first = (uint32_t)group->order.worker;
        group->shared = calloc(1, sizeof *group->shared);
        if (!group->shared || !ranges_add(&group->shared->workers, first, first))
            return NULL;
    }
    struct shared_group *shared = group->shared;
    if (!order.step && line_is_before(&order, &group->order)) {
        group->order = order;
        shared->text.size = 0;
        if (!buf_room(&shared->text, text.size))
            return NULL;
        buf_str_add(&shared->text, text);
    }
    if (!ranges_add(&shared->workers, (uint32_t)order.worker, (uint32_t)order.worker))
        return NULL;
    grouping->cost += group_cost(grouping, group);
    return group;
}

static const struct group *join_group(struct grouping *grouping, struct line_order order,
                                      uint64_t signature, struct str text)
{
    const size_t known = grouping->by_repeat.count;
    uint64_t *index = map_put(&grouping->by_repeat, next_repeat(grouping, signature, order.worker));
    if (!index)
        return NULL;
    if (grouping->by_repeat.count == known)
        return share_group(grouping, &grouping->groups.items[*index], order, text);
    *index = grouping->groups.count;
    return start_group(grouping, order, signature, text);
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
        if (i + PREFETCH < span->lines.count)
            map_prefetch(&grouping->by_repeat, repeat_key(line[PREFETCH].signature, 0));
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
        if (MAX(grouping->cost, grouping->texts.size) > OPEN_GROUPS_LIMIT &&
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
    buf_release(&grouping->texts);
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
