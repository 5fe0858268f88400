#include "analysis/hangs/attendance.h"

#include <stdlib.h>

static bool add_rank(struct ranges *ranges, uint32_t rank)
{
    return ranges_add(ranges, rank, rank);
}

static bool find_usual(struct attendance *attendance, const struct history *history,
                       const struct history_group *group, uint64_t sequence)
{
    map_clear(&attendance->votes);
    for (size_t i = 0; i < group->member_count; i++) {
        const struct signature *called = history_signature(history, &group->members[i], sequence);
        uint64_t *votes = called ? map_put(&attendance->votes, called->terms) : NULL;
        if (called && !votes)
            return false;
        if (votes)
            ++*votes;
    }
    uint64_t most = 0;
    attendance->usual = NULL;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct signature *called = history_signature(history, &group->members[i], sequence);
        const uint64_t *votes = called ? map_find(&attendance->votes, called->terms) : NULL;
        if (votes && *votes > most) {
            most = *votes;
            attendance->usual = called;
        }
        if (most && attendance->votes.count == 1)
            break;
    }
    return true;
}

/* A blind recorder shows that a collective is over only by the one that follows. */
static bool has_passed(const struct history *history, const struct history_member *member,
                       uint64_t sequence)
{
    if (!history->blind)
        return member->finished >= sequence;
    const struct history_operation *current = &history->ranks.items[member->rank].current;
    return member->entered > sequence ||
           (member->entered == sequence && current->group != member->group);
}

static bool add_call(struct attendance *attendance, const struct signature *called, uint32_t rank)
{
    const bool alike = called->terms == attendance->usual->terms;
    if (!alike && !attendance->odd)
        attendance->odd = called;
    return add_rank(alike ? &attendance->alike : &attendance->different, rank);
}

/* Members whose records do not say are missing only from what nobody has passed. */
static bool add_missing(struct attendance *attendance, const struct history *history,
                        const struct history_group *group, uint64_t sequence, bool is_open)
{
    bool fits = true;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (member->placed ? member->entered < sequence : is_open)
            fits &= add_rank(&attendance->missing, history->ranks.items[member->rank].rank);
    }
    return fits && (!is_open || ranges_join(&attendance->missing, &group->unrecorded));
}

bool take_attendance(struct attendance *attendance, const struct history *history,
                     const struct history_group *group, uint64_t sequence)
{
    attendance->entered.count = attendance->missing.count = attendance->alike.count =
        attendance->different.count = 0;
    attendance->odd = NULL;
    attendance->passed = true;
    bool fits = find_usual(attendance, history, group, sequence), is_open = true;
    for (size_t i = 0; fits && i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (member->entered < sequence)
            continue;
        const uint32_t rank = history->ranks.items[member->rank].rank;
        const struct signature *called = history_signature(history, member, sequence);
        const bool passed = has_passed(history, member, sequence);
        attendance->passed &= passed;
        is_open &= !passed;
        fits =
            add_rank(&attendance->entered, rank) && (!called || add_call(attendance, called, rank));
    }
    if (group->miscounted)
        attendance->different.count = 0;
    else
        fits = fits && add_missing(attendance, history, group, sequence, is_open);
    attendance->state = group->miscounted             ? COLLECTIVE_UNMATCHED
                        : attendance->different.count ? COLLECTIVE_MISMATCH
                        : attendance->missing.count   ? COLLECTIVE_MISSING
                        : history->blind     ? (is_open ? COLLECTIVE_ENTERED : COLLECTIVE_COMPLETED)
                        : attendance->passed ? COLLECTIVE_COMPLETED
                                             : COLLECTIVE_UNFINISHED;
    return fits;
}

void attendance_release(struct attendance *attendance)
{
    ranges_release(&attendance->entered);
    ranges_release(&attendance->missing);
    ranges_release(&attendance->alike);
    ranges_release(&attendance->different);
    map_release(&attendance->votes);
}

/* `seen` has a place for each collective of the group. Returns 0 if the member agrees with it. */
static uint64_t compare_member(const struct history *history, const struct history_group *group,
                               const struct history_member *member, const struct signature **seen)
{
    size_t after;
    BISECT(after, group->span_count, group->spans[after].first <= member->first);
    const struct history_span *span = &group->spans[after - 1];
    seen += span->before - group->spans[0].before + (member->first - span->first);
    uint64_t first = 0;
    for (uint64_t sequence = member->first; sequence <= member->entered; sequence++, seen++) {
        const struct signature *called = history_signature(history, member, sequence);
        if (!*seen)
            *seen = called;
        else if (!first && called && called->terms != (*seen)->terms)
            first = sequence;
    }
    return first;
}

bool find_first_mismatch(const struct history *history, const struct history_group *group,
                         uint64_t *sequence)
{
    *sequence = 0;
    if (group->miscounted || !group->span_count)
        return true;
    const struct history_span *last = &group->spans[group->span_count - 1];
    const struct signature **seen =
        array_new(last->before + last->count - group->spans[0].before, sizeof(struct signature *));
    if (!seen)
        return false;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        const uint64_t first = member->first ? compare_member(history, group, member, seen) : 0;
        if (first && (!*sequence || first < *sequence))
            *sequence = first;
    }
    free(seen);
    return true;
}

/* 0 if all have come equally far, and have finished as far as is known. */
static uint64_t first_open(const struct history *history, const struct history_group *group)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < group->member_count; i++) {
        const struct history_member *member = &group->members[i];
        if (member->placed)
            least = MIN(least, history->blind ? member->entered : member->finished);
        most = MAX(most, member->entered);
    }
    return least < most ? least + 1 : 0;
}

bool find_first_trouble(struct attendance *attendance, const struct history *history,
                        const struct history_group *group, uint64_t *sequence)
{
    if (!find_first_mismatch(history, group, sequence))
        return false;
    if (!*sequence && !group->miscounted)
        *sequence = first_open(history, group);
    return !*sequence || take_attendance(attendance, history, group, *sequence);
}

const char *collective_state_name(enum collective_state state)
{
    static const char *const names[] = {
        [COLLECTIVE_UNMATCHED] = "unmatched", [COLLECTIVE_MISMATCH] = "mismatch",
        [COLLECTIVE_MISSING] = "missing",     [COLLECTIVE_UNFINISHED] = "unfinished",
        [COLLECTIVE_ENTERED] = "entered",     [COLLECTIVE_COMPLETED] = "completed"};
    return names[state];
}
