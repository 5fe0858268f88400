#include "analysis/hangs/hangs.h"

#include "analysis/hangs/wording.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_MISMATCHES = 8 /* findings; collectives.tsv has them all */
};

struct mismatch {
    uint32_t group;
    uint64_t sequence;
    bool passed; /* all went on, so it is not what the job waits in */
    bool named;  /* it is clear which side is wrong */
};

struct mismatches {
    struct mismatch *items;
    size_t count, capacity;
};

/* A majority is right, if the members that did not record the call could not outvote it. */
static bool has_majority(const struct history_group *group, const struct attendance *attendance)
{
    const uint64_t alike = ranges_size(&attendance->alike);
    return alike > ranges_size(&attendance->different) && 2 * alike >= ranges_size(&group->ranks);
}

static int compare_mismatches(const void *a, const void *b)
{
    const struct mismatch *left = a, *right = b;
    if (left->passed != right->passed)
        return COMPARE(left->passed, right->passed);
    return left->named != right->named ? COMPARE(right->named, left->named)
                                       : COMPARE(left->group, right->group);
}

/* Each group's first, those that say most first. */
static bool find_mismatches(const struct history *history, struct attendance *attendance,
                            struct mismatches *out)
{
    for (uint32_t i = 0; i < history->groups.count; i++) {
        const struct history_group *group = &history->groups.items[i];
        struct mismatch found = {i};
        if (!find_first_mismatch(history, group, &found.sequence))
            return false;
        if (!found.sequence)
            continue;
        if (!take_attendance(attendance, history, group, found.sequence))
            return false;
        found.passed = attendance->passed;
        found.named = has_majority(group, attendance);
        if (!ARRAY_PUSH(out, found))
            return false;
    }
    array_sort(out->items, out->count, sizeof *out->items, compare_mismatches);
    return true;
}

/* The first of these ranks, if its stack is that of the mismatched call. */
static const struct history_rank *caller_of(const struct history *history,
                                            const struct ranges *ranks,
                                            const struct mismatch *mismatch)
{
    const struct history_rank *rank =
        &history->ranks.items[history_find_rank(history, ranks->items[0].first)];
    const bool there = rank->current.group == mismatch->group &&
                       rank->current.sequence == mismatch->sequence && rank->function[0];
    return there ? rank : NULL;
}

static const char *call_phrase(struct evidence *out, const struct signature *called)
{
    return evidence_printf(out, "%s%s%s", called->name, called->sizes[0] ? " of " : "",
                           called->sizes);
}

static const char *caller_line(struct evidence *out, const struct history_rank *rank)
{
    return rank ? evidence_printf(out, "Rank %" PRIu32 " called it from %s (%s).\n", rank->rank,
                                  rank->function, rank->location)
                : "";
}

static void add_mismatch(struct evidence *out, const struct history *history,
                         const struct mismatch *mismatch, const struct attendance *attendance)
{
    const struct history_group *group = &history->groups.items[mismatch->group];
    const bool sure = 2 * ranges_size(&attendance->alike) > ranges_size(&group->ranks);
    struct finding *finding = add_history_finding(out, FINDING_MISMATCH,
                                                  !mismatch->named ? BASIS_UNKNOWN
                                                  : sure           ? BASIS_EXACT
                                                                   : BASIS_ASSUMED,
                                                  mismatch->named ? &attendance->different : NULL);
    if (!finding)
        return;
    const struct history_rank *odd = caller_of(history, &attendance->different, mismatch);
    finding->collective = (int64_t)mismatch->sequence;
    finding->function = odd && mismatch->named ? evidence_printf(out, "%s", odd->function) : NULL;
    finding->text = evidence_printf(
        out, "%s called %s%s as collective %" PRIu64 " of %s, where %s called %s.",
        evidence_ranks(out, &attendance->different, true), call_phrase(out, attendance->odd),
        attendance->votes.count > 2 ? ", or something else," : "", mismatch->sequence,
        group_phrase(out, group), evidence_ranks(out, &attendance->alike, false),
        call_phrase(out, attendance->usual));
    finding->details = evidence_printf(
        out, "%s%s%s%s", caller_line(out, odd),
        caller_line(out, caller_of(history, &attendance->alike, mismatch)),
        mismatch->named ? "" : "Neither side is a majority, so either may be the wrong one.\n",
        mismatch->passed ? "The job went on after it, perhaps with wrong data.\n" : "");
}

