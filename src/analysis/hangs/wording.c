#include "analysis/hangs/wording.h"

#include <inttypes.h>

enum {
    MOST_DETAILED_RANKS = 3
};

struct wording {
    struct evidence *out;
    const struct history *history;
    const struct standstill *still;
    const struct judgement *judgement;
    const char *suspects; /* "Rank 3" */
    bool one;             /* there is one suspect */
    struct buf details;
};

const char *group_phrase(struct evidence *out, const struct history_group *group)
{
    return group->description[0]
               ? evidence_printf(out, "group %s (%s)", group->name, group->description)
               : evidence_printf(out, "group %s", group->name);
}

static const char *caller_phrase(struct evidence *out, const struct history_rank *rank)
{
    return rank->function[0]
               ? evidence_printf(out, ", called from %s (%s)", rank->function, rank->location)
               : "";
}

struct finding *add_history_finding(struct evidence *out, enum finding_kind kind, enum basis basis,
                                    const struct ranges *ranks)
{
    struct finding *finding = evidence_add(out, kind, basis);
    if (!finding)
        return NULL;
    out->failed |= ranks && !ranges_join(&finding->ranks, ranks);
    finding->paths[0] = kind == FINDING_NONE ? "summary.txt" : "stacks.txt";
    finding->paths[1] = "collectives.tsv";
    return finding;
}

/* "all_reduce 27 of group 0", or "a send to rank 2" */
static const char *operation_phrase(const struct wording *wording,
                                    const struct history_operation *operation)
{
    const struct signature *called = &wording->history->signatures.items[operation->signature];
    const char *group =
        group_phrase(wording->out, &wording->history->groups.items[operation->group]);
    if (is_collective_kind(called->kind))
        return evidence_printf(wording->out, "%s %" PRIu64 " of %s", called->name,
                               operation->sequence, group);
    const bool sends = called->kind == OPERATION_SEND;
    if (operation->peer == NO_PEER)
        return evidence_printf(wording->out, "a %s in %s", sends ? "send" : "receive", group);
    return evidence_printf(wording->out, "a %s rank %" PRIu32, sends ? "send to" : "receive from",
                           operation->peer);
}

/* Where the first few of these ranks are. */
static void add_places(struct wording *wording, const struct ranges *ranks, const char *verb)
{
    size_t shown = 0;
    for (size_t i = 0; i < wording->history->ranks.count && shown < MOST_DETAILED_RANKS; i++) {
        const struct history_rank *rank = &wording->history->ranks.items[i];
        if (!ranges_contain(ranks, rank->rank))
            continue;
        shown++;
        const struct standing *standing = &wording->still->ranks[i];
        const char *what = standing->late                    ? "came after the timeout to"
                           : standing->stance == STANCE_IDLE ? "was last in"
                                                             : verb;
        if (rank->has_current)
            buf_printf(&wording->details, "Rank %" PRIu32 " %s %s%s.\n", rank->rank, what,
                       operation_phrase(wording, &rank->current),
                       caller_phrase(wording->out, rank));
        else
            buf_printf(&wording->details, "Rank %" PRIu32 " is in no recorded operation.\n",
                       rank->rank);
    }
}

/* The collective that all suspects missed or are stuck in; NULL if there is no such. */
static const struct standing *common_fault(const struct wording *wording)
{
    const struct standing *first = NULL;
    for (size_t i = 0; i < wording->history->ranks.count; i++) {
        const struct standing *standing = &wording->still->ranks[i];
        if (!ranges_contain(&wording->judgement->suspects, wording->history->ranks.items[i].rank))
            continue;
        if (!first)
            first = standing;
        if (!standing->sequence || standing->sequence != first->sequence ||
            standing->stance != first->stance)
            return NULL;
    }
    return first;
}

static bool share_group(const struct wording *wording, const struct standing *fault)
{
    for (size_t i = 0; i < wording->history->ranks.count; i++)
        if (ranges_contain(&wording->judgement->suspects, wording->history->ranks.items[i].rank) &&
            wording->still->ranks[i].group != fault->group)
            return false;
    return true;
}

static bool is_in(const struct history *history, const struct history_rank *rank, uint32_t group)
{
    return rank->has_current && rank->current.group == group &&
           is_collective_kind(history->signatures.items[rank->current.signature].kind);
}

