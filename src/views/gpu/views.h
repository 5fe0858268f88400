/* The files of gpu/. */
#ifndef RANKFS_VIEWS_GPU_VIEWS_H
#define RANKFS_VIEWS_GPU_VIEWS_H

#include "analysis/gpu/usage.h"
#include "model/table.h"

table_function gpu_time_table, gpu_kernels_table;

/* A row of time.tsv, whose columns the report shares. */
void gpu_time_row(const struct device_time *device, struct table *out);

#endif
