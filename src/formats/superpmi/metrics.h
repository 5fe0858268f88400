/* The workers' metrics summaries. */
#ifndef RANKFS_FORMATS_SUPERPMI_METRICS_H
#define RANKFS_FORMATS_SUPERPMI_METRICS_H

#include "formats/superpmi/files.h"

/* Appends the CSV of the sums over the files with this role, by column and by named row. */
int spmi_metrics_sum(struct files *files, const struct spmi_worker_list *worker_list,
                     enum spmi_role role, struct buf *out, struct problems *problems,
                     struct error *err);

#endif
