#include "analysis/hangs/judgement.h"

#include "base/clock.h"

/* How far a file's time may lie from the moment that it was written for. */
#define WRITING_SLACK (2 * SECOND)

struct judging {
    struct judgement *out;
    struct standstill *still;
    const struct history *history;
    const struct evidence *known;
    bool has_victims, has_failures; /* by other files */
    bool went_on;                   /* by other files, a rank that waits here has finished since */
    bool moving;                    /* no rank had waited for longer than it usually pauses */
    size_t counts[STANCE_STALE + 1];
    bool failed;
};

static enum fate known_fate(const struct judging *judging, uint32_t rank)
{
    const struct evidence *known = judging->known;
    if (!known)
        return FATE_UNKNOWN;
    size_t at;
    BISECT(at, known->fates.count, known->fates.items[at].rank < rank);
    const bool found = at < known->fates.count && known->fates.items[at].rank == rank;
    return found ? known->fates.items[at].fate : FATE_UNKNOWN;
}

/* When one rank fails, the job is ended at once. Whoever else is behind then was only busy. */
static bool is_excused(const struct judging *judging, uint32_t rank)
{
    return judging->has_failures && !judging->known->timed_out &&
           known_fate(judging, rank) != FATE_FAILED;
}

static void add_rank(struct judging *judging, struct ranges *ranges, uint32_t rank)
{
    judging->failed |= !ranges_add(ranges, rank, rank);
}

static void read_known(struct judging *judging)
{
    const struct history *history = judging->history;
    struct ranges *unrecorded = &judging->out->unrecorded;
    judging->failed |= !ranges_join(unrecorded, &history->unrecorded);
    for (size_t i = 0; judging->known && i < judging->known->fates.count; i++) {
        const struct rank_fate *fate = &judging->known->fates.items[i];
        judging->has_victims |= fate->fate == FATE_VICTIM;
        judging->has_failures |= fate->fate == FATE_FAILED;
        if (history_find_rank(history, fate->rank) == NO_PEER)
            add_rank(judging, unrecorded, fate->rank);
    }
    for (size_t i = 0; i < history->ranks.count; i++) {
        struct standing *standing = &judging->still->ranks[i];
        if (standing->stance == STANCE_STALE)
            add_rank(judging, unrecorded, history->ranks.items[i].rank);
        if (!is_excused(judging, history->ranks.items[i].rank))
            continue;
        standing->awaited = false;
        if (standing->stance == STANCE_STUCK)
            standing->stance = STANCE_UNSURE;
    }
}

/*
 * A blind recorder leaves sends and receives out. A rank that seems idle may wait in one: it does
 * if it gave up waiting, and it may if any other rank could be the one that it waits for.
 */
static void doubt_idleness(struct judging *judging)
{
    const struct history *history = judging->history;
    struct standing *standings = judging->still->ranks;
    uint64_t unexplained = ranges_size(&judging->out->unrecorded);
    for (size_t i = 0; i < history->ranks.count; i++) {
        if (standings[i].stance > STANCE_UNSURE)
            continue;
        if (!standings[i].late && known_fate(judging, history->ranks.items[i].rank) == FATE_VICTIM)
            standings[i].stance = STANCE_UNANSWERED;
        else
            unexplained++;
    }
    for (size_t i = 0; unexplained > 1 && i < history->ranks.count; i++)
        if (standings[i].stance == STANCE_IDLE && history->ranks.items[i].unrecorded_transfers &&
            standings[i].awaited)
            standings[i].stance = STANCE_UNSURE;
}

/*
 * A file's time says how long its rank had waited. Copying makes that time later, so a long wait
 * counts only if it is as long as the timeout, and hardly longer.
 */
static void read_times(struct judging *judging)
{
    judging->moving = true;
    for (size_t i = 0; i < judging->history->ranks.count; i++) {
        const struct history_rank *rank = &judging->history->ranks.items[i];
        const struct standing *standing = &judging->still->ranks[i];
        judging->counts[standing->stance]++;
        judging->out->timed_out |= standing->late;
        if (standing->stance == STANCE_IDLE || standing->stance == STANCE_STALE)
            continue;
        judging->went_on |= known_fate(judging, rank->rank) == FATE_FINISHED;
        const bool timed = rank->written > 0 && rank->current.time;
        const int64_t waited = timed ? rank->written - rank->current.time : 0;
        const int64_t timeout = rank->current.timeout;
        judging->moving &= timed && waited > -WRITING_SLACK && waited / 2 <= rank->longest_pause;
        judging->out->timed_out |= timeout && waited >= timeout - timeout / 100 &&
                                   waited - timeout <= timeout / 10 + WRITING_SLACK;
    }
}

typedef bool standing_test(const struct standing *standing);

static bool is_absent(const struct standing *standing)
{
    return standing->stance == STANCE_STUCK ||
           (standing->stance == STANCE_IDLE && standing->awaited);
}

static bool is_in_cycle(const struct standing *standing)
{
    return standing->in_cycle;
}

static bool is_jammed(const struct standing *standing)
{
    return standing->stance == STANCE_JAMMED;
}

static bool is_doubtful(const struct standing *standing)
{
    return standing->stance == STANCE_UNSURE && standing->awaited;
}

/* Adds the ranks that pass the test to the suspects, and returns how many they are. */
static size_t suspect(struct judging *judging, standing_test *test)
{
    size_t count = 0;
    for (size_t i = 0; i < judging->history->ranks.count; i++) {
        if (test(&judging->still->ranks[i])) {
            add_rank(judging, &judging->out->suspects, judging->history->ranks.items[i].rank);
            count++;
        }
    }
    return count;
}

