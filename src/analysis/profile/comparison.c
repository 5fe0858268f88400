#include "analysis/profile/comparison.h"

#include "analysis/profile/hotspots.h"

#include <stdlib.h>

static struct compared_metric *find_metric(struct comparison *comparison, const struct metric *like)
{
    struct buf key = {0};
    pack_bytes(&key, like->name.data, like->name.size);
    buf_text(&key, like->unit);
    const uint32_t id = key.failed ? STRTAB_NONE : strtab_add(&comparison->keys, buf_str(&key));
    buf_release(&key);
    if (id == STRTAB_NONE)
        return NULL;
    if (id == comparison->metrics.count) {
        const struct metric metric = {
            .name = {arena_copy(&comparison->arena, like->name), like->name.size},
            .unit = arena_copy(&comparison->arena, str_of(like->unit))};
        if (!metric.name.data || !metric.unit ||
            !ARRAY_PUSH(&comparison->metrics, (struct compared_metric){.metric = metric}))
            return NULL;
    }
    return &comparison->metrics.items[id];
}

/* Each run may have its own build, in another folder and with lines that have moved. */
static uint32_t find_function(struct comparison *comparison, const struct function_spec *function)
{
    struct function_spec spec = *function;
    spec.name = function_label(function);
    spec.suffix_size = 0;
    spec.module = str_of(path_base(function->module.data));
    spec.file = str_of(path_base(function->file.data));
    spec.line = 0;
    return function_table_add(&comparison->functions, &spec);
}

static bool add_column(struct comparison *comparison, const struct profile *profile,
                       const struct metric *metric)
{
    struct compared_metric *compared = find_metric(comparison, metric);
    struct hotspots spots;
    hotspots_find(profile, metric, NULL, &spots);
    const struct compared_column column = {(uint32_t)comparison->runs.count - 1, metric->total,
                                           spots.busy_total};
    if (!compared || !ARRAY_PUSH(&compared->columns, column))
        return false;
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct function_cost *cost = &metric->functions.items[i];
        const struct compared_value value = {
            find_function(comparison, profile_function(profile, cost->function)),
            (uint32_t)compared->columns.count - 1, cost->exclusive,
            cost->exclusive - cost->idle_exclusive};
        if (value.function == STRTAB_NONE || !ARRAY_PUSH(&compared->values, value))
            return false;
    }
    return true;
}

int comparison_add(struct comparison *comparison, struct str run, const struct profile *profile,
                   struct error *err)
{
    const char *name = arena_copy(&comparison->arena, run);
    bool ok = name && ARRAY_PUSH(&comparison->runs, name);
    for (size_t i = 0; ok && i < profile->metrics.count; i++)
        ok = add_column(comparison, profile, &profile->metrics.items[i]);
    problems_join(&comparison->problems, &profile->problems);
    return ok ? problems_check(&comparison->problems, err) : FAIL_MEMORY(err);
}

static int by_function_then_column(const void *left, const void *right)
{
    const struct compared_value *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->column != b->column ? COMPARE(a->column, b->column)
                                  : COMPARE(a->exclusive, b->exclusive);
}

static int by_sum(const void *left, const void *right)
{
    const struct compared_function *a = left, *b = right;
    const int order = COMPARE(b->sum, a->sum);
    return order ? order : function_compare(a->function, b->function);
}

/* Sorts the values, and adds up those that only folders or lines told apart. */
static void order_values(struct compared_metric *metric)
{
    struct compared_value *values = metric->values.items;
    array_sort(values, metric->values.count, sizeof *values, by_function_then_column);
    size_t kept = 0;
    for (size_t i = 0; i < metric->values.count; i++) {
        struct compared_value *last = &values[kept ? kept - 1 : 0];
        if (kept && last->function == values[i].function && last->column == values[i].column) {
            last->exclusive += values[i].exclusive;
            last->busy += values[i].busy;
        } else {
            values[kept++] = values[i];
        }
    }
    metric->values.count = kept;
}

static bool seal_metric(struct comparison *comparison, struct compared_metric *metric)
{
    order_values(metric);
    const struct compared_value *values = metric->values.items;
    for (size_t first = 0, end = 0; first < metric->values.count; first = end) {
        struct compared_function row = {&comparison->functions.specs.items[values[first].function],
                                        &values[first]};
        for (; end < metric->values.count && values[end].function == values[first].function; end++)
            row.sum += values[end].exclusive;
        row.value_count = end - first;
        if (!ARRAY_PUSH(&metric->functions, row))
            return false;
    }
    array_sort(metric->functions.items, metric->functions.count, sizeof *metric->functions.items,
               by_sum);
    const char *stem = metric_folder(&comparison->stems, metric->metric.name);
    metric->metric.folder = stem ? arena_printf(&comparison->arena, "%s.tsv", stem) : NULL;
    return metric->metric.folder != NULL;
}

int comparison_seal(struct comparison *comparison, const char *const *taken, size_t *cost,
                    struct error *err)
{
    for (; *taken; taken++)
        if (strtab_add(&comparison->stems, str_of(*taken)) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    for (size_t i = 0; i < comparison->metrics.count; i++) {
        struct compared_metric *metric = &comparison->metrics.items[i];
        if (!seal_metric(comparison, metric))
            return FAIL_MEMORY(err);
        *cost += sizeof *metric + metric->values.capacity * sizeof *metric->values.items +
                 metric->functions.capacity * sizeof *metric->functions.items;
    }
    *cost += function_table_cost(&comparison->functions) + problems_cost(&comparison->problems) +
             comparison->arena.cost;
    return 0;
}

struct compared_value compared_value_in(const struct compared_function *row, size_t column,
                                        size_t *next)
{
    if (*next < row->value_count && row->values[*next].column == column)
        return row->values[(*next)++];
    return (struct compared_value){0};
}

void comparison_release(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->metrics.count; i++) {
        free(comparison->metrics.items[i].columns.items);
        free(comparison->metrics.items[i].values.items);
        free(comparison->metrics.items[i].functions.items);
    }
    free(comparison->metrics.items);
    free(comparison->runs.items);
    problems_release(&comparison->problems);
    function_table_release(&comparison->functions);
    strtab_release(&comparison->keys);
    strtab_release(&comparison->stems);
    arena_release(&comparison->arena);
    *comparison = (struct comparison){0};
}
