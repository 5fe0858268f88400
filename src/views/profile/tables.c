/* A profile's TSV tables. */
#include "analysis/profile/hotspots.h"
#include "base/table.h"
#include "views/profile/views.h"

#include <math.h>
#include <stdlib.h>

/* Rows come largest first, and otherwise by what they are about. */
struct row_key {
    double size;
    struct function_spec subject;
    size_t index;
};

struct table {
    const char *header;
    struct row_key (*key)(const struct profile *, const struct metric *, size_t index);
    void (*row)(const struct profile *, const struct metric *, size_t index, struct buf *out);
};

static int by_size_then_subject(const void *left, const void *right)
{
    const struct row_key *a = left, *b = right;
    const int order = COMPARE(b->size, a->size);
    return order ? order : function_compare(&a->subject, &b->subject);
}

static int write_table(const struct table *table, const struct profile *profile,
                       const struct metric *metric, size_t count, struct buf *out,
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
    buf_text(out, table->header);
    for (size_t i = 0; i < count; i++) {
        table->row(profile, metric, keys[i].index, out);
        row_end(out);
    }
    free(keys);
    return 0;
}

static struct row_key named_key(double size, struct str name, uint32_t line)
{
    return (struct row_key){.size = size, .subject = {name, STR(""), STR(""), line}};
}

static void line_cell(struct buf *out, uint32_t line)
{
    if (line)
        cell_u64(out, line);
    else
        cell_unknown(out);
}

static void ranges_cell(struct buf *out, const struct ranges *ranges)
{
    ranges_format(ranges, out);
    buf_char(out, '\t');
}

static double deviation(const struct tally *tally)
{
    return tally->count > 0 ? sqrt(tally->squares / tally->count) : NAN;
}

static void function_place_cells(struct buf *out, const struct function_spec *function)
{
    cell_str(out, function->module);
    cell_str(out, function->file);
    line_cell(out, function->line);
}

static struct row_key function_key(const struct profile *profile, const struct metric *metric,
                                   size_t index)
{
    (void)metric;
    return (struct row_key){.subject = *profile_function(profile, (uint32_t)index)};
}

static void function_row(const struct profile *profile, const struct metric *metric, size_t index,
                         struct buf *out)
{
    (void)metric;
    const struct function_spec *function = profile_function(profile, (uint32_t)index);
    cell_str(out, function->name);
    function_place_cells(out, function);
    ranges_cell(out, &profile->presence.items[index].ranks);
    ranges_cell(out, &profile->presence.items[index].threads);
}

int profile_functions_table(const struct profile *profile, struct buf *out, struct error *err)
{
    static const struct table table = {"function\tmodule\tfile\tline\tworkers\tthreads\n",
                                       function_key, function_row};
    return write_table(&table, profile, NULL, profile->presence.count, out, err);
}

int profile_metrics_table(const struct profile *profile, struct buf *out, struct error *err)
{
    buf_text(out, "metric\tfolder\tunit\ttotal\n");
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i];
        cell_str(out, metric->name);
        cell_text(out, metric->folder);
        cell_text(out, metric->unit);
        cell_double(out, metric->total);
        row_end(out);
    }
    return buf_check(out, err);
}

static struct row_key counter_key(const struct profile *profile, const struct metric *metric,
                                  size_t index)
{
    (void)metric;
    return named_key(0, strtab_get(&profile->counter_names, (uint32_t)index), 0);
}

static void counter_row(const struct profile *profile, const struct metric *metric, size_t index,
                        struct buf *out)
{
    (void)metric;
    const struct tally *tally = &profile->counters.items[index];
    const bool seen = tally->count > 0;
    cell_str(out, strtab_get(&profile->counter_names, (uint32_t)index));
    cell_double(out, tally->count);
    cell_double(out, seen ? tally->min : NAN);
    cell_double(out, seen ? tally->max : NAN);
    cell_double(out, seen ? tally->mean : NAN);
    cell_double(out, deviation(tally));
}

int profile_counters_table(const struct profile *profile, struct buf *out, struct error *err)
{
    static const struct table table = {"counter\tcount\tmin\tmax\tmean\tstddev\n", counter_key,
                                       counter_row};
    return write_table(&table, profile, NULL, profile->counters.count, out, err);
}

static struct row_key cost_key(const struct profile *profile, const struct metric *metric,
                               size_t index)
{
    const struct function_cost *cost = &metric->functions.items[index];
    return (struct row_key){cost->exclusive, *profile_function(profile, cost->function)};
}

static void cost_row(const struct profile *profile, const struct metric *metric, size_t index,
                     struct buf *out)
{
    const struct function_cost *cost = &metric->functions.items[index];
    const struct function_spec *function = profile_function(profile, cost->function);
    cell_str(out, function->name);
    cell_double(out, profile->counts_calls ? cost->calls : NAN);
    cell_double(out, cost->exclusive);
    cell_double(out, cost->inclusive);
    cell_double(out, cost->spread.mean);
    cell_double(out, cost->spread.min);
    cell_double(out, cost->spread.max);
    cell_double(out, deviation(&cost->spread));
    cell_text(out, worker_name(profile->workers.items[cost->all.of_workers.worker].id).text);
    cell_double(out, function_imbalance(profile, cost));
    function_place_cells(out, function);
}

int metric_functions_table(const struct profile *profile, const struct metric *metric,
                           struct buf *out, struct error *err)
{
    static const struct table table = {"function\tcalls\texclusive\tinclusive\tmean\tmin\tmax\t"
                                       "stddev\tmax_worker\timbalance\tmodule\tfile\tline\n",
                                       cost_key, cost_row};
    return write_table(&table, profile, metric, metric->functions.count, out, err);
}

static struct row_key line_key(const struct profile *profile, const struct metric *metric,
                               size_t index)
{
    const struct line_cost *line = &metric->lines.items[index];
    return named_key(line->value, strtab_get(&profile->files, line->file), line->line);
}

static void line_row(const struct profile *profile, const struct metric *metric, size_t index,
                     struct buf *out)
{
    const struct line_cost *line = &metric->lines.items[index];
    cell_str(out, strtab_get(&profile->files, line->file));
    line_cell(out, line->line);
    cell_double(out, line->value);
}

int metric_lines_table(const struct profile *profile, const struct metric *metric, struct buf *out,
                       struct error *err)
{
    static const struct table table = {"file\tline\texclusive\n", line_key, line_row};
    return write_table(&table, profile, metric, metric->lines.count, out, err);
}

static int by_worker(const void *left, const void *right)
{
    const struct merged_worker *const *a = left, *const *b = right;
    const int order = worker_compare((*a)->id, (*b)->id);
    return order ? order : COMPARE(*a, *b);
}

int metric_workers_table(const struct profile *profile, const struct metric *metric,
                         struct buf *out, struct error *err)
{
    const size_t count = profile->workers.count;
    const struct merged_worker **order = array_new(count, sizeof *order);
    if (!order)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        order[i] = &profile->workers.items[i];
    array_sort(order, count, sizeof *order, by_worker);
    buf_text(out, WORKER_COLUMNS "\ttotal\twaiting\tidle\n");
    for (size_t i = 0; i < count; i++) {
        const struct worker_cost cost =
            metric_worker(metric, (size_t)(order[i] - profile->workers.items));
        worker_cells(out, order[i]->id, order[i]->file);
        cell_double(out, cost.total);
        cell_double(out, cost.waiting);
        cell_text(out, order[i]->idle ? "yes" : "no");
        row_end(out);
    }
    free(order);
    return 0;
}
