#include "formats/logs/streams/outliers.h"

#include "base/hash.h"
#include "formats/logs/problems.h"

#include <stdlib.h>

static bool lacks_stamps(const struct stream *stream)
{
    return stream->span_count && stream->scan.key == NO_TIME;
}

/* 1 if it has added a group. `inputs` has room for all workers'. */
static int add_group(struct log_outliers *outliers, struct log *log, struct stream **streams,
                     const struct run_input **inputs, const struct scope *scope, struct error *err)
{
    static const char *const purposes[COUNT_OF(outliers->groups)] = {"logs-2", "logs-3", "logs-4"};
    size_t count = 0;
    int64_t start = INT64_MAX;
    for (size_t i = 0; i < log->workers.count; i++) {
        start = MIN(start, streams[i]->scan.earliest);
        if (lacks_stamps(streams[i]))
            inputs[count++] = log->workers.items[i].input;
    }
    if (!count || start == INT64_MAX)
        return 0;
    struct outlier_group *group = &outliers->groups[outliers->count];
    struct log_syntax *syntax = &group->syntax;
    if (syntax_learn(syntax, scope->env, inputs, count, err) < 0)
        return error_code(err);
    /* Seconds since some start cannot be put among the others' dates. */
    if (!syntax->well_stamped || syntax_counts_from_start(syntax))
        return 0;
    syntax->calendar.anchor = start;
    struct problems known = {0};
    const int result = log_streams_build(&group->streams, scope, purposes[outliers->count++],
                                         syntax, inputs, count, &known, err);
    problems_release(&known);
    if (result < 0)
        return result;
    log_report_assumptions(&log->problems, syntax);
    for (size_t i = 0, next = 0; i < log->workers.count; i++)
        if (lacks_stamps(streams[i])) {
            streams[i] = group->streams.of_input[next++];
            log->workers.items[i].syntax = syntax;
        }
    return 1;
}

int log_outliers_index(struct log_outliers *outliers, struct log *log, struct stream **streams,
                       const struct scope *scope, struct error *err)
{
    const struct run_input **inputs = array_new(log->workers.count, sizeof *inputs);
    int result = inputs ? 1 : FAIL_MEMORY(err);
    while (result > 0 && outliers->count < COUNT_OF(outliers->groups))
        result = add_group(outliers, log, streams, inputs, scope, err);
    free(inputs);
    return MIN(result, 0);
}

uint64_t log_outliers_hash(const struct log_outliers *outliers, uint64_t seed)
{
    for (size_t i = 0; i < outliers->count; i++) {
        const struct log_syntax *syntax = &outliers->groups[i].syntax;
        seed = hash_u64(hash_u64(seed, syntax_hash(syntax)), syntax->counting_labels);
    }
    return seed;
}

size_t log_outliers_cost(const struct log_outliers *outliers)
{
    size_t cost = 0;
    for (size_t i = 0; i < outliers->count; i++) {
        const struct log_streams *streams = &outliers->groups[i].streams;
        cost += streams_cost(&streams->plain) + streams_cost(&streams->decoded);
    }
    return cost;
}

void log_outliers_release(struct log_outliers *outliers)
{
    for (size_t i = 0; i < outliers->count; i++)
        log_streams_release(&outliers->groups[i].streams);
    outliers->count = 0;
}
