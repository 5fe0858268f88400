#include "analysis/hangs/standstill.h"

#include <stdlib.h>

/* What a group's members have in common. */
struct front {
    uint32_t group;
    uint64_t least, most; /* the last collectives that they have entered */
    uint64_t finished;    /* the last that any has finished */
    uint64_t awaited;     /* the last that any waits in; 0 if none does */
    uint64_t head;        /* the first that is some member's current operation; or 0 */
    int64_t since;        /* when the first began to wait; INT64_MAX if unknown */
    bool has_unplaced, has_unrecorded;
};

static const struct history_rank *rank_of(const struct standstill *still,
                                          const struct history_member *member)
{
    return &still->history->ranks.items[member->rank];
}

static enum operation_kind kind_of(const struct history *history,
                                   const struct history_operation *operation)
{
    return history->signatures.items[operation->signature].kind;
}

static bool is_unfinished(const struct history_rank *rank)
{
    return rank->has_current && rank->current.state != OPERATION_FINISHED;
}

/* The member's current operation, if that is an unfinished collective of this group. */
static const struct history_operation *current_here(const struct standstill *still,
                                                    const struct history_member *member)
{
    const struct history_rank *rank = rank_of(still, member);
    const bool here = is_unfinished(rank) && rank->current.group == member->group &&
                      is_collective_kind(kind_of(still->history, &rank->current));
    return here ? &rank->current : NULL;
}

static void take_stance(struct standstill *still, uint32_t rank, enum stance stance)
{
    still->ranks[rank].stance = MAX(still->ranks[rank].stance, stance);
}

static uint32_t group_node(const struct standstill *still, uint32_t group)
{
    return (uint32_t)still->history->ranks.count + group;
}

/* Of the collectives that a rank is missed in, the one that was waited in first says most. */
static void blame(struct standstill *still, uint32_t rank, const struct front *front,
                  uint64_t sequence)
{
    struct standing *standing = &still->ranks[rank];
    standing->awaited = true;
    if (standing->sequence && standing->since <= front->since)
        return;
    standing->group = front->group;
    standing->sequence = sequence;
    standing->since = front->since;
}

static void mark_stuck(struct standstill *still, const struct history_member *member)
{
    struct standing *standing = &still->ranks[member->rank];
    const struct history_operation *current = current_here(still, member);
    if (current || standing->stance != STANCE_STUCK) {
        standing->group = member->group;
        standing->sequence = current ? current->sequence : member->first_unmet;
        standing->since = INT64_MIN;
    }
    take_stance(still, member->rank, STANCE_STUCK);
}

static bool is_stale(const struct standstill *still, const struct history_member *member)
{
    return still->ranks[member->rank].stance == STANCE_STALE;
}

/* Nobody finishes a meeting alone, so a record that ends before one that is over is an old one. */
static void find_stale(struct standstill *still, const struct history_group *group)
{
    uint64_t met = 0;
    for (size_t i = 0; i < group->member_count; i++)
        met = MAX(met, group->members[i].met);
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (member->first && member->entered < met)
            take_stance(still, member->rank, STANCE_STALE);
    }
}

static struct front find_front(const struct standstill *still, uint32_t index)
{
    const struct history_group *group = &still->history->groups.items[index];
    struct front front = {index, UINT64_MAX, .since = INT64_MAX,
                          .has_unrecorded = group->unrecorded.count};
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        front.has_unrecorded |= is_stale(still, member);
        front.has_unplaced |= !member->placed;
        if (!member->placed || is_stale(still, member))
            continue;
        front.least = MIN(front.least, member->entered);
        front.most = MAX(front.most, member->entered);
        front.finished = MAX(front.finished, member->finished);
        if (member->entered > member->finished)
            front.awaited = MAX(front.awaited, member->entered);
        const struct history_operation *current = current_here(still, member);
        if (current && (!front.head || current->sequence < front.head))
            front.head = current->sequence;
    }
    const uint64_t waited_in = still->history->blind ? front.most : front.head;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_operation *current = current_here(still, &group->members[i]);
        if (current && current->sequence == waited_in && current->time)
            front.since = MIN(front.since, current->time);
    }
    return front;
}

static bool is_at_head(const struct standstill *still, const struct front *front,
                       const struct history_member *member)
{
    const struct history_operation *current = current_here(still, member);
    return current && current->sequence == front->head;
}

