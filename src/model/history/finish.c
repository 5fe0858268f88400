/* Puts the records in order, and works out who belongs to each group. */
#include "model/history/record.h"

#include <assert.h>
#include <stdlib.h>

#define DROPPED UINT32_MAX

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* When the middle record begins; 0 if none has a time. */
static bool find_usual_start(const struct history *history, int64_t *start)
{
    int64_t *times = array_new(history->ranks.count, sizeof *times);
    if (!times)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < history->ranks.count; i++)
        if (history->ranks.items[i].first_time)
            times[count++] = history->ranks.items[i].first_time;
    array_sort(times, count, sizeof *times, compare_times);
    *start = count ? times[(count - 1) / 2] : 0;
    free(times);
    return true;
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(((const struct history_rank *)a)->rank, ((const struct history_rank *)b)->rank);
}

/* A record that ends more than a timeout before most others begin was left by an earlier job. */
static bool settle_ranks(struct history *history)
{
    int64_t start;
    if (!find_usual_start(history, &start))
        return false;
    array_sort(history->ranks.items, history->ranks.count, sizeof *history->ranks.items,
               compare_ranks);
    size_t kept = 0;
    for (size_t i = 0; i < history->ranks.count; i++) {
        const struct history_rank rank = history->ranks.items[i];
        assert(!kept || history->ranks.items[kept - 1].rank < rank.rank);
        const int64_t timeout = rank.current.timeout;
        if (!ranges_add(&history->named, rank.rank, rank.rank))
            return false;
        if (!rank.last_time || !timeout || start - rank.last_time <= timeout)
            history->ranks.items[kept++] = rank;
        else if (!ranges_add(&history->outdated, rank.rank, rank.rank))
            return false;
    }
    history->ranks.count = kept;
    return true;
}

struct numbered_group {
    struct history_group group;
    uint32_t id;
};

/* By name, and of one name the group without a list of members last. */
static int compare_groups(const void *a, const void *b)
{
    const struct history_group *left = a, *right = b;
    int order = compare_naturally(left->name, right->name);
    if (!order)
        order = strcmp(left->name, right->name);
    if (!order)
        order = COMPARE(right->listed, left->listed);
    for (size_t i = 0; !order && i < MIN(left->ranks.count, right->ranks.count); i++) {
        const struct range one = left->ranks.items[i], other = right->ranks.items[i];
        order = one.first != other.first ? COMPARE(one.first, other.first)
                                         : COMPARE(one.last, other.last);
    }
    return order ? order : COMPARE(left->ranks.count, right->ranks.count);
}

/* Keeps a group, or joins it to the one before if that has the same name and lists the members. */
static uint32_t keep_group(struct history *history, const struct history_group *group)
{
    struct history_group *groups = history->groups.items;
    const size_t count = history->groups.count;
    if (group->listed || !count || strcmp(groups[count - 1].name, group->name) != 0) {
        groups[history->groups.count++] = *group;
        return (uint32_t)count;
    }
    const bool ambiguous = count > 1 && strcmp(groups[count - 2].name, group->name) == 0;
    groups[count - 1].miscounted |= group->miscounted || ambiguous;
    groups[count - 1].has_transfers |= group->has_transfers;
    return (uint32_t)count - 1;
}

/* `places` comes with 0 for each group that is in use, and leaves with each one's new index. */
static bool sort_groups(struct history *history, uint32_t *places)
{
    const size_t count = history->groups.count;
    struct numbered_group *all = array_new(count, sizeof *all);
    if (!all)
        return false;
    for (uint32_t i = 0; i < count; i++)
        all[i] = (struct numbered_group){history->groups.items[i], i};
    array_sort(all, count, sizeof *all, compare_groups);
    history->groups.count = 0;
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        struct ranges *ranks = &all[i].group.ranks;
        if (ranks->count)
            fits &= ranges_add(&history->named, 0, ranks->items[ranks->count - 1].last);
        const bool needed =
            places[all[i].id] != DROPPED || (i + 1 < count && !all[i + 1].group.listed &&
                                             strcmp(all[i].group.name, all[i + 1].group.name) == 0);
        if (needed)
            places[all[i].id] = keep_group(history, &all[i].group);
        else
            ranges_release(ranks);
    }
    free(all);
    return fits;
}

