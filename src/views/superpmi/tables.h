/* The tables of a SuperPMI run's analysis. */
#ifndef RANKFS_VIEWS_SUPERPMI_TABLES_H
#define RANKFS_VIEWS_SUPERPMI_TABLES_H

#include "analysis/superpmi/analysis.h"
#include "model/table.h"

table_function spmi_workers_table, spmi_asserts_table, spmi_misses_table, spmi_asm_diffs_table;

/* Long ones, with a row for each method. */
table_function spmi_assert_methods_table, spmi_regressions_table, spmi_improvements_table;

extern const char *const spmi_group_names[SPMI_GROUPS];

#endif