/* Says who waits in that group, and who further on. */
static void add_waiters(struct wording *wording, uint32_t group)
{
    const struct history_rank *example = NULL;
    struct ranges here = {0}, elsewhere = {0};
    for (size_t i = 0; i < wording->history->ranks.count; i++) {
        const struct history_rank *rank = &wording->history->ranks.items[i];
        if (!ranges_contain(&wording->judgement->waiting, rank->rank))
            continue;
        const bool direct = is_in(wording->history, rank, group);
        wording->out->failed |= !ranges_add(direct ? &here : &elsewhere, rank->rank, rank->rank);
        if (direct && !example)
            example = rank;
    }
    if (example)
        buf_printf(&wording->details, "%s wait%s in %s%s.\n",
                   evidence_ranks(wording->out, &here, true), ranges_size(&here) == 1 ? "s" : "",
                   operation_phrase(wording, &example->current),
                   caller_phrase(wording->out, example));
    if (elsewhere.count)
        buf_printf(&wording->details, "%s wait%s %s.\n",
                   evidence_ranks(wording->out, &elsewhere, true),
                   ranges_size(&elsewhere) == 1 ? "s" : "",
                   example ? "in turn, elsewhere" : "because of that");
    ranges_release(&here);
    ranges_release(&elsewhere);
}

static const char *collective_name(const struct history *history, uint32_t index, uint64_t sequence)
{
    const struct history_group *group = &history->groups.items[index];
    for (size_t i = 0; i < group->member_count; i++) {
        const struct signature *called = history_signature(history, &group->members[i], sequence);
        if (called)
            return called->name;
    }
    return "collective";
}

static const char *word_absent(struct wording *wording, int64_t *collective)
{
    struct evidence *out = wording->out;
    const struct standing *fault = common_fault(wording);
    const bool together = fault && share_group(wording, fault);
    add_places(wording, &wording->judgement->suspects, "has not finished");
    add_waiters(wording, together ? fault->group : NO_PEER);
    if (!fault)
        return evidence_printf(out, "%s %s waited for, and wait%s for nobody.", wording->suspects,
                               wording->one ? "is" : "are", wording->one ? "s" : "");
    *collective = (int64_t)fault->sequence;
    const char *what = evidence_printf(
        out, "%s %" PRIu64 " of %s",
        collective_name(wording->history, fault->group, fault->sequence), fault->sequence,
        together ? group_phrase(out, &wording->history->groups.items[fault->group])
                 : "their groups");
    if (fault->stance == STANCE_STUCK)
        return evidence_printf(out, "%s %s stuck at %s, which %s peers have %s.", wording->suspects,
                               wording->one ? "is" : "are", what, wording->one ? "its" : "their",
                               fault->unstarted ? "started" : "got past");
    return evidence_printf(out, "%s %s %s.", wording->suspects,
                           fault->late ? "came too late for" : "never entered", what);
}

/* The operation that has been waited in for longest, of those that lack no rank with a record. */
static const struct history_operation *first_unanswered(const struct wording *wording)
{
    const struct history_operation *first = NULL;
    for (size_t i = 0; i < wording->history->ranks.count; i++) {
        const struct history_rank *rank = &wording->history->ranks.items[i];
        const enum stance stance = wording->still->ranks[i].stance;
        if (rank->has_current && (stance == STANCE_UNSURE || stance == STANCE_UNANSWERED) &&
            (!first || rank->current.time < first->time))
            first = &rank->current;
    }
    return first;
}

static const char *word_unrecorded(struct wording *wording, int64_t *collective)
{
    const struct history_operation *first = first_unanswered(wording);
    if (first && is_collective_kind(wording->history->signatures.items[first->signature].kind))
        *collective = (int64_t)first->sequence;
    add_waiters(wording, first ? first->group : NO_PEER);
    if (!first)
        return evidence_printf(wording->out, "%s left no dump, and the others wait.",
                               wording->suspects);
    return evidence_printf(wording->out, "%s left no dump, and no other rank is missing from %s.",
                           wording->suspects, operation_phrase(wording, first));
}

