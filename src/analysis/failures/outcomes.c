#include "analysis/failures/outcomes.h"

#include "base/clock.h"
#include "base/number.h"

#include <signal.h>

/* What the job as a whole shows. */
struct context {
    struct roster *roster;
    bool errors_visible; /* the logs have the ranks' errors, so a rank without one had none */
    bool peer_lost;
    bool stopped_from_outside;
    size_t own_kills, other_exits; /* as a launcher lists them that does not tell its own kills */
    struct map counts;             /* of the crashed ranks, by signature */
    struct map calm_ends;          /* the signatures of the last lines of ranks without an error */
    bool failed;
};

static bool exited_by_itself(const struct roster_rank *rank)
{
    return rank->exit && !rank->exit->sent && rank->exit->status != 0;
}

/* True if its other logs, or those of other ranks, show the rank at work after its error. */
static bool went_on(const struct context *context, const struct roster_rank *rank)
{
    const struct incident *error = &rank->error;
    if (exited_by_itself(rank) || error->hooked ||
        (error->fatal && (!error->traceback || incident_is_consequence(error))))
        return false;
    if (rank->erred->closing && map_find(&context->calm_ends, rank->erred->closing))
        return true;
    const bool elsewhere = rank->spoke && rank->spoke != rank->erred;
    return (rank->finished && (!error->fatal || elsewhere)) ||
           (elsewhere && error->stamped &&
            rank->spoke->last_time > add_saturating(error->time, SECOND));
}

/* Then the launcher means an earlier attempt, or another node's rank with the same local number. */
static bool outlasts_exit(const struct roster_rank *rank)
{
    return rank->finished || (rank->spoke && rank->exit->time != NO_TIME &&
                              rank->spoke->last_time > add_saturating(rank->exit->time, SECOND));
}

static void settle_error(struct context *context, struct roster_rank *rank)
{
    if (rank->error.kind && went_on(context, rank)) {
        context->failed |= !map_put(&context->roster->survived, rank->error.signature);
        rank->error = (struct incident){0};
    }
    if (rank->exit && rank->exit->local && outlasts_exit(rank)) {
        rank->restarted = rank->erred && incident_is_own(&rank->erred->outlived);
        rank->exit = rank->restarted ? rank->exit : NULL;
    }
    if (rank->exit && !rank->error.fatal && !incident_is_consequence(&rank->error)) {
        if (rank->exit->error)
            rank->error = *rank->exit->error;
        else if (exited_by_itself(rank) && rank->erred && rank->erred->outlived.kind &&
                 rank->exit->status != -SIGKILL)
            rank->error = rank->erred->outlived;
    }
    const bool consequence = incident_is_consequence(&rank->error);
    context->errors_visible |= rank->error.kind && rank->erred;
    context->peer_lost |= rank->error.kind == PHRASE_PEER_LOST;
    context->roster->timed_out |= consequence && rank->error.kind == PHRASE_TIMEOUT;
    if (exited_by_itself(rank) && rank->exit->traits & PHRASE_OUTER) {
        context->own_kills += rank->exit->status == -SIGKILL;
        context->other_exits += rank->exit->status != -SIGKILL;
    }
}

/*
 * Under torchrun a victim ends with exit code 1 or SIGABRT, and may well be the first to. Those
 * count only where its error would be seen. MPI's victims wait until they are stopped.
 */
static bool may_be_victim(const struct context *context, const struct roster_rank *rank)
{
    const struct statement *exit = rank->exit;
    const bool raised = exit->status == NO_VALUE && exit->traits & PHRASE_AGENT;
    if (exit->status != 1 && exit->status != -SIGABRT && !raised)
        return false;
    if (incident_is_consequence(&context->roster->unlabelled))
        return true;
    const bool visible = context->errors_visible && (rank->logged || !context->roster->timed_out);
    return exit->traits & PHRASE_AGENT && !visible && !(rank->logged && rank->erred) &&
           !context->roster->unlabelled.kind;
}

