/* The finding of a job in which no rank is known to have failed by itself. */
#include "analysis/failures/absence.h"
#include "analysis/failures/wording.h"

#include <assert.h>
#include <inttypes.h>

#define KEEP_ALL "Next time, keep each rank's stderr and the launcher's output.\n"

static const struct roster_rank *first_with_error(const struct roster *roster,
                                                  enum phrase_kind kind)
{
    for (size_t i = 0; i < roster->ranks.count; i++)
        if (roster->ranks.items[i].error.kind == kind)
            return &roster->ranks.items[i];
    return NULL;
}

/* The job has failed, though nobody can be named. */
static void add_unnamed(struct failure_wording *wording, enum finding_kind kind, size_t source,
                        const char *text)
{
    struct finding *finding = add_failure(wording, kind, BASIS_UNKNOWN, NULL, source, text);
    if (finding)
        finding->stopped = true;
}

static const char *call_phrase(struct evidence *out, const struct watchdog *call)
{
    return call->elements == NO_VALUE ? call->operation
                                      : evidence_printf(out, "%s of %" PRId64 " elements",
                                                        call->operation, call->elements);
}

static const char *other_place_text(struct failure_wording *wording, uint32_t rank)
{
    const struct roster_rank *ranks = wording->roster->ranks.items;
    const struct code_place *odd = &roster_find(wording->roster, rank)->error.place;
    return evidence_printf(
        wording->out, "Rank %" PRIu32 " called %s in %s, where all others called %s.", rank,
        odd->call, place_phrase(wording->out, odd), ranks[ranks[0].rank == rank].error.place.call);
}

static const char *absence_text(struct failure_wording *wording, const struct absence *absence,
                                bool gone)
{
    struct evidence *out = wording->out;
    const char *who = evidence_ranks(out, &absence->ranks, true);
    const bool one = ranges_size(&absence->ranks) == 1;
    const struct watchdog *awaited = absence->awaited;
    const char *what =
        awaited ? evidence_printf(out, "%s %" PRId64, awaited->operation, awaited->sequence) : NULL;
    assert(!absence->odd || awaited);
    if (awaited && absence->odd && absence->reason == ABSENCE_OTHER_CALL)
        return evidence_printf(out, "%s called %s as collective %" PRId64 ", where most called %s.",
                               who, call_phrase(out, absence->odd), awaited->sequence,
                               call_phrase(out, awaited));
    if (awaited && absence->odd)
        return evidence_printf(out, "%s never finished %s %" PRId64 ", and most wait in %s.", who,
                               absence->odd->operation, absence->odd->sequence, what);
    if (absence->reason == ABSENCE_OTHER_PLACE)
        return other_place_text(wording, absence->ranks.items[0].first);
    if (absence->reason == ABSENCE_UNENQUEUED)
        return evidence_printf(out, "%s never entered %s.", who, what);
    if (gone)
        return evidence_printf(out, "%s ended without a word, and others lost their connection.",
                               who);
    const char *why = absence->reason == ABSENCE_BEHIND      ? "fell behind"
                      : absence->reason == ABSENCE_ELSEWHERE ? "stopped at another line"
                      : one                                  ? "alone did not time out"
                                                             : "did not time out";
    return evidence_printf(out, "%s %s, and the others waited%s%s.", who, why, what ? " in " : "",
                           what ? what : "");
}

