/* The tables of efficiency/. */
#include "views/efficiency/views.h"

#include "base/table.h"
#include "views/output/paged.h"

enum {
    LEGS_ON_A_PAGE = 2048
};

static void cell_seconds(struct buf *out, int64_t ns)
{
    if (ns < 0)
        cell_unknown(out);
    else
        cell_double(out, (double)ns / 1e9);
}

static void cell_worker(struct buf *out, const struct efficiency *efficiency, size_t worker)
{
    cell_text(out, worker_name(efficiency->timeline->trace->workers[worker].id).text);
}

static void cell_name(struct buf *out, const struct efficiency *efficiency, uint32_t name)
{
    if (name == STRTAB_NONE)
        cell_unknown(out);
    else
        cell_str(out, strtab_get(&efficiency->timeline->trace->names, name));
}

static void count_row(struct buf *out, const char *name, uint64_t count, enum basis basis)
{
    cell_text(out, name);
    cell_u64(out, count);
    cell_text(out, basis_name(basis));
    row_end(out);
}

void efficiency_metrics_table(const struct efficiency *efficiency, struct buf *out)
{
    buf_text(out, "metric\tvalue\tbasis\n");
    for (enum pop_metric metric = 0; metric < POP_METRIC_COUNT; metric++) {
        cell_text(out, pop_metric_name(metric));
        cell_double(out, efficiency->metrics[metric].value);
        cell_text(out, basis_name(efficiency->metrics[metric].basis));
        row_end(out);
    }
    count_row(out, "processes", efficiency->rank_count, efficiency->counts_basis);
    count_row(out, "threads", efficiency->thread_count, efficiency->counts_basis);
    for (enum call_count kind = 0; kind < CALL_COUNT_KINDS; kind++)
        count_row(out, call_count_name(kind), efficiency->counts[kind], efficiency->counts_basis);
}

void efficiency_functions_table(const struct efficiency *efficiency, struct buf *out)
{
    buf_text(out, "function\tseconds\tshare\tmax_worker\n");
    for (size_t i = 0; i < efficiency->functions.count; i++) {
        const struct critical_function *function = &efficiency->functions.items[i];
        cell_name(out, efficiency, function->name);
        cell_seconds(out, function->ns);
        cell_double(out, (double)function->ns / 1e9 / efficiency->metrics[POP_CRITICAL_PATH].value);
        cell_worker(out, efficiency, function->worker);
        row_end(out);
    }
}

void efficiency_waits_table(const struct efficiency *efficiency, struct buf *out)
{
    buf_text(out, "worker\twaited_for\tkind\tfunction\tcount\tseconds\tcaller\n");
    for (size_t i = 0; i < efficiency->waits.count; i++) {
        const struct wait *wait = &efficiency->waits.items[i];
        cell_worker(out, efficiency, wait->worker);
        cell_worker(out, efficiency, wait->waited_for);
        cell_text(out, wait_kind_name(wait->kind));
        cell_name(out, efficiency, wait->function);
        cell_u64(out, wait->count);
        cell_seconds(out, wait->ns);
        cell_name(out, efficiency, wait->caller);
        row_end(out);
    }
}

void efficiency_workers_table(const struct efficiency *efficiency, struct buf *out)
{
    buf_text(out, "worker\tuseful_s\tmpi_s\tcritical_s\n");
    for (size_t i = 0; i < efficiency->workers.count; i++) {
        const struct worker_time *time = &efficiency->workers.items[i];
        cell_worker(out, efficiency, time->worker);
        cell_seconds(out, time->useful);
        cell_seconds(out, time->mpi);
        cell_seconds(out, time->critical);
        row_end(out);
    }
}

static int render_legs(const void *source, uint64_t *next, struct buf *out, struct error *err)
{
    const struct efficiency *efficiency = source;
    struct leg legs[LEGS_ON_A_PAGE];
    const size_t count = MIN(efficiency->leg_count - *next, LEGS_ON_A_PAGE);
    if (efficiency_legs(efficiency, *next, count, legs, err) < 0)
        return error_code(err);
    if (*next == 0)
        buf_text(out, "start_ns\tend_ns\tworker\n");
    for (size_t i = 0; i < count; i++) {
        cell_i64(out, legs[i].start);
        cell_i64(out, legs[i].end);
        cell_worker(out, efficiency, legs[i].worker);
        row_end(out);
    }
    *next += count;
    return 0;
}

struct content *efficiency_route_table(const struct efficiency *efficiency, struct error *err)
{
    return paged_open(efficiency->timeline->scope.env, efficiency, efficiency->leg_count,
                      render_legs, err);
}