static void add_fate(struct evidence *out, uint32_t rank, enum fate fate)
{
    out->failed |= !ARRAY_PUSH(&out->fates, (struct rank_fate){rank, fate});
}

static int compare_fates(const void *a, const void *b)
{
    return COMPARE(((const struct rank_fate *)a)->rank, ((const struct rank_fate *)b)->rank);
}

static void add_fates(struct evidence *out, const struct history *history,
                      const struct judgement *judgement)
{
    const bool stopped = judgement->confirmed && judgement->outcome <= OUTCOME_CYCLE;
    for (size_t i = 0; i < history->ranks.count; i++) {
        const uint32_t rank = history->ranks.items[i].rank;
        add_fate(out, rank,
                 stopped && ranges_contain(&judgement->waiting, rank) ? FATE_VICTIM : FATE_UNKNOWN);
    }
    const struct ranges *silent = &history->unrecorded;
    for (size_t i = 0; i < silent->count; i++)
        for (uint64_t rank = silent->items[i].first; rank <= silent->items[i].last; rank++)
            add_fate(out, (uint32_t)rank, FATE_SILENT);
    array_sort(out->fates.items, out->fates.count, sizeof *out->fates.items, compare_fates);
}

/* A job that waits lives on until its timeout, and its logs' last lines are from then. */
static void set_times(struct evidence *out, const struct history *history, bool waits)
{
    for (size_t i = 0; i < history->ranks.count; i++) {
        const struct history_rank *rank = &history->ranks.items[i];
        if (!rank->first_time)
            continue;
        out->start = out->start == NO_NUMBER ? rank->first_time : MIN(out->start, rank->first_time);
        out->end =
            MAX(out->end, add_saturating(rank->last_time, waits ? rank->current.timeout : 0));
    }
}

/*
 * A mismatch in which the job stands explains every wait. One that it got past comes behind a hang
 * with culprits of its own, and otherwise takes the place of what little the waits say.
 */
static void add_findings(struct evidence *out, const struct standstill *still,
                         const struct judgement *judgement)
{
    const struct history *history = still->history;
    struct mismatches found = {0};
    struct attendance attendance = {0};
    out->failed |= !find_mismatches(history, &attendance, &found);
    if (!found.count || (found.items[0].passed && judgement->outcome <= OUTCOME_CYCLE))
        add_standstill_finding(out, still, judgement);
    for (size_t i = 0; !out->failed && i < MIN(found.count, (size_t)MOST_MISMATCHES); i++) {
        const struct mismatch *mismatch = &found.items[i];
        out->failed |= !take_attendance(
            &attendance, history, &history->groups.items[mismatch->group], mismatch->sequence);
        if (!out->failed)
            add_mismatch(out, history, mismatch, &attendance);
    }
    attendance_release(&attendance);
    free(found.items);
}

static void add_nothing_read(struct evidence *out)
{
    struct finding *finding = add_history_finding(out, FINDING_UNKNOWN, BASIS_UNKNOWN, NULL);
    if (finding) {
        finding->text = "No dump holds an operation that could be read.";
        finding->paths[0] = "check/problems.tsv";
        finding->paths[1] = NULL;
    }
}

int hangs_evidence(const struct history *history, const struct evidence *known,
                   struct evidence *out, struct error *err)
{
    struct standstill still;
    struct judgement judgement = {0};
    int result = standstill_find(&still, history, err);
    if (result == 0)
        result = judge_standstill(&judgement, &still, known, err);
    if (result == 0) {
        if (history->groups.count)
            add_findings(out, &still, &judgement);
        else
            add_nothing_read(out);
        add_fates(out, history, &judgement);
        set_times(out, history, history->blind || judgement.outcome < OUTCOME_MOMENTS);
        out->timed_out |= judgement.timed_out;
        result = evidence_check(out, err);
    }
    judgement_release(&judgement);
    standstill_release(&still);
    return result;
}