static void add_absence(struct failure_wording *wording, const struct absence *absence)
{
    const struct roster *roster = wording->roster;
    const struct roster_rank *first = roster_find(roster, absence->ranks.items[0].first);
    const bool gone = first_with_error(roster, PHRASE_PEER_LOST) && !roster->timed_out &&
                      !(first && first->outcome == RANK_STOPPED);
    if (!first || !first->logged)
        buf_printf(&wording->details, "There is no line of rank %" PRIu32 ".\n",
                   absence->ranks.items[0].first);
    else if (incident_is_own(&first->error))
        buf_printf(&wording->details, "The last error of rank %" PRIu32 " is: %s\n", first->rank,
                   first->error.text);
    if (absence->reason == ABSENCE_ONLY && first && first->outcome == RANK_STOPPED)
        buf_text(&wording->details, "The launcher stopped it, so it may also have been about to "
                                    "time out. Flight recorder dumps would tell.\n");
    const bool unlisted = roster->stated[PHRASE_EXIT] && first && !first->exit;
    if (gone && unlisted)
        buf_text(&wording->details, "The launcher lists no failure there. Either the program ended "
                                    "early, or its node was lost.\n");
    else if (gone)
        buf_text(&wording->details, "A signal does that, as when memory runs out. The launcher's "
                                    "output would name it.\n");
    detail_job(wording);
    detail_victims(wording, &absence->ranks);
    const bool mismatch =
        absence->reason == ABSENCE_OTHER_CALL || absence->reason == ABSENCE_OTHER_PLACE;
    const enum finding_kind kind = mismatch            ? FINDING_MISMATCH
                                   : gone && !unlisted ? FINDING_KILLED
                                                       : FINDING_HANG;
    const struct watchdog *call = absence->odd ? absence->odd : absence->awaited;
    struct finding *finding =
        add_failure(wording, kind, BASIS_ASSUMED, &absence->ranks, first ? first->source : 0,
                    absence_text(wording, absence, gone));
    if (!finding)
        return;
    finding->collective = call ? call->sequence : NO_NUMBER;
    finding->paths[0] = "last.log";
    finding->paths[2] = NULL;
}

static void add_unclear(struct failure_wording *wording, const struct absence *absence)
{
    const struct roster *roster = wording->roster;
    const struct roster_rank *victim = roster_find(roster, absence->waiting.items[0].first);
    const char *what = roster->timed_out ? "timed out" : "lost a peer";
    detail_job(wording);
    detail_victims(wording, NULL);
    buf_text(&wording->details, roster->timed_out
                                    ? "A flight recorder dump or a trace of each rank shows "
                                      "who is missing from which collective.\n"
                                    : KEEP_ALL);
    add_unnamed(wording, FINDING_UNKNOWN, victim->source,
                absence->ranks.count
                    ? evidence_printf(wording->out,
                                      "%s %s, and the logs do not show because of which of %s.",
                                      evidence_ranks(wording->out, &absence->waiting, true), what,
                                      evidence_ranks(wording->out, &absence->ranks, false))
                    : evidence_printf(wording->out,
                                      "Every rank that has a log %s, and none shows why.", what));
}

/* The rank that notices need not be the one that is wrong. */
static bool add_mismatch(struct failure_wording *wording)
{
    const struct roster *roster = wording->roster;
    const struct roster_rank *rank = first_with_error(roster, PHRASE_MISMATCH);
    if (!rank && roster->unlabelled.kind != PHRASE_MISMATCH)
        return false;
    if (rank)
        buf_printf(&wording->details,
                   "Rank %" PRIu32 " noticed it, but either side may be the wrong one.\n",
                   rank->rank);
    add_unnamed(wording, FINDING_MISMATCH, rank ? rank->source : roster->unlabelled_source,
                evidence_printf(wording->out, "The ranks' calls do not fit each other: %s",
                                rank ? rank->error.text : roster->unlabelled.text));
    return true;
}

static const struct roster_rank *first_to_exit(const struct roster *roster)
{
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct statement *exit = roster->ranks.items[i].exit;
        if (exit && !exit->sent && exit->status != NO_VALUE && exit->status != 0)
            return &roster->ranks.items[i];
    }
    return NULL;
}

static bool has_finished(const struct roster *roster)
{
    return roster->ranks.count && roster->counts[RANK_FINISHED] == roster->ranks.count;
}

