/*
 * Groups the lines that ranks share (see signature.h). The k-th time that a rank writes a line
 * joins the k-th time of the other ranks, and a group stands where its earliest line would.
 *
 * All ranks are read side by side. When the open groups outgrow their limit, the older half is
 * closed: a rank that writes the same only later starts a new group, and nothing is lost.
 */
#ifndef RANKFS_ANALYSIS_LOGS_GROUPS_H
#define RANKFS_ANALYSIS_LOGS_GROUPS_H

#include "model/log.h"

/* `text` is that of the group's earliest line. */
typedef int log_group_function(void *arg, const struct ranges *ranks, struct str text,
                               struct error *err);

/* Calls `each` for the groups of the selected lines, in order and one at a time. */
int log_groups(const struct scope *scope, const struct log *log, log_group_function *each,
               void *arg, struct error *err);

#endif
