/* How each worker ended, and the run with them. No file records that, so it is deduced. */
#ifndef RANKFS_FORMATS_SUPERPMI_OUTCOME_H
#define RANKFS_FORMATS_SUPERPMI_OUTCOME_H

#include "formats/superpmi/findings.h"

/* Fills the fates, the suspects and the tally from the rest, and adds what is amiss with them. */
int spmi_judge(struct spmi_findings *findings, const struct run *run, struct error *err);

#endif
