/*
 * grouped.log. The k-th time that a rank says something joins the k-th time of the other ranks, and
 * a group stands where its earliest line would.
 *
 * All ranks are read side by side. When the open groups outgrow their room, the older half is
 * written out: a rank that says the same only later starts a new group, and nothing is lost.
 */
#include "formats/logs/views.h"

#include "base/hash.h"
#include "formats/logs/digest.h"
#include "formats/logs/recital.h"

#include <stdlib.h>

/* Not derived from memory=, on which the bytes may not depend. */
#define GROUPING_ROOM ((size_t)64 << 20)

/* Where a line stands. */
struct spot {
    int64_t key;
    uint64_t step; /* 0 in a file with times; in one without, about how many lines precede it */
    size_t worker;
    uint64_t line;
};

struct group {
    struct spot spot;
    uint64_t likeness;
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
    struct spool_writer *writer;
    int64_t written;

    ARRAY(struct group) groups;
    struct map by_repeat; /* from a likeness and k, to an index of `groups` */
    size_t cost;
    size_t first_unshared; /* this passage made all groups from here on, since it last joined one */

    struct progress *progress; /* for each worker */
    struct ranges ranks;
    struct buf label, piece;
};

/* Also for groups, which start with their spot. */
static int compare_spots(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    if (a->step != b->step)
        return COMPARE(a->step, b->step);
    return a->worker != b->worker ? COMPARE(a->worker, b->worker) : COMPARE(a->line, b->line);
}

static uint64_t repeat_key(uint64_t likeness, uint64_t repeat)
{
    return likeness + repeat * UINT64_C(0x9e3779b97f4a7c15);
}

/* Whether there is such a group, and it has this worker; SIZE_MAX stands for any. */
static bool has_said(const struct grouping *grouping, uint64_t likeness, uint64_t repeat,
                     size_t worker)
{
    const uint64_t *index = map_find(&grouping->by_repeat, repeat_key(likeness, repeat));
    return index && (worker == SIZE_MAX ||
                     ranges_contain(&grouping->groups.items[*index].workers, (uint32_t)worker));
}