static int compare_members(const void *a, const void *b)
{
    const struct history_member *left = a, *right = b;
    return left->group != right->group ? COMPARE(left->group, right->group)
                                       : COMPARE(left->rank, right->rank);
}

static int compare_transfers(const void *a, const void *b)
{
    const struct history_transfer *left = a, *right = b;
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    if (left->operation.group != right->operation.group)
        return COMPARE(left->operation.group, right->operation.group);
    if (left->operation.peer != right->operation.peer)
        return COMPARE(left->operation.peer, right->operation.peer);
    return COMPARE(left->operation.time, right->operation.time);
}

/* Turns ranks into indexes, and groups into their new places. */
static void renumber(struct history *history, const uint32_t *places)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->members.count; i++) {
        struct history_member member = history->members.items[i];
        member.group = places[member.group];
        member.rank = history_find_rank(history, member.rank);
        if (member.group != DROPPED && member.rank != NO_PEER)
            history->members.items[kept++] = member;
    }
    history->members.count = kept;
    array_sort(history->members.items, kept, sizeof(struct history_member), compare_members);
    kept = 0;
    for (size_t i = 0; i < history->transfers.count; i++) {
        struct history_transfer transfer = history->transfers.items[i];
        transfer.operation.group = places[transfer.operation.group];
        transfer.rank = history_find_rank(history, transfer.rank);
        if (transfer.rank != NO_PEER)
            history->transfers.items[kept++] = transfer;
    }
    history->transfers.count = kept;
    array_sort(history->transfers.items, kept, sizeof(struct history_transfer), compare_transfers);
    for (size_t i = 0; i < history->ranks.count; i++) {
        struct history_rank *rank = &history->ranks.items[i];
        if (rank->has_current)
            rank->current.group = places[rank->current.group];
    }
}

static bool settle_groups(struct history *history)
{
    uint32_t *places = array_new(history->groups.count, sizeof *places);
    if (!places)
        return false;
    for (size_t i = 0; i < history->groups.count; i++)
        places[i] = history->groups.items[i].has_transfers ? 0 : DROPPED;
    for (size_t i = 0; i < history->members.count; i++)
        if (history->members.items[i].first)
            places[history->members.items[i].group] = 0;
    const bool fits = sort_groups(history, places);
    if (fits)
        renumber(history, places);
    free(places);
    return fits;
}

/* Adds to `out` those of `ranks` that have no record. */
static bool find_unrecorded(const struct history *history, const struct ranges *ranks,
                            struct ranges *out)
{
    for (size_t i = 0; i < ranks->count; i++) {
        const struct range range = ranks->items[i];
        uint64_t next = range.first;
        size_t at;
        BISECT(at, history->ranks.count, history->ranks.items[at].rank < range.first);
        for (; at < history->ranks.count && history->ranks.items[at].rank <= range.last; at++) {
            const uint32_t rank = history->ranks.items[at].rank;
            if (next < rank && !ranges_add(out, (uint32_t)next, rank - 1))
                return false;
            next = rank + UINT64_C(1);
        }
        if (next <= range.last && !ranges_add(out, (uint32_t)next, range.last))
            return false;
    }
    return true;
}

/*
 * A bare count may be that of the group's sends and receives, so it is believed only where there
 * are none, and where it is no higher than what others recorded.
 */
static void check_members(struct history *history, struct history_group *group,
                          struct history_member *members, size_t count)
{
    uint64_t highest = 0;
    size_t recorded = 0, restarted = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t rank = history->ranks.items[members[i].rank].rank;
        group->miscounted |= group->listed && !ranges_contain(&group->ranks, rank);
        recorded += members[i].first != 0;
        restarted += members[i].restarted;
        if (members[i].first)
            highest = MAX(highest, members[i].entered);
    }
    group->miscounted |= restarted && restarted < recorded;
    for (size_t i = 0; i < count; i++)
        if (!members[i].first && (group->has_transfers || members[i].entered > highest))
            members[i] = (struct history_member){members[i].group, members[i].rank};
}

