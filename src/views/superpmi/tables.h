/* The lists and small tables of a SuperPMI run. Each function appends one file. */
#ifndef RANKFS_VIEWS_SUPERPMI_TABLES_H
#define RANKFS_VIEWS_SUPERPMI_TABLES_H

#include "formats/superpmi/findings.h"

typedef void spmi_view(const struct spmi_findings *findings, struct buf *out);

spmi_view spmi_errors_list, spmi_misses_list, spmi_asserts_list, spmi_suspects_list;

spmi_view spmi_workers_table, spmi_asserts_table, spmi_assert_methods_table, spmi_misses_table;
spmi_view spmi_asm_diffs_table, spmi_regressions_table, spmi_improvements_table;

extern const char *const spmi_group_names[SPMI_GROUPS];

/* The growth from bytes[0] to bytes[1] in percent; NaN from nothing. */
double spmi_growth(const int64_t bytes[static 2]);

#endif
