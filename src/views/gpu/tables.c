#include "views/gpu/views.h"

void gpu_time_row(const struct device_time *device, struct table *out)
{
    table_u64(out, device->rank);
    table_u64(out, device->device);
    table_real(out, (double)device->span / 1e9);
    table_real(out, (double)device->idle / 1e9);
    for (enum kernel_kind kind = 0; kind < KERNEL_KINDS; kind++)
        table_real(out, (double)device->busy[kind] / 1e9);
    table_real(out, device_overlap(device));
    table_end_row(out);
}

int gpu_time_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"rank", COLUMN_U64},      {"device", COLUMN_U64},     {"span_s", COLUMN_REAL},
        {"idle_s", COLUMN_REAL},   {"compute_s", COLUMN_REAL}, {"communication_s", COLUMN_REAL},
        {"memory_s", COLUMN_REAL}, {"overlap", COLUMN_REAL},   {0}};
    const struct gpu_usage *usage = table_keep(out, gpu_usage_get(scope, err));
    if (!usage)
        return error_code(err);
    table_columns(out, columns);
    for (size_t i = 0; i < usage->devices.count; i++)
        gpu_time_row(&usage->devices.items[i], out);
    return 0;
}

int gpu_kernels_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"kernel"},
                                            {"kind"},
                                            {"calls", COLUMN_U64},
                                            {"seconds", COLUMN_REAL},
                                            {"mean", COLUMN_REAL},
                                            {"min", COLUMN_REAL},
                                            {"max", COLUMN_REAL},
                                            {"max_rank", COLUMN_U64},
                                            {0}};
    const struct gpu_usage *usage = table_keep(out, gpu_usage_get(scope, err));
    if (!usage)
        return error_code(err);
    table_columns(out, columns);
    for (uint64_t i; table_next_part(out, usage->kernels.count, &i);) {
        const struct kernel_time *kernel = &usage->kernels.items[i];
        table_str(out, strtab_get(&usage->timeline->trace->names, kernel->name));
        table_text(out, kernel_kind_name(kernel->kind));
        table_u64(out, kernel->calls);
        table_real(out, (double)kernel->total / 1e9);
        table_real(out, (double)kernel->total / (double)usage->rank_count / 1e9);
        table_real(out, (double)kernel->least / 1e9);
        table_real(out, (double)kernel->most / 1e9);
        table_u64(out, kernel->busiest_rank);
        table_end_row(out);
    }
    return 0;
}
