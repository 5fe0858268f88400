#include "analysis/diagnosis/join.h"

#include "analysis/scope.h"

#include <stdlib.h>

struct job {
    const struct diagnosed_run *runs;
    size_t run_count;
    bool timed_out;
    bool finished; /* some run saw every rank reach its end */
};

static bool all_finished(const struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->fates.count; i++)
        if (evidence->fates.items[i].fate != FATE_FINISHED)
            return false;
    return evidence->fates.count > 0;
}

/* Logs show waiting only indirectly. */
static bool is_of_logs(const struct citation *citation)
{
    return citation->source->run && citation->source->run->traits & TRAIT_LOG;
}

/* Causes before what they explain, and of one kind the surest first. */
static int by_weight(const void *left, const void *right)
{
    const struct citation *a = left, *b = right;
    const struct finding *x = a->finding, *y = b->finding;
    if (finding_stops_job(x) != finding_stops_job(y))
        return finding_stops_job(x) ? -1 : 1;
    if (!finding_stops_job(x) && is_of_logs(a) != is_of_logs(b))
        return is_of_logs(a) ? 1 : -1;
    if (x->kind != y->kind)
        return COMPARE(x->kind, y->kind);
    if (!x->ranks.count != !y->ranks.count)
        return x->ranks.count ? -1 : 1;
    if (x->basis != y->basis)
        return COMPARE(x->basis, y->basis);
    if ((x->collective == NO_NUMBER) != (y->collective == NO_NUMBER))
        return x->collective == NO_NUMBER ? 1 : -1;
    if (is_of_logs(a) != is_of_logs(b))
        return is_of_logs(a) ? 1 : -1;
    return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(x, y);
}

/* True if `later`, which weighs no more, is no finding of its own beside the conclusion. */
static bool explains(const struct conclusion *conclusion, const struct citation *later)
{
    const struct finding *first = &conclusion->finding, *second = later->finding;
    if (second->kind >= FINDING_UNKNOWN)
        return true;
    if (conclusion_source(conclusion) == later->source)
        return false;
    if (second->kind == first->kind && finding_stops_job(second) && !second->ranks.count)
        return true;
    if (second->kind == FINDING_HANG)
        return true; /* once any rank has stopped, the others hang */
    return first->kind == second->kind && ranges_equal(&first->ranks, &second->ranks) &&
           (!first->function || !second->function ||
            strcmp(first->function, second->function) == 0);
}

/* Only a finding about the same ranks supports another. */
static void cite(struct conclusion *conclusion, struct citation citation)
{
    struct finding *own = &conclusion->finding;
    const struct finding *other = citation.finding;
    if (!own->ranks.count || !ranges_equal(&own->ranks, &other->ranks) ||
        conclusion->citation_count == MOST_CITATIONS)
        return;
    conclusion->citations[conclusion->citation_count++] = citation;
    own->function = own->function ? own->function : other->function;
    own->step = own->step != NO_NUMBER ? own->step : other->step;
    own->collective = own->collective != NO_NUMBER ? own->collective : other->collective;
    own->unconfirmed &= other->unconfirmed;
}

static const struct rank_fate *find_last_words(const struct job *job, const struct ranges *ranks)
{
    const struct rank_fate *best = NULL;
    for (size_t i = 0; i < job->run_count; i++) {
        const struct evidence *evidence = &job->runs[i].evidence;
        for (size_t j = 0; j < evidence->fates.count; j++) {
            const struct rank_fate *fate = &evidence->fates.items[j];
            if (fate->last_words && ranges_contain(ranks, fate->rank) &&
                (!best || fate->rank < best->rank))
                best = fate;
        }
    }
    return best;
}

static bool conclude(struct diagnosis *diagnosis, size_t first, const struct job *job,
                     struct citation citation)
{
    struct conclusion fresh = {
        *citation.finding, {citation}, 1, .order = diagnosis->conclusions.count};
    fresh.finding.unconfirmed &= !job->timed_out;
    if (fresh.finding.unconfirmed && job->finished)
        return true;
    for (size_t i = first; i < diagnosis->conclusions.count; i++) {
        if (explains(&diagnosis->conclusions.items[i], &citation)) {
            cite(&diagnosis->conclusions.items[i], citation);
            return true;
        }
    }
    if (finding_stops_job(&fresh.finding))
        fresh.culprit = find_last_words(job, &fresh.finding.ranks);
    return ARRAY_PUSH(&diagnosis->conclusions, fresh);
}

static bool has_answer_of_trace(const struct diagnosed_run *run)
{
    return run->run && run_has_efficiency(run->run) && run->evidence.findings.count &&
           run->evidence.findings.items[0].kind != FINDING_UNKNOWN;
}

static bool has_only_sums(const struct diagnosed_run *run)
{
    return run->run && run->run->traits & TRAIT_PROFILE && !run_has_efficiency(run->run);
}

int join_evidence(struct diagnosis *diagnosis, const struct diagnosed_run *runs, size_t count,
                  struct error *err)
{
    struct job job = {runs, count};
    ARRAY(struct citation) all = {0};
    bool enough = true, traced = false;
    for (size_t i = 0; i < count; i++)
        traced |= has_answer_of_trace(&runs[i]);
    for (size_t i = 0; i < count; i++) {
        const struct evidence *evidence = &runs[i].evidence;
        if (traced && has_only_sums(&runs[i]))
            continue; /* it can only guess at what the trace has seen */
        job.timed_out |= evidence->timed_out;
        job.finished |= all_finished(evidence);
        for (size_t j = 0; enough && j < evidence->findings.count; j++)
            enough = ARRAY_PUSH(&all, (struct citation){&evidence->findings.items[j], &runs[i]});
    }
    array_sort(all.items, all.count, sizeof *all.items, by_weight);
    const size_t first = diagnosis->conclusions.count;
    for (size_t i = 0; enough && i < all.count; i++)
        enough = conclude(diagnosis, first, &job, all.items[i]);
    free(all.items);
    return enough ? 0 : FAIL_MEMORY(err);
}
