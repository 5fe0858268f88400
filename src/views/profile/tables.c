/* A profile's tables. */
#include "analysis/profile/hotspots.h"
#include "views/profile/views.h"

#include <math.h>
#include <stdlib.h>

/* Rows come largest first, and otherwise by what they are about. */
struct row_key {
    double size;
    struct function_spec subject;
    size_t index;
};

struct sorted_table {
    const struct column *columns;
    struct row_key (*key)(const struct profile *, const struct metric *, size_t index);
    void (*row)(const struct profile *, const struct metric *, size_t index, struct table *out);
};

static int by_size_then_subject(const void *left, const void *right)
{
    const struct row_key *a = left, *b = right;
    const int order = COMPARE(b->size, a->size);
    return order ? order : function_compare(&a->subject, &b->subject);
}

static int write_table(const struct sorted_table *table, const struct profile *profile,
                       const struct metric *metric, size_t count, struct table *out,
                       struct error *err)
{
    struct row_key *keys = array_new(count, sizeof *keys);
    if (!keys)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++) {
        keys[i] = table->key(profile, metric, i);
        keys[i].index = i;
    }
    array_sort(keys, count, sizeof *keys, by_size_then_subject);
    table_columns(out, table->columns);
    for (size_t i = 0; i < count; i++) {
        table->row(profile, metric, keys[i].index, out);
        table_end_row(out);
    }
    free(keys);
    return 0;
}

static struct row_key named_key(double size, struct str name, uint32_t line)
{
    return (struct row_key){.size = size, .subject = {name, STR(""), STR(""), line}};
}

static void ranges_cell(struct table *out, const struct ranges *ranges)
{
    ranges_format(ranges, table_draft(out));
    table_add_draft(out);
}

static void function_place_cells(struct table *out, const struct function_spec *function)
{
    table_str(out, function->module);
    table_str(out, function->file);
    table_u64_if(out, function->line, function->line);
}

static struct row_key function_key(const struct profile *profile, const struct metric *metric,
                                   size_t index)
{
    (void)metric;
    return (struct row_key){.subject = *profile_function(profile, (uint32_t)index)};
}

static void function_row(const struct profile *profile, const struct metric *metric, size_t index,
                         struct table *out)
{
    (void)metric;
    const struct function_spec *function = profile_function(profile, (uint32_t)index);
    table_str(out, function->name);
    function_place_cells(out, function);
    struct presence presence = profile->presence.items[index];
    const struct ranges ranks = number_set_ranges(&presence.ranks),
                        threads = number_set_ranges(&presence.threads);
    ranges_cell(out, &ranks);
    ranges_cell(out, &threads);
}

int profile_functions_table(const struct profile *profile, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"function"}, {"module"}, {"file"}, {"line", COLUMN_U64}, {"workers"}, {"threads"}, {0}};
    static const struct sorted_table table = {columns, function_key, function_row};
    return write_table(&table, profile, NULL, profile->presence.count, out, err);
}

int profile_metrics_table(const struct profile *profile, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"metric"}, {"folder"}, {"unit"}, {"total", COLUMN_REAL}, {0}};
    (void)err;
    table_columns(out, columns);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i];
        table_str(out, metric->name);
        table_text(out, metric->folder);
        table_text(out, metric->unit);
        table_real(out, metric->total);
        table_end_row(out);
    }
    return 0;
}

static struct row_key counter_key(const struct profile *profile, const struct metric *metric,
                                  size_t index)
{
    (void)metric;
    return named_key(0, strtab_get(&profile->counter_names, (uint32_t)index), 0);
}

static void counter_row(const struct profile *profile, const struct metric *metric, size_t index,
                        struct table *out)
{
    (void)metric;
    const struct tally *tally = &profile->counters.items[index];
    const bool seen = tally->count > 0;
    table_str(out, strtab_get(&profile->counter_names, (uint32_t)index));
    table_real(out, tally->count);
    table_real(out, seen ? tally->min : NAN);
    table_real(out, seen ? tally->max : NAN);
    table_real(out, seen ? tally->mean : NAN);
    table_real(out, tally_deviation(tally));
}

