#include "analysis/series/evidence.h"

#include "analysis/series/step_times.h"
#include "analysis/series/summary.h"
#include "base/clock.h"

#include <inttypes.h>

enum {
    LONGEST_NAME = 80
};

static const char *name_of(struct evidence *out, const struct series *series, uint32_t column)
{
    const struct str name = strtab_get(&series->names, column);
    return evidence_printf(out, "%.*s", (int)MIN(name.size, LONGEST_NAME), name.data);
}

static const char *place_of(struct evidence *out, const struct series *series, int64_t step)
{
    return series->has_steps ? evidence_printf(out, "step %" PRId64, step)
                             : evidence_printf(out, "row %" PRId64, step + 1);
}

static const char *course_of(struct evidence *out, const struct series *series,
                             const struct breakdown *breakdown)
{
    if (!breakdown->ranks.count)
        return "To find the source, have every rank log its own value in each step, before any "
               "reduction.\n";
    if (breakdown->kind == BREAKDOWN_PASSING)
        return "It is finite again later, and was so on the other ranks in that step.\n";
    return breakdown->spreads
               ? evidence_printf(
                     out, "The other ranks are still finite there; the next follows in %s.\n",
                     place_of(out, series, breakdown->next.step))
               : "The other ranks stay finite.\n";
}

static void add_breakdown(struct evidence *out, const struct series *series,
                          const struct breakdown *breakdown)
{
    struct finding *finding =
        evidence_add(out, FINDING_NAN, series->has_steps ? BASIS_EXACT : BASIS_ASSUMED);
    if (!finding)
        return;
    out->failed |= !ranges_join(&finding->ranks, &breakdown->ranks);
    finding->step = series->has_steps ? breakdown->at.step : NO_NUMBER;
    const char *where =
        breakdown->ranks.count
            ? evidence_printf(out, " on %s first,", evidence_ranks(out, &breakdown->ranks, false))
        : breakdown->on_all ? " on all ranks at once,"
                            : "";
    finding->text = evidence_printf(out, "The metric %s stops being finite%s in %s.",
                                    name_of(out, series, breakdown->column), where,
                                    place_of(out, series, breakdown->at.step));
    finding->details = course_of(out, series, breakdown);
    finding->paths[0] = "by-step.tsv";
    finding->paths[1] = "all.tsv";
}

static void add_slow_ranks(struct evidence *out, const struct series *series,
                           const struct slow_ranks *slow)
{
    struct finding *finding = slow->may_be_victim
                                  ? evidence_add(out, FINDING_UNKNOWN, BASIS_UNKNOWN)
                                  : evidence_add(out, FINDING_STRAGGLER, BASIS_ASSUMED);
    if (!finding)
        return;
    const bool one = ranges_size(&slow->ranks) == 1;
    finding->text = evidence_printf(
        out, "%s log%s a %s of %.3g s from %s on, where the other%s %.3g s.",
        evidence_ranks(out, &slow->ranks, true), one ? "s" : "", name_of(out, series, slow->column),
        slow->own_s, place_of(out, series, slow->first_step),
        slow->may_be_victim ? " logs" : "s log", slow->usual_s);
    finding->paths[0] = "by-step.tsv";
    if (slow->may_be_victim) {
        finding->details = "It may be slow, or wait for the other. A trace would tell which.\n";
        return;
    }
    out->failed |= !ranges_join(&finding->ranks, &slow->ranks);
    finding->step = series->has_steps ? slow->first_step : NO_NUMBER;
    finding->lost_s = slow->lost_s;
    finding->details = evidence_printf(
        out, "That is %.3g s more in all, of a run of %.3g s. A trace would name the function.\n",
        slow->lost_s, slow->run_s);
}

static void add_nothing(struct evidence *out, const struct series_summary *summary, bool has_times)
{
    struct finding *finding = summary->rows ? evidence_add(out, FINDING_NONE, BASIS_ASSUMED) : NULL;
    if (!finding)
        return;
    finding->text = has_times
                        ? "No metric stops being finite, and no rank's step time stands apart."
                        : "No metric stops being finite.";
    finding->details =
        "Ranks that wait for a slow one all log the same step time. A trace tells them apart.\n";
    finding->paths[0] = "summary.txt";
}

int series_evidence(const struct scope *scope, struct evidence *out, struct error *err)
{
    const struct series_summary *summary = series_summary_get(scope, err);
    if (!summary)
        return error_code(err);
    const struct series *series = summary->series;
    struct slow_ranks slow;
    const int result = slow_ranks_find(scope, series, &slow, err);
    if (series->since_1970) {
        out->start = (int64_t)(series->start * (double)SECOND);
        out->end = (int64_t)(series->end * (double)SECOND);
    }
    /* Without steps or a clock it may be a data set, whose rows follow no course. */
    const bool has_course = series->order != ORDER_BY_RANK;
    if (has_course && summary->breakdown.kind)
        add_breakdown(out, series, &summary->breakdown);
    if (slow.ranks.count)
        add_slow_ranks(out, series, &slow);
    if (has_course && !out->findings.count)
        add_nothing(out, summary, slow.has_times);
    ranges_release(&slow.ranks);
    memo_put(summary);
    return result;
}