static enum outcome_of_rank outcome_by_exit(const struct context *context,
                                            const struct roster_rank *rank)
{
    const struct statement *exit = rank->exit;
    if (exit->kind == PHRASE_ABORT)
        return RANK_CRASHED;
    /* Intel MPI lists all ranks that it has killed as it does the one that failed. */
    if (exit->traits & PHRASE_OUTER && exit->status == -SIGKILL && context->own_kills > 1 &&
        !context->roster->stated[PHRASE_OUT_OF_MEMORY] &&
        (context->other_exits || 2 * context->own_kills > roster_size(context->roster)))
        return RANK_STOPPED;
    if (!rank->error.kind && may_be_victim(context, rank))
        return RANK_QUIET;
    const bool by_signal = exit->status < 0 && exit->status != NO_VALUE;
    return by_signal && !(rank->error.kind && exit->status == -SIGABRT) ? RANK_KILLED
                                                                        : RANK_CRASHED;
}

static enum outcome_of_rank outcome_of(const struct context *context,
                                       const struct roster_rank *rank)
{
    const struct incident *error = &rank->error;
    if (incident_is_consequence(error))
        return RANK_VICTIM;
    if (error->kind == PHRASE_STOPPED)
        return RANK_STOPPED;
    if (error->kind == PHRASE_NOTIFIED)
        return RANK_QUIET;
    if (error->fatal)
        return RANK_CRASHED;
    if (exited_by_itself(rank))
        return outcome_by_exit(context, rank);
    if (rank->exit && rank->exit->sent)
        return RANK_STOPPED;
    return rank->finished ? RANK_FINISHED : RANK_QUIET;
}

static void count_outcomes(struct roster *roster)
{
    memset(roster->counts, 0, sizeof roster->counts);
    for (size_t i = 0; i < roster->ranks.count; i++)
        roster->counts[roster->ranks.items[i].outcome]++;
}

/* The rank's log simply ends with an error that need not be fatal. */
static bool is_doubtful(const struct roster_rank *rank)
{
    return rank->outcome == RANK_QUIET && incident_is_own(&rank->error);
}

/* Without any failure elsewhere, it takes an error that breaks off the rank's usual lines. */
static bool ended_it(const struct context *context, const struct roster_rank *rank)
{
    const struct roster *roster = context->roster;
    if (map_find(&context->roster->survived, rank->error.signature) ||
        context->stopped_from_outside)
        return false;
    if (context->peer_lost && !roster->timed_out)
        return true;
    const bool latest = !rank->spoke || rank->spoke == rank->erred ||
                        (rank->error.stamped && rank->error.time >= rank->spoke->last_time);
    return latest && rank->spoke && !rank->error.goes_on && !roster->counts[RANK_FINISHED];
}

static void promote_doubtful(struct context *context)
{
    struct roster *roster = context->roster;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        struct roster_rank *rank = &roster->ranks.items[i];
        if (is_doubtful(rank) && ended_it(context, rank)) {
            rank->outcome = RANK_CRASHED;
            rank->assumed = true;
        }
    }
}

/* Others end so when a rank is gone: a broken connection, a bare abort, a bare exit code. */
static bool is_vague(const struct roster_rank *rank)
{
    return rank->outcome == RANK_CRASHED &&
           (rank->error.kind == PHRASE_BROKEN || rank->error.kind <= PHRASE_ABORT);
}

static void demote_vague(struct roster *roster)
{
    size_t vague = 0, broken = 0;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        vague += is_vague(rank);
        broken += is_vague(rank) && rank->error.kind == PHRASE_BROKEN;
    }
    const bool explained = roster->counts[RANK_CRASHED] + roster->counts[RANK_KILLED] > vague;
    const bool widespread =
        broken > 1 && 2 * broken >= roster_size(roster) && broken < roster_size(roster);
    for (size_t i = 0; i < roster->ranks.count; i++) {
        struct roster_rank *rank = &roster->ranks.items[i];
        const bool is_broken = rank->error.kind == PHRASE_BROKEN;
        if (is_vague(rank) && (explained || (is_broken && (widespread || broken < vague))))
            rank->outcome = RANK_VICTIM;
    }
}

