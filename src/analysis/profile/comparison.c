#include "analysis/profile/comparison.h"

#include "analysis/profile/hotspots.h"

#include <math.h>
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

static bool is_secondary(const struct compared_run *run)
{
    return run->run->traits & TRAIT_SECONDARY;
}

/* Each run may have its own build, in another folder and with lines that have moved. */
static uint32_t add_function(struct comparison *comparison, const struct function_spec *function)
{
    struct function_spec spec = *function;
    spec.name = function_label(function);
    spec.suffix_size = 0;
    spec.module = str_of(path_base(function->module.data));
    spec.file = str_of(path_base(function->file.data));
    spec.line = 0;
    return function_table_add(&comparison->functions, &spec);
}

/* A secondary run is of another tool, which may know a function's file where the first does not. */
static uint32_t find_function(struct comparison *comparison, const struct function_spec *function)
{
    const struct str label = function_label(function);
    if (is_secondary(&comparison->runs.items[comparison->runs.count - 1])) {
        const uint32_t known = strtab_find(&comparison->labels, label);
        return known == STRTAB_NONE ? add_function(comparison, function)
                                    : comparison->labelled.items[known];
    }
    const uint32_t id = add_function(comparison, function);
    const uint32_t at = strtab_add(&comparison->labels, label);
    const bool ok = at != STRTAB_NONE &&
                    (at < comparison->labelled.count || ARRAY_PUSH(&comparison->labelled, id));
    return ok ? id : STRTAB_NONE;
}

static uint32_t find_bare_function(struct comparison *comparison,
                                   const struct function_spec *function)
{
    const struct function_spec spec = {function_bare_name(function), .call = function->call};
    return function_table_add(&comparison->functions, &spec);
}

static bool add_column(struct comparison *comparison, struct compared_metric *compared,
                       const struct profile *profile, const struct metric *metric)
{
    const bool in_seconds = compared == &comparison->seconds;
    const double divisor = in_seconds ? round(1 / metric_seconds(metric)) : 1;
    struct hotspots spots;
    hotspots_find(profile, metric, NULL, &spots);
    const struct compared_column column = {(uint32_t)comparison->runs.count - 1,
                                           metric->total / divisor, spots.busy_total / divisor};
    if (!ARRAY_PUSH(&compared->columns, column))
        return false;
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct function_cost *cost = &metric->functions.items[i];
        const struct function_spec *function = profile_function(profile, cost->function);
        if (in_seconds && function->overlaps)
            continue;
        const struct compared_value value = {
            (in_seconds ? find_bare_function : find_function)(comparison, function),
            (uint32_t)compared->columns.count - 1, cost->exclusive / divisor,
            (cost->exclusive - cost->idle_exclusive) / divisor};
        if (value.function == STRTAB_NONE || !ARRAY_PUSH(&compared->values, value))
            return false;
    }
    return true;
}

static bool add_metric(struct comparison *comparison, const struct profile *profile,
                       const struct metric *metric, bool is_main)
{
    struct compared_metric *compared = find_metric(comparison, metric);
    if (!compared || !add_column(comparison, compared, profile, metric))
        return false;
    if (!is_main || metric_seconds(metric) == 0)
        return true;
    const size_t index = (size_t)(compared - comparison->metrics.items);
    comparison->joins_metrics |= comparison->seconds.columns.count && comparison->timed != index;
    comparison->timed = index;
    return add_column(comparison, &comparison->seconds, profile, metric);
}

int comparison_add(struct comparison *comparison, struct compared_run run,
                   const struct profile *profile, struct error *err)
{
    assert(!comparison->runs.count || is_secondary(&run) ||
           !is_secondary(&comparison->runs.items[comparison->runs.count - 1]));
    run.name = arena_copy(&comparison->arena, str_of(run.name));
    bool ok = run.name && ARRAY_PUSH(&comparison->runs, run);
    const struct metric *main_metric = profile_main_metric(profile);
    for (size_t i = 0; ok && i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i];
        ok = add_metric(comparison, profile, metric, metric == main_metric);
    }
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

