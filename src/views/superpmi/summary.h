/* A SuperPMI run for people. */
#ifndef RANKFS_VIEWS_SUPERPMI_SUMMARY_H
#define RANKFS_VIEWS_SUPERPMI_SUMMARY_H

#include "analysis/superpmi/analysis.h"

void spmi_summary(const struct spmi_analysis *analysis, struct buf *out);

/* All that was said about the method that the scope's context= names. */
int spmi_context_summary(const struct scope *scope, const struct spmi_analysis *analysis,
                         struct buf *out, struct error *err);

#endif