/*
 * Most ranks fail alike, in words that are not known, and a few others die otherwise. Then those
 * are the cause, unless the stamps show that they came later.
 */
static void demote_followers(struct context *context)
{
    struct roster *roster = context->roster;
    const struct incident *usual = NULL;
    for (size_t i = 0; i < roster->ranks.count && !usual; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->outcome != RANK_CRASHED || !rank->error.kind || rank->error.kind == PHRASE_FAULT)
            continue;
        uint64_t *count = map_put(&context->counts, rank->error.signature);
        context->failed |= !count;
        if (count && ++*count > 1 && 2 * *count > roster_size(roster))
            usual = &rank->error;
    }
    if (!usual)
        return;
    int64_t first[2] = {INT64_MAX, INT64_MAX}; /* of the others, and of those alike */
    bool by_signal = roster->counts[RANK_KILLED] > 0, any_other = by_signal;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        const bool alike = rank->error.signature == usual->signature;
        any_other |= rank->outcome == RANK_CRASHED && !alike;
        by_signal |= rank->outcome == RANK_CRASHED && rank->error.kind == PHRASE_FAULT;
        if (rank->outcome == RANK_CRASHED && rank->error.stamped)
            first[alike] = MIN(first[alike], rank->error.time);
    }
    if (!any_other || (!by_signal && first[false] != INT64_MAX && first[false] > first[true]))
        return;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->outcome == RANK_CRASHED && rank->error.signature == usual->signature)
            rank->outcome = RANK_VICTIM;
        else
            rank->assumed = true;
    }
}

/* An error without a label is that of the rank which the launcher names, if it names just one. */
static void attribute_unlabelled(struct roster *roster)
{
    if (roster->counts[RANK_CRASHED] + roster->counts[RANK_KILLED] != 1 ||
        !incident_is_own(&roster->unlabelled))
        return;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->outcome < RANK_CRASHED || !rank->exit || rank->exit->status == -SIGKILL ||
            (rank->outcome == RANK_CRASHED && rank->error.kind))
            continue;
        rank->outcome = RANK_CRASHED;
        rank->error = roster->unlabelled;
        rank->erred = NULL;
        rank->source = roster->unlabelled_source;
    }
}

bool decide_outcomes(struct roster *roster)
{
    struct context context = {roster, .stopped_from_outside = roster->stated[PHRASE_TIME_LIMIT] ||
                                                              roster->stated[PHRASE_CANCELLED]};
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        if (!rank->error.kind && rank->spoke)
            context.failed |= !map_put(&context.calm_ends, rank->spoke->recent[0]);
    }
    for (size_t i = 0; i < roster->ranks.count; i++)
        settle_error(&context, &roster->ranks.items[i]);
    for (size_t i = 0; i < roster->ranks.count; i++) {
        struct roster_rank *rank = &roster->ranks.items[i];
        rank->outcome = outcome_of(&context, rank);
        rank->assumed = rank->exit ? rank->exit->local && !rank->error.fatal
                                   : (rank->main && rank->main->worker->basis == RANK_ASSIGNED);
    }
    count_outcomes(roster);
    if (!roster->counts[RANK_CRASHED] && !roster->counts[RANK_KILLED]) {
        promote_doubtful(&context);
        count_outcomes(roster);
    }
    demote_vague(roster);
    count_outcomes(roster);
    demote_followers(&context);
    count_outcomes(roster);
    attribute_unlabelled(roster);
    count_outcomes(roster);
    map_release(&context.counts);
    map_release(&context.calm_ends);
    return !context.failed;
}
