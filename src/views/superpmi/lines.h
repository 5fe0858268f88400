/* The large files of a SuperPMI run: its logs and details, merged line by line. */
#ifndef RANKFS_VIEWS_SUPERPMI_LINES_H
#define RANKFS_VIEWS_SUPERPMI_LINES_H

#include "merge/content.h"
#include "run/run.h"

enum spmi_lines {
    SPMI_LINES_STDOUT,
    SPMI_LINES_STDERR,
    SPMI_LINES_MESSAGES,
    SPMI_LINES_DETAILS,
    SPMI_LINES_SORTED_DETAILS,
    SPMI_LINES_DIFFS
};

/* Each obeys context=. */
struct content *spmi_lines_open(const struct scope *scope, enum spmi_lines which,
                                struct error *err);

#endif
