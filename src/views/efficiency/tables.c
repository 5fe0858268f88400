/* The tables of efficiency/. */
#include "views/efficiency/views.h"

#include "analysis/scope.h"

#include <math.h>

enum {
    SEGMENTS_IN_A_PART = 2048
};

static void seconds_cell(struct table *out, int64_t ns)
{
    table_real(out, ns < 0 ? NAN : (double)ns / 1e9);
}

static void worker_cell(struct table *out, const struct efficiency *efficiency, size_t worker)
{
    table_text(out, worker_name(efficiency->timeline->trace->workers[worker].id).text);
}

static void name_cell(struct table *out, const struct efficiency *efficiency, uint32_t name)
{
    if (name == STRTAB_NONE)
        table_unknown(out);
    else
        table_str(out, strtab_get(&efficiency->timeline->trace->names, name));
}

static void count_row(struct table *out, const char *name, uint64_t count, enum basis basis)
{
    table_text(out, name);
    table_real(out, (double)count);
    table_text(out, basis_name(basis));
    table_end_row(out);
}

int efficiency_metrics_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"metric"}, {"value", COLUMN_REAL}, {"basis"}, {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    table_columns(out, columns);
    for (enum pop_metric metric = 0; metric < POP_METRIC_COUNT; metric++) {
        table_text(out, pop_metric_name(metric));
        table_real(out, efficiency->metrics[metric].value);
        table_text(out, basis_name(efficiency->metrics[metric].basis));
        table_end_row(out);
    }
    count_row(out, "processes", efficiency->rank_count, efficiency->counts_basis);
    count_row(out, "threads", efficiency->thread_count, efficiency->counts_basis);
    for (enum call_count kind = 0; kind < CALL_COUNT_KINDS; kind++)
        count_row(out, call_count_name(kind), efficiency->counts[kind], efficiency->counts_basis);
    return 0;
}

int efficiency_functions_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"function"}, {"seconds", COLUMN_REAL}, {"share", COLUMN_REAL}, {"max_worker"}, {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    table_columns(out, columns);
    for (size_t i = 0; i < efficiency->path.functions.count; i++) {
        const struct critical_function *function = &efficiency->path.functions.items[i];
        name_cell(out, efficiency, function->name);
        seconds_cell(out, function->ns);
        table_real(out, (double)function->ns / 1e9 / efficiency->metrics[POP_CRITICAL_PATH].value);
        worker_cell(out, efficiency, function->worker);
        table_end_row(out);
    }
    return 0;
}

int efficiency_waits_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"worker"},
                                            {"waited_for"},
                                            {"kind"},
                                            {"function"},
                                            {"count", COLUMN_U64},
                                            {"seconds", COLUMN_REAL},
                                            {"caller"},
                                            {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    table_columns(out, columns);
    for (size_t i = 0; i < efficiency->waits.count; i++) {
        const struct wait *wait = &efficiency->waits.items[i];
        worker_cell(out, efficiency, wait->worker);
        worker_cell(out, efficiency, wait->waited_for);
        table_text(out, wait_kind_name(wait->kind));
        name_cell(out, efficiency, wait->function);
        table_u64(out, wait->count);
        seconds_cell(out, wait->ns);
        name_cell(out, efficiency, wait->caller);
        table_end_row(out);
    }
    return 0;
}

int efficiency_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"worker"},
                                            {"useful_s", COLUMN_REAL},
                                            {"mpi_s", COLUMN_REAL},
                                            {"critical_s", COLUMN_REAL},
                                            {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    table_columns(out, columns);
    for (size_t i = 0; i < efficiency->workers.count; i++) {
        const struct worker_time *time = &efficiency->workers.items[i];
        worker_cell(out, efficiency, time->worker);
        seconds_cell(out, time->useful);
        seconds_cell(out, time->mpi);
        seconds_cell(out, time->critical);
        table_end_row(out);
    }
    return 0;
}

int efficiency_route_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"start_ns", COLUMN_I64}, {"end_ns", COLUMN_I64}, {"worker"}, {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    table_columns(out, columns);
    const uint64_t parts =
        (efficiency->path.segment_count + SEGMENTS_IN_A_PART - 1) / SEGMENTS_IN_A_PART;
    for (uint64_t part; table_next_part(out, parts, &part);) {
        struct path_segment segments[SEGMENTS_IN_A_PART];
        const uint64_t first = part * SEGMENTS_IN_A_PART;
        const size_t count = MIN(efficiency->path.segment_count - first, SEGMENTS_IN_A_PART);
        if (critical_path_read(&efficiency->path, first, count, segments, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < count; i++) {
            table_i64(out, segments[i].start);
            table_i64(out, segments[i].end);
            worker_cell(out, efficiency, segments[i].worker);
            table_end_row(out);
        }
    }
    return 0;
}
