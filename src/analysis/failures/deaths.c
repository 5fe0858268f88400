/* The findings of a job in which ranks crashed or were killed. */
#include "analysis/failures/wording.h"

#include <inttypes.h>
#include <signal.h>

enum {
    MOST_OTHER_CULPRITS = 3
};

/* The ranks with one outcome. */
struct culprits {
    struct ranges all;
    struct ranges alike; /* those that ended as the first did */
    const struct roster_rank *first;
    bool assumed;
};

static bool end_alike(const struct roster_rank *a, const struct roster_rank *b)
{
    if (a->outcome == RANK_CRASHED && (a->error.kind || b->error.kind))
        return a->error.signature == b->error.signature;
    return a->exit->status == b->exit->status;
}

static bool is_earlier(const struct roster_rank *a, const struct roster_rank *b)
{
    return a->error.stamped && b->error.stamped && a->error.time < b->error.time;
}

static void find_culprits(struct failure_wording *wording, enum outcome_of_rank outcome,
                          struct culprits *out)
{
    const struct roster *roster = wording->roster;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->outcome == outcome && (!out->first || is_earlier(rank, out->first)))
            out->first = rank;
    }
    for (size_t i = 0; out->first && i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->outcome != outcome)
            continue;
        out->assumed |= rank->assumed;
        wording->out->failed |=
            !ranges_add(&out->all, rank->rank, rank->rank) ||
            (end_alike(rank, out->first) && !ranges_add(&out->alike, rank->rank, rank->rank));
    }
}

/* What follows "Rank 3 ". */
static const char *death_phrase(struct failure_wording *wording, const struct roster_rank *rank)
{
    struct evidence *out = wording->out;
    if (rank->outcome == RANK_CRASHED && rank->error.kind)
        return evidence_printf(out, "failed: %s", rank->error.text);
    if (rank->exit->status == NO_VALUE)
        return evidence_printf(out, "failed: %s", rank->exit->text);
    const char *status = status_phrase(out, rank->exit->status);
    if (rank->outcome == RANK_CRASHED)
        return evidence_printf(out, "ended with %s, and no error in the logs says why.", status);
    if (rank->exit->status == -SIGKILL && wording->roster->stated[PHRASE_OUT_OF_MEMORY])
        return evidence_printf(out, "ran out of memory, and ended by %s.", status);
    return evidence_printf(out, "ended by %s, which the launcher did not send.", status);
}

static void detail_culprits(struct failure_wording *wording, const struct culprits *culprits)
{
    const struct roster *roster = wording->roster;
    const struct roster_rank *first = culprits->first;
    if (first->outcome == RANK_CRASHED && first->error.place.line)
        buf_printf(&wording->details, "The error arose in %s.\n",
                   place_phrase(wording->out, &first->error.place));
    if (!first->error.fatal && !first->exit && !roster->counts[RANK_VICTIM])
        buf_text(&wording->details, "The log ends there, but nothing proves that the error was "
                                    "fatal. The launcher's output would tell.\n");
    if (first->restarted)
        buf_text(&wording->details,
                 "The launcher then started the ranks again, and they went on.\n");
    for (size_t i = 0, shown = 0; i < roster->ranks.count && shown < MOST_OTHER_CULPRITS; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->outcome != first->outcome || end_alike(rank, first))
            continue;
        shown++;
        buf_printf(&wording->details, "Rank %" PRIu32 " %s\n", rank->rank,
                   death_phrase(wording, rank));
    }
    const struct log_ending *log = first->erred ? first->erred : first->main;
    if (log && log->worker->basis == RANK_ASSIGNED && !(first->exit && !first->exit->local))
        buf_printf(&wording->details, "No log states its rank; %" PRIu32 " stands for %s.\n",
                   first->rank, log->worker->input->name);
    if (first->outcome == RANK_KILLED && first->exit->status == -SIGKILL &&
        !roster->stated[PHRASE_OUT_OF_MEMORY])
        buf_text(&wording->details, "The kernel does that when memory runs out; dmesg on its node "
                                    "would say so.\n");
}

/* The launcher stops the rest as soon as one fails, so not all get as far as to say it. */
static bool is_everybody(const struct roster *roster, const struct culprits *culprits)
{
    const uint64_t count = ranges_size(&culprits->alike);
    if (roster->stated[PHRASE_REPEATED] && !culprits->first->erred)
        return true;
    if (roster_size(roster) > 2 && ranges_size(&culprits->all) == roster_size(roster))
        return true;
    return count > 1 && 2 * count > roster_size(roster) && count == ranges_size(&culprits->all) &&
           (count == roster_size(roster) ||
            !(roster->counts[RANK_VICTIM] + roster->counts[RANK_FINISHED])) &&
           (culprits->first->logged || roster->counts[RANK_STOPPED] ||
            count == roster_size(roster));
}

static void add_deaths(struct failure_wording *wording, const struct culprits *culprits)
{
    struct evidence *out = wording->out;
    const struct roster *roster = wording->roster;
    const struct roster_rank *first = culprits->first;
    const bool everybody = is_everybody(roster, culprits);
    const char *who = evidence_ranks(out, &culprits->alike, true);
    if (everybody && ranges_size(&culprits->alike) == roster_size(roster) && first->logged)
        who = evidence_printf(out, "All %" PRIu64 " ranks", roster_size(roster));
    else if (everybody && ranges_size(&culprits->alike) == 1)
        who = evidence_printf(out, "%s and others", who);
    if (everybody)
        buf_text(&wording->details, "No rank in particular is at fault: look at what they share, "
                                    "such as the program and its input.\n");
    detail_culprits(wording, culprits);
    detail_job(wording);
    detail_victims(wording, NULL);
    const bool crash = first->outcome == RANK_CRASHED;
    struct finding *finding = add_failure(
        wording, crash ? FINDING_CRASH : FINDING_KILLED,
        culprits->assumed ? BASIS_ASSUMED : BASIS_EXACT, everybody ? NULL : &culprits->all,
        first->source, evidence_printf(out, "%s %s", who, death_phrase(wording, first)));
    const char *function = first->error.place.function;
    if (finding && crash && is_word_byte(function[0]))
        finding->function = evidence_printf(out, "%s", function);
}

void word_deaths(struct failure_wording *wording)
{
    for (enum outcome_of_rank outcome = RANK_CRASHED; outcome <= RANK_KILLED; outcome++) {
        struct culprits culprits = {0};
        find_culprits(wording, outcome, &culprits);
        if (culprits.first)
            add_deaths(wording, &culprits);
        ranges_release(&culprits.all);
        ranges_release(&culprits.alike);
    }
}