static size_t base_column(const struct comparison *comparison, const struct compared_metric *metric)
{
    size_t best = 0;
    for (size_t column = metric->columns.count; column-- > 0;) {
        const struct run *base = comparison->runs.items[comparison->base].run;
        const struct run *run = column_run(comparison, metric, column)->run;
        if (run == base)
            return column;
        if (strcmp(run->directory, base->directory) == 0)
            best = column;
    }
    return best;
}

static size_t count_leading(const struct comparison *comparison,
                            const struct compared_metric *metric)
{
    size_t count = 0;
    while (count < metric->columns.count && !is_secondary(column_run(comparison, metric, count)))
        count++;
    return count && metric != &comparison->seconds ? count : metric->columns.count;
}

static bool seal_metric(struct comparison *comparison, struct compared_metric *metric, size_t *cost)
{
    metric->base = base_column(comparison, metric);
    metric->leading = count_leading(comparison, metric);
    order_values(metric);
    const struct compared_value *values = metric->values.items;
    for (size_t first = 0, end = 0; first < metric->values.count; first = end) {
        struct compared_function row = {&comparison->functions.specs.items[values[first].function],
                                        &values[first]};
        for (; end < metric->values.count && values[end].function == values[first].function; end++)
            row.sum += values[end].column < metric->leading ? values[end].exclusive : 0;
        row.value_count = end - first;
        if (!ARRAY_PUSH(&metric->functions, row))
            return false;
    }
    array_sort(metric->functions.items, metric->functions.count, sizeof *metric->functions.items,
               by_sum);
    *cost += sizeof *metric + metric->values.capacity * sizeof *metric->values.items +
             metric->functions.capacity * sizeof *metric->functions.items;
    const char *stem = metric_folder(&comparison->stems, metric->metric.name);
    metric->metric.folder = stem ? arena_printf(&comparison->arena, "%s.tsv", stem) : NULL;
    return metric->metric.folder != NULL;
}

int comparison_seal(struct comparison *comparison, const char *const *taken, size_t *cost,
                    struct error *err)
{
    assert(comparison->base < MAX(comparison->runs.count, 1));
    for (; *taken; taken++)
        if (strtab_add(&comparison->stems, str_of(*taken)) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    comparison->seconds.metric = (struct metric){.name = STR(SECONDS_METRIC), .unit = "s"};
    bool ok = seal_metric(comparison, &comparison->seconds, cost);
    for (size_t i = 0; ok && i < comparison->metrics.count; i++)
        ok = seal_metric(comparison, &comparison->metrics.items[i], cost);
    *cost += function_table_cost(&comparison->functions) + problems_cost(&comparison->problems) +
             strtab_cost(&comparison->labels) + comparison->arena.cost;
    return ok ? 0 : FAIL_MEMORY(err);
}

struct compared_value compared_value_in(const struct compared_function *row, size_t column,
                                        size_t *next)
{
    if (*next < row->value_count && row->values[*next].column == column)
        return row->values[(*next)++];
    return (struct compared_value){0};
}

static void release_metric(struct compared_metric *metric)
{
    free(metric->columns.items);
    free(metric->values.items);
    free(metric->functions.items);
}

void comparison_release(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->metrics.count; i++)
        release_metric(&comparison->metrics.items[i]);
    release_metric(&comparison->seconds);
    strtab_release(&comparison->labels);
    free(comparison->labelled.items);
    free(comparison->metrics.items);
    free(comparison->runs.items);
    problems_release(&comparison->problems);
    function_table_release(&comparison->functions);
    strtab_release(&comparison->keys);
    strtab_release(&comparison->stems);
    arena_release(&comparison->arena);
    *comparison = (struct comparison){0};
}