/* Finds those that are stuck or missed, in a group whose recorder knows what has finished. */
static void find_faults(struct standstill *still, const struct front *front)
{
    const struct history_group *group = &still->history->groups.items[front->group];
    bool started = false;
    for (size_t i = 0; i < group->member_count; i++)
        started |= is_at_head(still, front, &group->members[i]) &&
                   rank_of(still, &group->members[i])->current.state == OPERATION_STARTED;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        const bool unstarted = started && is_at_head(still, front, member) &&
                               rank_of(still, member)->current.state == OPERATION_QUEUED;
        still->ranks[member->rank].unstarted |= unstarted;
        if (unstarted || (member->first_unmet && member->first_unmet <= front->finished))
            mark_stuck(still, member);
        else if (member->entered < front->awaited)
            blame(still, member->rank, front, MAX(member->entered, front->finished) + 1);
    }
}

/* Those hold the group's first collective up that have not entered it, or are busy elsewhere. */
static void follow_waits(struct standstill *still, const struct front *front)
{
    const struct history_group *group = &still->history->groups.items[front->group];
    const uint32_t node = group_node(still, front->group);
    size_t inside = 0, holding = 0;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (is_stale(still, member) || member->finished >= front->head)
            continue;
        if (is_at_head(still, front, member) && still->ranks[member->rank].stance != STANCE_STUCK) {
            inside++;
            continue;
        }
        holding++;
        wait_graph_add(&still->graph, node, member->rank);
    }
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (!current_here(still, member))
            continue;
        wait_graph_add(&still->graph, member->rank, node);
        still->ranks[member->rank].guessed = front->has_unplaced;
        if (holding || !is_at_head(still, front, member))
            take_stance(still, member->rank, STANCE_WAITING);
        else if (front->has_unrecorded)
            take_stance(still, member->rank, STANCE_UNANSWERED);
        else if (inside == 1 && front->finished >= front->head)
            mark_stuck(still, member);
        else
            take_stance(still, member->rank, STANCE_JAMMED);
    }
}

static bool are_counterparts(const struct history *history, const struct history_rank *one,
                             const struct history_rank *other)
{
    const enum operation_kind kind = kind_of(history, &one->current);
    return is_unfinished(other) && other->current.group == one->current.group &&
           other->current.peer == one->rank &&
           kind_of(history, &other->current) ==
               (kind == OPERATION_SEND ? OPERATION_RECEIVE : OPERATION_SEND);
}

/*
 * Sends and receives have no common numbers, so an unanswered one may also have been answered long
 * ago, with this rank unable to go on. Only one that is known to have started is a certain wait.
 */
static void follow_transfer(struct standstill *still, uint32_t index)
{
    const struct history *history = still->history;
    const struct history_rank *rank = &history->ranks.items[index];
    const uint32_t peer = history_find_rank(history, rank->current.peer);
    still->ranks[index].guessed = rank->current.state != OPERATION_STARTED || rank->current.batched;
    if (rank->current.peer == NO_PEER) {
        take_stance(still, index, STANCE_UNSURE);
    } else if (peer == NO_PEER || still->ranks[peer].stance == STANCE_STALE) {
        take_stance(still, index, STANCE_UNANSWERED);
    } else if (!rank->current.batched &&
               are_counterparts(history, rank, &history->ranks.items[peer])) {
        take_stance(still, index, STANCE_JAMMED);
    } else {
        take_stance(still, index, STANCE_WAITING);
        wait_graph_add(&still->graph, index, peer);
    }
}

static void follow_transfers(struct standstill *still)
{
    const struct history *history = still->history;
    for (size_t i = 0; i < history->transfers.count; i++) {
        const uint32_t peer =
            history_find_rank(history, history->transfers.items[i].operation.peer);
        if (peer != NO_PEER)
            still->ranks[peer].awaited = true;
    }
    for (uint32_t i = 0; i < history->ranks.count; i++) {
        const struct history_rank *rank = &history->ranks.items[i];
        if (is_unfinished(rank) && !is_collective_kind(kind_of(history, &rank->current)))
            follow_transfer(still, i);
    }
}

/* By its own clock it was away for a timeout, and by the others' it came a timeout after them. */
static bool came_too_late(const struct standstill *still, const struct front *front,
                          const struct history_member *member)
{
    const struct history_rank *rank = rank_of(still, member);
    const int64_t timeout = rank->current.timeout;
    return member->entered == front->most && front->head == front->most && timeout &&
           current_here(still, member) && rank->last_pause >= timeout &&
           rank->current.time - front->since >= timeout;
}

