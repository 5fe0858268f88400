/* The files of a SuperPMI run. */
#ifndef RANKFS_VIEWS_SUPERPMI_VIEWS_H
#define RANKFS_VIEWS_SUPERPMI_VIEWS_H

#include "analysis/superpmi/analysis.h"
#include "merge/content.h"
#include "model/table.h"
#include "run/run.h"

void spmi_summary(const struct spmi_analysis *analysis, struct buf *out);

/* All that was said about the method that the scope's context= names. */
int spmi_context_summary(const struct scope *scope, const struct spmi_analysis *analysis,
                         struct buf *out, struct error *err);

table_function spmi_workers_table, spmi_asserts_table, spmi_misses_table, spmi_asm_diffs_table;

/* Long ones, with a row for each method. */
table_function spmi_assert_methods_table, spmi_regressions_table, spmi_improvements_table;

extern const char *const spmi_group_names[SPMI_GROUPS];

/* An .mcl file. One that the workers wrote themselves needs none of their other files. */
struct content *spmi_list_open(const struct scope *scope, enum spmi_mcl which, struct error *err);

/* The large files: the logs and details, merged line by line. */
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
