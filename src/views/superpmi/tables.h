/* The tables of a SuperPMI run's findings. */
#ifndef RANKFS_VIEWS_SUPERPMI_TABLES_H
#define RANKFS_VIEWS_SUPERPMI_TABLES_H

#include "formats/superpmi/findings.h"
#include "merge/content.h"

/* Appends a small file. */
typedef void spmi_view(const struct spmi_findings *findings, struct buf *out);

spmi_view spmi_workers_table, spmi_asserts_table, spmi_misses_table, spmi_asm_diffs_table;

/* Opens a table with a row for each method. The content pins the findings. */
typedef struct content *spmi_table(struct env *env, const struct spmi_findings *findings,
                                   struct error *err);

spmi_table spmi_assert_methods_table, spmi_regressions_table, spmi_improvements_table;

extern const char *const spmi_group_names[SPMI_GROUPS];

/* The growth from bytes[0] to bytes[1] in percent; NaN from nothing. */
double spmi_growth(const int64_t bytes[static 2]);

#endif
