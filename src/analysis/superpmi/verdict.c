#include "analysis/superpmi/verdict.h"

#include <math.h>

static bool is_positive(uint64_t counter)
{
    return counter != 0 && counter != SPMI_UNKNOWN;
}

enum spmi_exit spmi_exit_code(const struct spmi_findings *findings)
{
    const struct spmi_verdicts *verdicts = &findings->verdicts;
    const uint64_t failed = spmi_tally_get(&findings->tally, "FailedCompile");
    const uint64_t missing = spmi_tally_get(&findings->tally, "Missing");
    if (findings->states[SPMI_MISUSED] || findings->states[SPMI_CRASHED])
        return SPMI_EXIT_FATAL;
    /* Before there was a counter for misses, only the messages tell them from errors. */
    const bool counted = is_positive(failed) &&
                         (missing == SPMI_UNKNOWN ? verdicts->misses.count == 0 : failed > missing);
    if (counted || verdicts->errors.count || findings->asserts.causes.count)
        return SPMI_EXIT_ERRORS;
    if (is_positive(spmi_tally_get(&findings->tally, "Diffs")) || verdicts->diffs.count ||
        findings->diff_list->contexts.count)
        return SPMI_EXIT_DIFFS;
    if (is_positive(missing) || verdicts->misses.count)
        return SPMI_EXIT_MISSES;
    const bool all_told = spmi_all_told(findings) && findings->tally.count;
    return all_told && !findings->fail_list->contexts.count ? SPMI_EXIT_CLEAN : SPMI_EXIT_UNKNOWN;
}

bool spmi_all_told(const struct spmi_findings *findings)
{
    return !findings->states[SPMI_UNTOLD] && findings->transcript->roster.count >= findings->stride;
}

bool spmi_details_are_partial(const struct spmi_findings *findings)
{
    return findings->states[SPMI_FINISHED] + findings->states[SPMI_STOPPED] < findings->stride ||
           problems_count(&findings->problems, SEVERITY_ERROR);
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
