#include "analysis/superpmi/verdict.h"

#include <math.h>

static bool is_positive(uint64_t counter)
{
    return counter != 0 && counter != SPMI_UNKNOWN;
}

enum spmi_exit spmi_exit_code(const struct spmi_analysis *analysis)
{
    const struct spmi_sorted *implied = analysis->implied;
    const uint64_t failed = spmi_counts_get(&analysis->counts, "FailedCompile");
    const uint64_t missing = spmi_counts_get(&analysis->counts, "Missing");
    if (analysis->states[SPMI_MISUSED] || analysis->states[SPMI_CRASHED])
        return SPMI_EXIT_FATAL;
    /* Before there was a counter for misses, only the messages tell them from errors. */
    const bool counted =
        is_positive(failed) &&
        (missing == SPMI_UNKNOWN ? implied[SPMI_MCL_MISSES].count == 0 : failed > missing);
    if (counted || implied[SPMI_MCL_ERRORS].count || analysis->asserts.causes.count)
        return SPMI_EXIT_ERRORS;
    if (is_positive(spmi_counts_get(&analysis->counts, "Diffs")) || implied[SPMI_MCL_DIFF].count ||
        analysis->diff_list->contexts.count)
        return SPMI_EXIT_DIFFS;
    if (is_positive(missing) || implied[SPMI_MCL_MISSES].count)
        return SPMI_EXIT_MISSES;
    const bool all_known = spmi_all_known(analysis) && analysis->counts.count;
    return all_known && !analysis->fail_list->contexts.count ? SPMI_EXIT_CLEAN : SPMI_EXIT_UNKNOWN;
}

bool spmi_all_known(const struct spmi_analysis *analysis)
{
    return !analysis->states[SPMI_STATE_UNKNOWN] &&
           analysis->output->worker_list.count >= analysis->stride;
}

bool spmi_details_are_partial(const struct spmi_analysis *analysis)
{
    return analysis->states[SPMI_FINISHED] + analysis->states[SPMI_STOPPED] < analysis->stride ||
           problems_count(&analysis->problems, SEVERITY_ERROR);
}

uint64_t spmi_error_lines(const uint64_t *lines)
{
    return lines[SPMI_FAILURE] + lines[SPMI_EXCEPTION] + lines[SPMI_LIMIT] + lines[SPMI_ERROR];
}

double spmi_growth(const int64_t bytes[static 2])
{
    return bytes[0] ? (double)(bytes[1] - bytes[0]) * 100 / (double)bytes[0] : NAN;
}

int64_t spmi_same_size(const struct spmi_totals *totals)
{
    return totals->differing - totals->smaller - totals->larger;
}