/* Appends a member for each rank of the group that has a record. `seen` are those that it has. */
static bool complete_group(struct history *history, uint32_t index, struct history_member *seen,
                           size_t count)
{
    struct history_group *group = &history->groups.items[index];
    check_members(history, group, seen, count);
    const struct ranges *named = &history->named;
    bool fits = !group->everyone || !named->count ||
                ranges_add(&group->ranks, 0, named->items[named->count - 1].last);
    group->listed |= group->everyone;
    for (size_t i = 0; fits && i < count; i++) {
        const uint32_t rank = history->ranks.items[seen[i].rank].rank;
        fits = ranges_add(&group->ranks, rank, rank);
    }
    const struct history_member *const end = seen + count;
    for (size_t i = 0; fits && i < group->ranks.count; i++) {
        const struct range range = group->ranks.items[i];
        size_t at;
        BISECT(at, history->ranks.count, history->ranks.items[at].rank < range.first);
        for (; fits && at < history->ranks.count && history->ranks.items[at].rank <= range.last;
             at++) {
            struct history_member member = {index, (uint32_t)at,
                                            .placed = history->ranks.items[at].complete};
            while (seen < end && seen->rank == at)
                member = *seen++;
            fits = ARRAY_PUSH(&history->members, member);
            group->member_count += fits;
        }
    }
    fits = fits && find_unrecorded(history, &group->ranks, &group->unrecorded);
    history->ranges_cost += group->unrecorded.capacity * sizeof(struct range);
    return fits;
}

static bool settle_members(struct history *history)
{
    struct history_member none, *seen = history->members.items;
    const size_t count = history->members.count;
    history->members.items = NULL;
    history->members.count = history->members.capacity = 0;
    bool fits = ARRAY_RESERVE(&history->members, 1);
    size_t start = 0, end = 0;
    for (uint32_t group = 0; fits && group < history->groups.count; group++, start = end) {
        while (end < count && seen[end].group == group)
            end++;
        fits = complete_group(history, group, seen ? seen + start : &none, end - start);
    }
    free(seen);
    return fits;
}

static int compare_spans(const void *a, const void *b)
{
    return COMPARE(((const struct history_span *)a)->first,
                   ((const struct history_span *)b)->first);
}

/* There is room for a span for each member. */
static void add_spans(struct history *history, struct history_group *group)
{
    struct history_span *spans = history->spans.items + history->spans.count;
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (member->first)
            spans[count++] = (struct history_span){member->group, member->first,
                                                   member->entered - member->first + 1};
    }
    array_sort(spans, count, sizeof *spans, compare_spans);
    for (size_t i = 0; i < count; i++) {
        struct history_span *last = &spans[kept ? kept - 1 : 0];
        if (kept && spans[i].first <= last->first + last->count)
            last->count = MAX(last->count, spans[i].first + spans[i].count - last->first);
        else
            spans[kept++] = spans[i];
    }
    for (size_t i = 0; i < kept; i++) {
        spans[i].before = history->collective_count;
        history->collective_count += spans[i].count;
    }
    group->spans = spans;
    group->span_count = kept;
    history->spans.count += kept;
}

/* Members without an operation take room too, and there may be many more of those. */
static int claim_members(struct history *history, struct error *err)
{
    struct claim *claim = history->claim;
    history->claim = NULL;
    size_t members = history->members.count;
    for (size_t i = 0; i < history->groups.count; i++) {
        const struct history_group *group = &history->groups.items[i];
        members +=
            MIN(group->everyone ? UINT64_MAX : ranges_size(&group->ranks), history->ranks.count);
    }
    const size_t more = members * (sizeof(struct history_member) + sizeof(struct history_span));
    return claim ? claim_raise(claim, history_cost(history) + more, err) : 0;
}

int history_finish(struct history *history, struct error *err)
{
    struct ranges *named = &history->named;
    if (!settle_ranks(history) || !settle_groups(history) ||
        (named->count && !ranges_add(named, 0, named->items[named->count - 1].last)) ||
        !find_unrecorded(history, named, &history->unrecorded))
        return FAIL_MEMORY(err);
    if (claim_members(history, err) < 0)
        return error_code(err);
    if (!settle_members(history) || !ARRAY_RESERVE(&history->spans, history->members.count))
        return FAIL_MEMORY(err);
    struct history_member *members = history->members.items;
    for (size_t i = 0; i < history->groups.count; i++) {
        struct history_group *group = &history->groups.items[i];
        group->members = members;
        members += group->member_count;
        add_spans(history, group);
    }
    map_release(&history->group_ids);
    map_release(&history->signature_ids);
    return 0;
}
