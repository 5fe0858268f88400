/* How each worker ended, and the run with them. No file records that, so it is deduced. */
#ifndef RANKFS_FORMATS_SUPERPMI_OUTCOME_H
#define RANKFS_FORMATS_SUPERPMI_OUTCOME_H

#include "formats/superpmi/findings.h"

/* Fills the fates, the suspects and the tally from the rest, and adds what is amiss with them. */
int spmi_judge(struct spmi_findings *findings, const struct run *run, struct error *err);

/* In the order in which today's parent prefers them. */
enum spmi_exit {
    SPMI_EXIT_FATAL = -1,
    SPMI_EXIT_ERRORS = 1,
    SPMI_EXIT_DIFFS = 2,
    SPMI_EXIT_MISSES = 3,
    SPMI_EXIT_CLEAN = 0,
    SPMI_EXIT_UNKNOWN = 256
};

enum spmi_exit spmi_exit_code(const struct spmi_findings *findings);

#endif
