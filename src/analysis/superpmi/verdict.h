/* What a SuperPMI run's analysis means: how it ended, and how far its totals can be trusted. */
#ifndef RANKFS_ANALYSIS_SUPERPMI_VERDICT_H
#define RANKFS_ANALYSIS_SUPERPMI_VERDICT_H

#include "analysis/superpmi/analysis.h"

/* In the order in which today's parent prefers them. */
enum spmi_exit {
    SPMI_EXIT_FATAL = -1,
    SPMI_EXIT_ERRORS = 1,
    SPMI_EXIT_DIFFS = 2,
    SPMI_EXIT_MISSES = 3,
    SPMI_EXIT_CLEAN = 0,
    SPMI_EXIT_UNKNOWN = 256
};

enum spmi_exit spmi_exit_code(const struct spmi_analysis *analysis);

/* False if some worker has no files, or files that do not tell how it ended. */
bool spmi_all_known(const struct spmi_analysis *analysis);

/* For counts that are derived from the details: true if some of them are missing. */
bool spmi_details_are_partial(const struct spmi_analysis *analysis);

/* Of a worker's lines, counted by kind, those that report an error. */
uint64_t spmi_error_lines(const uint64_t *lines);

/* The growth from bytes[0] to bytes[1] in percent; NaN from nothing. */
double spmi_growth(const int64_t bytes[static 2]);

/* The methods whose code differs, but not in size. */
int64_t spmi_same_size(const struct spmi_totals *totals);

#endif