/* False if no launcher says that anything went wrong. */
static bool add_launchers_word(struct failure_wording *wording)
{
    const struct roster *roster = wording->roster;
    struct evidence *out = wording->out;
    static const char *const texts[] = {[PHRASE_OUT_OF_MEMORY] = "A process ran out of memory",
                                        [PHRASE_TIME_LIMIT] = "The job ran out of time",
                                        [PHRASE_CANCELLED] = "The job was ended from outside"};
    const struct incident *error = &roster->unlabelled;
    if (error->kind && error->kind != PHRASE_STOPPED) {
        detail_job(wording);
        buf_text(&wording->details, "Have the launcher label each line: srun --label, mpirun "
                                    "--tag-output, torchrun --tee 3.\n");
        add_unnamed(wording, incident_is_own(error) ? FINDING_CRASH : FINDING_UNKNOWN,
                    roster->unlabelled_source,
                    evidence_printf(out, "A rank that no line identifies failed: %s", error->text));
        return true;
    }
    for (enum phrase_kind kind = PHRASE_OUT_OF_MEMORY; kind <= PHRASE_CANCELLED; kind++) {
        if (!roster->stated[kind])
            continue;
        add_unnamed(wording, kind == PHRASE_OUT_OF_MEMORY ? FINDING_KILLED : FINDING_UNKNOWN,
                    roster->stated_source[kind],
                    evidence_printf(out, "%s, and no rank stands out: %s", texts[kind],
                                    roster->stated[kind]->text));
        return true;
    }
    const struct roster_rank *rank = first_to_exit(roster);
    const struct statement *report = has_finished(roster) ? NULL : roster->stated[PHRASE_REPORT];
    if (!rank && !report && !roster->counts[RANK_STOPPED])
        return false;
    detail_victims(wording, NULL);
    buf_text(&wording->details, KEEP_ALL);
    add_unnamed(
        wording, FINDING_UNKNOWN, rank ? rank->source : roster->stated_source[PHRASE_REPORT],
        rank     ? evidence_printf(out,
                                   "Rank %" PRIu32 " ended with %s, but so does a rank that "
                                       "only waited for another, and its errors are not here.",
                                   rank->rank, status_phrase(out, rank->exit->status))
        : report ? evidence_printf(out, "The launcher reports a failure, and names no rank: %s",
                                   report->text)
                 : "The job was told to stop, and no log says why.");
    return true;
}

static void add_no_failure(struct failure_wording *wording, const struct absence *absence)
{
    const struct roster *roster = wording->roster;
    struct evidence *out = wording->out;
    const struct roster_rank *doubtful = NULL;
    for (size_t i = 0; i < roster->ranks.count && !doubtful; i++)
        if (roster->ranks.items[i].error.kind)
            doubtful = &roster->ranks.items[i];
    if (doubtful)
        buf_printf(&wording->details, "Rank %" PRIu32 " may have survived this: %s\n",
                   doubtful->rank, doubtful->error.text);
    const bool finished = has_finished(roster);
    const bool lags = (absence->reason == ABSENCE_BEHIND || absence->reason == ABSENCE_ELSEWHERE) &&
                      !roster->counts[RANK_FINISHED];
    if (roster->stated[PHRASE_EXIT])
        buf_printf(&wording->details, "The ranks went on after the launcher said: %s\n",
                   roster->stated[PHRASE_EXIT]->text);
    buf_text(&wording->details,
             "Logs do not show who was slow. That takes a trace of each rank.\n");
    const char *text =
        finished ? "Every rank's log says that it finished." : "No log shows a failure.";
    if (lags)
        text = evidence_printf(out,
                               "No log shows a failure; if the job hangs, look at %s, whose "
                               "last line is not that of the others.",
                               evidence_ranks(out, &absence->ranks, false));
    struct finding *finding =
        add_failure(wording, lags ? FINDING_UNKNOWN : FINDING_NONE, BASIS_ASSUMED, NULL,
                    roster->ranks.count ? roster->ranks.items[0].source : 0, text);
    if (finding) {
        finding->paths[0] = "last.log";
        finding->paths[1] = "errors.tsv";
        finding->paths[2] = NULL;
    }
}

void word_waits(struct failure_wording *wording)
{
    const struct roster *roster = wording->roster;
    if (add_mismatch(wording))
        return;
    struct absence absence = {0};
    const bool found = absence_find(&absence, roster);
    wording->out->failed |= !found;
    const bool named = found && absence.reason != ABSENCE_UNCLEAR;
    if (named && (roster->counts[RANK_VICTIM] || absence.lasting))
        add_absence(wording, &absence);
    else if (found && roster->counts[RANK_VICTIM])
        add_unclear(wording, &absence);
    else if (!add_launchers_word(wording))
        add_no_failure(wording, &absence);
    absence_release(&absence);
}