static const char *word_unclear(struct wording *wording)
{
    const struct judgement *judgement = wording->judgement;
    add_places(wording, judgement->suspects.count ? &judgement->suspects : &judgement->waiting,
               "is in");
    buf_text(&wording->details,
             "Next time, have every rank write its dump, also on SIGTERM, and keep the logs.\n");
    if (!judgement->suspects.count)
        return "The dumps do not show whom the job waits for.";
    return evidence_printf(
        wording->out, "The dumps do not show whom the job waits for: it may be %s%s.",
        wording->one ? "" : "any of ", evidence_ranks(wording->out, &judgement->suspects, false));
}

static const char *word_outcome(struct wording *wording, int64_t *collective)
{
    struct evidence *out = wording->out;
    const struct judgement *judgement = wording->judgement;
    const char *is = wording->one ? "is" : "are";
    switch (judgement->outcome) {
    case OUTCOME_ABSENT:
        return word_absent(wording, collective);
    case OUTCOME_UNRECORDED:
        return word_unrecorded(wording, collective);
    case OUTCOME_CYCLE:
        add_places(wording, &judgement->suspects, "waits in");
        add_waiters(wording, NO_PEER);
        return evidence_printf(out, "%s wait for each other in a cycle.", wording->suspects);
    case OUTCOME_MOST_ABSENT:
        add_places(wording, &judgement->waiting, "waits in");
        return "Most ranks are missing from what the others wait in, so either side may be wrong.";
    case OUTCOME_TOO_EARLY:
        return evidence_printf(out,
                               "%s %s behind, but the dumps may be from different moments of a "
                               "job that went on.",
                               wording->suspects, is);
    case OUTCOME_JAM:
        add_places(wording, &judgement->suspects, "is in");
        buf_text(&wording->details,
                 "The network may have failed, or one rank's GPU may hang before that operation.\n"
                 "With TORCH_NCCL_ENABLE_TIMING=1 the dumps show which rank did not start it.\n");
        return evidence_printf(out, "%s %s in operations that lack no rank, and have not finished.",
                               wording->suspects, is);
    case OUTCOME_UNCLEAR:
        return word_unclear(wording);
    case OUTCOME_UNCONFIRMED:
        return evidence_printf(out,
                               "The dumps agree, but %s left none; if the job hung, look there.",
                               evidence_ranks(out, &judgement->suspects, false));
    case OUTCOME_MOMENTS:
        return "The dumps are from different moments of a job that went on, and show no hang.";
    case OUTCOME_AGREED:
        break;
    }
    if (judgement->hides_waits)
        buf_text(&wording->details, "But these dumps leave out sends and receives, in which ranks "
                                    "may still wait.\n");
    return "The ranks called the same collectives, and none waits for another.";
}

void add_standstill_finding(struct evidence *out, const struct standstill *still,
                            const struct judgement *judgement)
{
    struct wording wording = {out,
                              still->history,
                              still,
                              judgement,
                              evidence_ranks(out, &judgement->suspects, true),
                              ranges_size(&judgement->suspects) == 1};
    int64_t collective = NO_NUMBER;
    const char *text = word_outcome(&wording, &collective);
    const enum outcome outcome = judgement->outcome;
    if (judgement->unrecorded.count && outcome != OUTCOME_UNRECORDED &&
        outcome != OUTCOME_UNCONFIRMED && outcome != OUTCOME_MOMENTS)
        buf_printf(&wording.details, "There is no usable dump of %s.\n",
                   evidence_ranks(out, &judgement->unrecorded, false));

    const bool hang = outcome <= OUTCOME_CYCLE, none = outcome >= OUTCOME_MOMENTS;
    const bool exact = outcome == OUTCOME_AGREED
                           ? !judgement->unrecorded.count && !judgement->hides_waits
                           : judgement->confirmed && hang && outcome != OUTCOME_UNRECORDED;
    struct finding *finding = add_history_finding(out,
                                                  hang   ? FINDING_HANG
                                                  : none ? FINDING_NONE
                                                         : FINDING_UNKNOWN,
                                                  exact          ? BASIS_EXACT
                                                  : hang || none ? BASIS_ASSUMED
                                                                 : BASIS_UNKNOWN,
                                                  hang ? &judgement->suspects : NULL);
    if (finding) {
        finding->text = text;
        finding->details = evidence_printf(out, "%s", buf_cstr(&wording.details));
        finding->collective = collective;
        finding->unconfirmed = hang && !judgement->confirmed;
    }
    out->failed |= wording.details.failed;
    buf_release(&wording.details);
}
