/* Each distinct error of a run's logs, with the part that it played. */
#ifndef RANKFS_ANALYSIS_FAILURES_ROLES_H
#define RANKFS_ANALYSIS_FAILURES_ROLES_H

#include "analysis/failures/report.h"

enum error_role {
    ROLE_CAUSE,
    ROLE_CONSEQUENCE,
    ROLE_SURVIVED
};

struct error_group {
    enum error_role role;
    struct ranges ranks; /* empty for an error in the launcher's output that names none */
    int64_t time;        /* of the earliest, or NO_TIME */
    const char *text;    /* borrowed from the report */
    size_t order;
};

/* By role, and then by time. A zeroed one is empty. */
struct error_groups {
    struct error_group *items;
    size_t count, capacity;
};

/* Only of the selected ranks and times. Release the groups even on failure. */
int error_groups_find(struct error_groups *groups, const struct log_report *report,
                      const struct selection *selection, struct error *err);
void error_groups_release(struct error_groups *groups);

#endif