/* The first collective above `entered` that a member recorded; the recorder skips some numbers. */
static uint64_t next_recorded(const struct history *history, const struct history_member *ahead,
                              uint64_t entered)
{
    uint64_t next = entered + 1;
    while (next >= ahead->first && next < ahead->entered &&
           !history_signature(history, ahead, next))
        next++;
    return next;
}

/*
 * A blind recorder shows only who has entered what. A member waits if another is behind it. If
 * none is, its last collective is over, unless a member that we cannot see is still to come.
 */
static void follow_blindly(struct standstill *still, struct front *front, bool ranks_unseen)
{
    const struct history *history = still->history;
    const struct history_group *group = &history->groups.items[front->group];
    const uint32_t node = group_node(still, front->group);
    const struct history_member *ahead = NULL;
    bool passed = false;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        still->ranks[member->rank].late |= came_too_late(still, front, member);
        if (came_too_late(still, front, member))
            front->least = MIN(front->least, front->most - 1);
        if (member->first && member->entered == front->most) {
            ahead = member;
            passed |= !current_here(still, member);
        }
    }
    if (!ahead)
        return;
    still->widest_lag = MAX(still->widest_lag, front->most - front->least);
    const bool may_lack_members =
        front->has_unrecorded || (!group->listed && (ranks_unseen || ahead->first == front->most));
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (!member->placed && passed)
            continue;
        const uint64_t entered = !member->placed
                                     ? front->most - 1
                                     : member->entered - came_too_late(still, front, member);
        if (entered < front->most)
            blame(still, member->rank, front, next_recorded(history, ahead, entered));
        if (entered < front->most && entered <= front->least)
            wait_graph_add(&still->graph, node, member->rank);
        still->staggered |= member->placed && entered > front->least && entered < front->most;
        const bool is_open = entered == front->most && !passed;
        if (member->placed && (entered > front->least || (is_open && front->has_unplaced))) {
            take_stance(still, member->rank, STANCE_WAITING);
            wait_graph_add(&still->graph, member->rank, node);
        } else if (is_open && may_lack_members) {
            take_stance(still, member->rank, STANCE_UNSURE);
        }
    }
}

/* A group that has shown only one member most likely has more. */
static bool are_ranks_unseen(const struct history *history)
{
    for (size_t i = 0; i < history->groups.count; i++)
        if (!history->groups.items[i].listed && history->groups.items[i].member_count == 1)
            return true;
    return history->unrecorded.count;
}

static void follow_group(struct standstill *still, uint32_t index, bool ranks_unseen)
{
    const struct history_group *group = &still->history->groups.items[index];
    struct front front = find_front(still, index);
    if (group->miscounted) {
        for (size_t i = 0; i < group->member_count; i++)
            if (current_here(still, &group->members[i]))
                take_stance(still, group->members[i].rank, STANCE_UNSURE);
    } else if (still->history->blind) {
        follow_blindly(still, &front, ranks_unseen);
    } else if (front.head) {
        follow_waits(still, &front);
    }
}

int standstill_find(struct standstill *still, const struct history *history, struct error *err)
{
    *still = (struct standstill){history, array_new(history->ranks.count, sizeof *still->ranks)};
    if (!still->ranks)
        return FAIL_MEMORY(err);
    still->graph =
        (struct wait_graph){history->ranks.count, history->ranks.count + history->groups.count};
    const struct history_group *groups = history->groups.items;
    for (uint32_t i = 0; !history->blind && i < history->groups.count; i++)
        if (!groups[i].miscounted)
            find_stale(still, &groups[i]);
    for (uint32_t i = 0; !history->blind && i < history->groups.count; i++) {
        const struct front front = find_front(still, i);
        if (!groups[i].miscounted)
            find_faults(still, &front);
    }
    const bool ranks_unseen = are_ranks_unseen(history);
    for (uint32_t i = 0; i < history->groups.count; i++)
        follow_group(still, i, ranks_unseen);
    follow_transfers(still);
    if (wait_graph_find_cycles(&still->graph, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < history->ranks.count; i++)
        still->ranks[i].in_cycle = still->graph.in_cycle[i];
    return 0;
}

void standstill_release(struct standstill *still)
{
    free(still->ranks);
    wait_graph_release(&still->graph);
}
