#include "analysis/failures/wording.h"

#include <inttypes.h>

enum {
    MOST_DETAILED_ERRORS = 3
};

const char *status_phrase(struct evidence *out, int64_t status)
{
    if (status >= 0)
        return evidence_printf(out, "exit code %" PRId64, status);
    const char *name = signal_name(-status);
    return name ? evidence_printf(out, "signal %" PRId64 " (%s)", -status, name)
                : evidence_printf(out, "signal %" PRId64, -status);
}

const char *place_phrase(struct evidence *out, const struct code_place *place)
{
    return evidence_printf(out, "%s (%s:%" PRIu64 ")", place->function, place->file, place->line);
}

struct finding *add_failure(struct failure_wording *wording, enum finding_kind kind,
                            enum basis basis, const struct ranges *ranks, size_t source,
                            const char *text)
{
    struct evidence *out = wording->out;
    if (!out->findings.count)
        wording->source = source;
    const char *details = evidence_printf(out, "%s", buf_cstr(&wording->details));
    out->failed |= wording->details.failed;
    wording->details.size = 0;
    struct finding *finding = evidence_add(out, kind, basis);
    if (!finding)
        return NULL;
    out->failed |= ranks && !ranges_join(&finding->ranks, ranks);
    finding->text = text;
    finding->details = details;
    finding->paths[0] = "errors.tsv";
    finding->paths[1] = "errors.log";
    finding->paths[2] = "last.log";
    return finding;
}

/* Whether it was a send or a receive that timed out says nothing, but where in the program does. */
static bool end_alike(const struct incident *a, const struct incident *b)
{
    return a->kind == b->kind && a->place.line == b->place.line &&
           (a->place.line || a->signature == b->signature);
}

/* What follows is mostly advice. */
static struct str first_sentence(const char *text)
{
    const char *end = strstr(text, ". ");
    return (struct str){text, end ? (size_t)(end + 1 - text) : strlen(text)};
}

/* Details the next group of victims with one error, and adds it to `done`. False without one. */
static bool detail_next_victims(struct failure_wording *wording, struct ranges *done)
{
    const struct incident *error = NULL;
    struct ranges ranks = {0};
    for (size_t i = 0; i < wording->roster->ranks.count; i++) {
        const struct roster_rank *rank = &wording->roster->ranks.items[i];
        if (rank->outcome != RANK_VICTIM || !rank->error.kind || ranges_contain(done, rank->rank))
            continue;
        error = error ? error : &rank->error;
        if (end_alike(&rank->error, error))
            wording->out->failed |= !ranges_add(&ranks, rank->rank, rank->rank);
    }
    if (error)
        buf_printf(&wording->details, "%s %s%s%s: %.*s\n",
                   evidence_ranks(wording->out, &ranks, true),
                   error->kind == PHRASE_TIMEOUT ? "gave up waiting" : "then failed",
                   error->place.line ? " in " : "",
                   error->place.line ? place_phrase(wording->out, &error->place) : "",
                   STR_ARG(first_sentence(error->text)));
    wording->out->failed |= !ranges_join(done, &ranks);
    ranges_release(&ranks);
    return error;
}

void detail_victims(struct failure_wording *wording, const struct ranges *except)
{
    struct ranges done = {0}, stopped = {0};
    wording->out->failed |= except && !ranges_join(&done, except);
    for (size_t i = 0; i < MOST_DETAILED_ERRORS && detail_next_victims(wording, &done); i++)
        continue;
    for (size_t i = 0; i < wording->roster->ranks.count; i++) {
        const struct roster_rank *rank = &wording->roster->ranks.items[i];
        if (rank->outcome == RANK_STOPPED)
            wording->out->failed |= !ranges_add(&stopped, rank->rank, rank->rank);
    }
    if (stopped.count)
        buf_printf(&wording->details, "The launcher stopped %s.\n",
                   evidence_ranks(wording->out, &stopped, false));
    ranges_release(&done);
    ranges_release(&stopped);
}

void detail_job(struct failure_wording *wording)
{
    for (enum phrase_kind kind = PHRASE_OUT_OF_MEMORY; kind <= PHRASE_CANCELLED; kind++)
        if (wording->roster->stated[kind])
            buf_printf(&wording->details, "The job's output says: %s\n",
                       wording->roster->stated[kind]->text);
}

static enum fate fate_of(const struct roster *roster, const struct roster_rank *rank)
{
    static const enum fate fates[] = {
        [RANK_QUIET] = FATE_UNKNOWN, [RANK_FINISHED] = FATE_FINISHED, [RANK_STOPPED] = FATE_STOPPED,
        [RANK_VICTIM] = FATE_VICTIM, [RANK_CRASHED] = FATE_FAILED,    [RANK_KILLED] = FATE_FAILED};
    return rank->outcome == RANK_QUIET && roster->counts[RANK_VICTIM] ? FATE_SILENT
                                                                      : fates[rank->outcome];
}

static void add_fates(const struct roster *roster, struct evidence *out)
{
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        struct rank_fate fate = {rank->rank, fate_of(roster, rank)};
        if (rank->error.place.line)
            fate.place = place_phrase(out, &rank->error.place);
        if (rank->spoke && !rank->restarted)
            fate.last_words = evidence_printf(out, "%s", rank->spoke->last_words);
        out->failed |= !ARRAY_PUSH(&out->fates, fate);
    }
}

size_t failures_evidence(const struct roster *roster, struct evidence *out)
{
    struct failure_wording wording = {roster, out};
    if (roster->counts[RANK_CRASHED] || roster->counts[RANK_KILLED])
        word_deaths(&wording);
    else
        word_waits(&wording);
    buf_release(&wording.details);
    add_fates(roster, out);
    out->timed_out = roster->timed_out || roster->unlabelled.kind == PHRASE_TIMEOUT ||
                     roster->stated[PHRASE_TIME_LIMIT];
    return wording.source;
}