/* The same for the ranks without a record, unless other files show them waiting. */
static uint64_t suspect_unrecorded(struct judging *judging)
{
    const struct ranges *unrecorded = &judging->out->unrecorded;
    uint64_t count = 0;
    for (size_t i = 0; i < unrecorded->count; i++) {
        for (uint64_t rank = unrecorded->items[i].first; rank <= unrecorded->items[i].last;
             rank++) {
            if (known_fate(judging, (uint32_t)rank) != FATE_VICTIM &&
                !is_excused(judging, (uint32_t)rank)) {
                add_rank(judging, &judging->out->suspects, (uint32_t)rank);
                count++;
            }
        }
    }
    return count;
}

static enum outcome judge_absent(const struct judging *judging, size_t count)
{
    if (!judging->out->confirmed && (judging->moving || judging->still->staggered))
        return judging->moving && judging->still->widest_lag > 1 ? OUTCOME_MOMENTS
                                                                 : OUTCOME_TOO_EARLY;
    const uint64_t all = judging->history->ranks.count + ranges_size(&judging->out->unrecorded);
    return count > all / 2 ? OUTCOME_MOST_ABSENT : OUTCOME_ABSENT;
}

static bool is_cycle_certain(const struct judging *judging)
{
    for (size_t i = 0; i < judging->history->ranks.count; i++)
        if (judging->still->ranks[i].in_cycle && judging->still->ranks[i].guessed)
            return false;
    return true;
}

/* True if a rank with a record might be the one that the others wait for in sends or receives. */
static bool may_hide_waits(const struct judging *judging)
{
    for (size_t i = 0; i < judging->history->ranks.count; i++)
        if (judging->still->ranks[i].stance <= STANCE_UNSURE &&
            judging->history->ranks.items[i].unrecorded_transfers)
            return true;
    return false;
}

/*
 * Of several ranks without a record, one may wait for another, or have been ended before it could
 * write. They are all at fault only if the job has one group, and the others' logs show their wait.
 */
static bool are_all_at_fault(const struct judging *judging, uint64_t count)
{
    return count == 1 ||
           (count > 1 && judging->history->groups.count == 1 && judging->has_victims &&
            count <= judging->counts[STANCE_UNANSWERED] && !judging->counts[STANCE_WAITING] &&
            !judging->history->groups.items[0].has_transfers);
}

static enum outcome judge_unrecorded(struct judging *judging)
{
    const size_t *counts = judging->counts;
    const size_t doubtful = suspect(judging, is_doubtful);
    const uint64_t count = suspect_unrecorded(judging);
    const bool confirmed = judging->out->confirmed;
    const bool answered = !counts[STANCE_UNANSWERED] && !(confirmed && judging->history->blind);
    if (answered && !counts[STANCE_WAITING] && !confirmed)
        return count && counts[STANCE_UNSURE] ? OUTCOME_UNCONFIRMED : OUTCOME_AGREED;
    if (answered || doubtful || judging->out->hides_waits || !are_all_at_fault(judging, count))
        return OUTCOME_UNCLEAR;
    return !confirmed && judging->moving ? OUTCOME_UNCLEAR : OUTCOME_UNRECORDED;
}

static enum outcome find_outcome(struct judging *judging)
{
    const size_t *counts = judging->counts;
    const size_t waiting =
        counts[STANCE_WAITING] + counts[STANCE_JAMMED] + counts[STANCE_UNANSWERED];
    if (!judging->out->confirmed && (counts[STANCE_STALE] || judging->went_on))
        return waiting + counts[STANCE_STUCK] + counts[STANCE_STALE] ? OUTCOME_MOMENTS
                                                                     : OUTCOME_AGREED;
    const size_t absent = suspect(judging, is_absent);
    if (absent)
        return waiting || judging->out->confirmed ? judge_absent(judging, absent) : OUTCOME_MOMENTS;
    if (suspect(judging, is_jammed))
        return OUTCOME_JAM;
    if (!suspect(judging, is_in_cycle))
        return judge_unrecorded(judging);
    const bool alone = !counts[STANCE_UNANSWERED] || judging->history->blind;
    if (!judging->out->confirmed && judging->moving)
        return OUTCOME_UNCLEAR;
    return alone && is_cycle_certain(judging) ? OUTCOME_CYCLE : OUTCOME_UNCLEAR;
}

int judge_standstill(struct judgement *out, struct standstill *still, const struct evidence *known,
                     struct error *err)
{
    *out = (struct judgement){0};
    struct judging judging = {out, still, still->history, known};
    read_known(&judging);
    if (still->history->blind)
        doubt_idleness(&judging);
    read_times(&judging);
    /* A job that only ran out of time has no victims, and may have been making progress. */
    out->confirmed = out->timed_out || judging.has_victims || judging.has_failures ||
                     (known && known->timed_out && !known->fates.count);
    out->hides_waits = may_hide_waits(&judging);
    out->outcome = find_outcome(&judging);
    for (size_t i = 0; i < still->history->ranks.count; i++) {
        const uint32_t rank = still->history->ranks.items[i].rank;
        const enum stance stance = still->ranks[i].stance;
        const bool waits = stance == STANCE_UNSURE
                               ? out->outcome == OUTCOME_UNRECORDED
                               : stance != STANCE_IDLE && stance != STANCE_STALE;
        if (waits && !ranges_contain(&out->suspects, rank))
            add_rank(&judging, &out->waiting, rank);
    }
    return judging.failed ? FAIL_MEMORY(err) : 0;
}

void judgement_release(struct judgement *judgement)
{
    ranges_release(&judgement->suspects);
    ranges_release(&judgement->waiting);
    ranges_release(&judgement->unrecorded);
}
