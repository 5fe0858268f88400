#include "analysis/causes/gaps.h"

/* A trace that is derived from another has had to be sorted, so the cut need not be one in time. */
static bool find_cut(const struct trace *trace, const struct ranges *among, struct ranges *cut)
{
    const struct trace *recorded = trace->recorded;
    for (size_t i = 0; recorded && i < recorded->worker_count; i++) {
        const uint32_t rank = recorded->workers[i].id.rank;
        if (recorded->workers[i].unfinished && ranges_contain(among, rank) &&
            !ranges_add(cut, rank, rank))
            return false;
    }
    return true;
}

bool gaps_hide_functions(const struct causes *causes, const struct ranges *ranks)
{
    struct ranges cut = {0};
    const bool hide = !find_cut(causes->trace, ranks, &cut) || cut.count;
    ranges_release(&cut);
    return hide;
}

/* Ranks count from 0, so every number below one that has a trace is a rank. */
static bool find_present(const struct measured_run *run, struct ranges *present, uint32_t *size)
{
    const struct trace *trace = run->timeline->trace;
    *size = trace->world_size;
    for (size_t r = 0; r < run->rank_count; r++) {
        const struct trace_worker *worker = &trace->workers[run->ranks[r].worker];
        const uint32_t rank = worker->id.rank;
        *size = MAX(*size, MIN(rank, UINT32_MAX - 1) + 1);
        if (worker->stream->span_count && !ranges_add(present, rank, rank))
            return false;
    }
    return true;
}

void say_gaps(struct causes *causes, const struct measured_run *run)
{
    struct evidence *evidence = &causes->evidence;
    struct ranges present = {0}, missing = {0}, cut = {0};
    uint32_t size;
    evidence->failed |= !find_present(run, &present, &size) ||
                        !ranges_gaps(&present, size, &missing) ||
                        !find_cut(causes->trace, &present, &cut);
    struct finding *first = evidence->findings.count ? evidence->findings.items : NULL;
    if (first && missing.count)
        first->details = evidence_printf(
            evidence, "%s%s %s not in this trace, and may be late unseen.\n",
            first->details ? first->details : "", evidence_ranks(evidence, &missing, true),
            ranges_size(&missing) == 1 ? "is" : "are");
    if (first && cut.count)
        first->details = evidence_printf(evidence, "%sThe trace of %s is cut short.\n",
                                         first->details ? first->details : "",
                                         evidence_ranks(evidence, &cut, false));
    ranges_release(&present);
    ranges_release(&missing);
    ranges_release(&cut);
}