/* The key of the first group that the worker is not in. It is in all before, so bisection works. */
static uint64_t next_repeat(const struct grouping *grouping, uint64_t likeness, size_t worker)
{
    size_t low = 0, high = 0, more;
    for (; has_said(grouping, likeness, high, worker); high = 2 * high + 1)
        low = high + 1;
    BISECT(more, high - low, has_said(grouping, likeness, low + more, worker));
    return repeat_key(likeness, low + more);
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

static int write_group(struct grouping *grouping, const struct group *group, struct error *err)
{
    const struct log_worker *workers = grouping->log->workers.items;
    grouping->ranks.count = 0;
    for (size_t r = 0; r < group->workers.count; r++)
        for (size_t i = group->workers.items[r].first; i <= group->workers.items[r].last; i++)
            if (!ranges_add(&grouping->ranks, workers[i].worker.rank, workers[i].worker.rank))
                return FAIL_MEMORY(err);
    grouping->label.size = 0;
    ranges_format(&grouping->ranks, &grouping->label);
    piece_begin(&grouping->piece);
    line_print(&grouping->piece, buf_str(&grouping->label), (struct str){group->text, group->size});
    grouping->piece.failed |= grouping->label.failed;
    return piece_end(&grouping->piece, grouping->writer, grouping->written++, err);
}

/* Writes the oldest groups, until the rest cost at most `room`. */
static int write_oldest(struct grouping *grouping, size_t room, struct error *err)
{
    struct group *groups = grouping->groups.items;
    array_sort(groups, grouping->groups.count, sizeof *groups, compare_spots);
    size_t gone = 0;
    for (; gone < grouping->groups.count && grouping->cost > room; gone++) {
        if (write_group(grouping, &groups[gone], err) < 0)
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
            map_put(&grouping->by_repeat, next_repeat(grouping, groups[i].likeness, SIZE_MAX));
        if (!index)
            return FAIL_MEMORY(err);
        *index = i;
    }
    return 0;
}

static bool set_first_line(struct group *group, struct spot spot, struct str text)
{
    if (!group->text || text.size > group->size) {
        char *room = realloc(group->text, text.size + 1);
        if (!room)
            return false;
        group->text = room;
    }
    memcpy(group->text, text.data, text.size);
    group->size = text.size;
    group->spot = spot;
    return true;
}

/* The group that the line has joined, or NULL without memory. */
static const struct group *join_group(struct grouping *grouping, struct spot spot, uint64_t hash,
                                      struct str text)
{
    const size_t known = grouping->by_repeat.count;
    uint64_t *index = map_put(&grouping->by_repeat, next_repeat(grouping, hash, spot.worker));
    if (!index)
        return NULL;
    const bool is_new = grouping->by_repeat.count > known;
    if (is_new) {
        *index = grouping->groups.count;
        if (!ARRAY_PUSH(&grouping->groups, (struct group){.likeness = hash}))
            return NULL;
    }
    struct group *group = &grouping->groups.items[*index];
    grouping->cost -= is_new ? 0 : group_cost(group);
    if ((is_new || (!spot.step && compare_spots(&spot, &group->spot) < 0)) &&
        !set_first_line(group, spot, text))
        return NULL;
    if (!ranges_add(&group->workers, (uint32_t)spot.worker, (uint32_t)spot.worker))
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

/* What a rank said on its own goes in front of the next line that it shares, which is at `step`. */
static void pull_back(struct grouping *grouping, uint64_t step)
{
    for (size_t i = grouping->first_unshared; i < grouping->groups.count; i++)
        grouping->groups.items[i].spot.step = MIN(grouping->groups.items[i].spot.step, step - 1);
}

static int take_passage(void *arg, const struct passage *passage, struct error *err)
{
    struct grouping *grouping = arg;
    struct progress *progress = &grouping->progress[passage->worker];
    const bool timed = is_timed(&grouping->log->workers.items[passage->worker]);
    struct str rest = buf_str(&passage->text);
    grouping->first_unshared = grouping->groups.count;
    for (size_t i = 0; i < passage->lines.count; i++) {
        const struct recited_line *line = &passage->lines.items[i];
        const struct spot spot = {line->key, timed ? 0 : next_step(progress, line->indented),
                                  passage->worker, line->number};
        const size_t known = grouping->groups.count;
        const struct group *group =
            join_group(grouping, spot, line->likeness, (struct str){rest.data, line->size});
        rest = str_from(rest, line->size);
        if (!group)
            return FAIL_MEMORY(err);
        if (grouping->groups.count == known) {
            if (spot.step && group->spot.step) {
                pull_back(grouping, group->spot.step);
                progress->step = group->spot.step;
            }
            grouping->first_unshared = known;
        }
        if (grouping->cost > GROUPING_ROOM && write_oldest(grouping, GROUPING_ROOM / 2, err) < 0)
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
    buf_release(&grouping->label);
    buf_release(&grouping->piece);
}

static int write_grouped(const struct scope *scope, const struct log *log, struct spool *spool,
                         struct error *err)
{
    struct grouping grouping = {.log = log, .writer = spool_writer(spool, 0, err)};
    if (!grouping.writer)
        return error_code(err);
    grouping.progress = array_new(log->workers.count, sizeof *grouping.progress);
    int result =
        grouping.progress ? recite(scope, log, take_passage, &grouping, err) : FAIL_MEMORY(err);
    if (result == 0)
        result = write_oldest(&grouping, 0, err);
    release_grouping(&grouping);
    return result;
}

struct content *grouped_log_open(const struct scope *scope, struct error *err)
{
    static const struct digest_kind kind = {"grouped.log", write_grouped};
    return digest_open(scope, &kind, err);
}