int profile_counters_table(const struct profile *profile, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"counter"},
                                            {"count", COLUMN_REAL},
                                            {"min", COLUMN_REAL},
                                            {"max", COLUMN_REAL},
                                            {"mean", COLUMN_REAL},
                                            {"stddev", COLUMN_REAL},
                                            {0}};
    static const struct sorted_table table = {columns, counter_key, counter_row};
    return write_table(&table, profile, NULL, profile->counters.count, out, err);
}

static struct row_key cost_key(const struct profile *profile, const struct metric *metric,
                               size_t index)
{
    const struct function_cost *cost = &metric->functions.items[index];
    return (struct row_key){cost->exclusive, *profile_function(profile, cost->function)};
}

static void cost_row(const struct profile *profile, const struct metric *metric, size_t index,
                     struct table *out)
{
    const struct function_cost *cost = &metric->functions.items[index];
    const struct function_spec *function = profile_function(profile, cost->function);
    table_str(out, function->name);
    table_real(out, profile->counts_calls ? cost->calls : NAN);
    table_real(out, cost->exclusive);
    table_real(out, cost->inclusive);
    table_real(out, cost->spread.mean);
    table_real(out, cost->spread.min);
    table_real(out, cost->spread.max);
    table_real(out, tally_deviation(&cost->spread));
    table_text(out, worker_name(profile->workers.items[cost->all.of_workers.worker].id).text);
    table_real(out, function_imbalance(profile, cost));
    function_place_cells(out, function);
}

int metric_functions_table(const struct profile *profile, const struct metric *metric,
                           struct table *out, struct error *err)
{
    static const struct column columns[] = {{"function"},
                                            {"calls", COLUMN_REAL},
                                            {"exclusive", COLUMN_REAL},
                                            {"inclusive", COLUMN_REAL},
                                            {"mean", COLUMN_REAL},
                                            {"min", COLUMN_REAL},
                                            {"max", COLUMN_REAL},
                                            {"stddev", COLUMN_REAL},
                                            {"max_worker"},
                                            {"imbalance", COLUMN_REAL},
                                            {"module"},
                                            {"file"},
                                            {"line", COLUMN_U64},
                                            {0}};
    static const struct sorted_table table = {columns, cost_key, cost_row};
    return write_table(&table, profile, metric, metric->functions.count, out, err);
}

static struct row_key line_key(const struct profile *profile, const struct metric *metric,
                               size_t index)
{
    const struct line_cost *line = &metric->lines.items[index];
    return named_key(line->value, strtab_get(&profile->files, line->file), line->line);
}

static void line_row(const struct profile *profile, const struct metric *metric, size_t index,
                     struct table *out)
{
    const struct line_cost *line = &metric->lines.items[index];
    table_str(out, strtab_get(&profile->files, line->file));
    table_u64_if(out, line->line, line->line);
    table_real(out, line->value);
}

int metric_lines_table(const struct profile *profile, const struct metric *metric,
                       struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"file"}, {"line", COLUMN_U64}, {"exclusive", COLUMN_REAL}, {0}};
    static const struct sorted_table table = {columns, line_key, line_row};
    return write_table(&table, profile, metric, metric->lines.count, out, err);
}

static int by_worker(const void *left, const void *right)
{
    const struct merged_worker *const *a = left, *const *b = right;
    const int order = worker_compare((*a)->id, (*b)->id);
    return order ? order : COMPARE(*a, *b);
}

int metric_workers_table(const struct profile *profile, const struct metric *metric,
                         struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"total", COLUMN_REAL}, {"waiting", COLUMN_REAL}, {"idle", COLUMN_BOOL}, {0}};
    const size_t count = profile->workers.count;
    const struct merged_worker **order = array_new(count, sizeof *order);
    if (!order)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        order[i] = &profile->workers.items[i];
    array_sort(order, count, sizeof *order, by_worker);
    table_worker_columns(out, columns);
    for (size_t i = 0; i < count; i++) {
        const struct worker_cost cost =
            metric_worker(metric, (size_t)(order[i] - profile->workers.items));
        table_worker(out, order[i]->id, order[i]->file);
        table_real(out, cost.total);
        table_real(out, cost.waiting);
        table_bool(out, order[i]->idle);
        table_end_row(out);
    }
    free(order);
    return 0;
}
