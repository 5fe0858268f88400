#include "layout/folders/trace.h"

#include "layout/folders/overview.h"
#include "layout/folders/profile.h"
#include "layout/render.h"
#include "views/trace/parquet.h"
#include "views/trace/view.h"

int trace_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    if (!(scope->run->traits & TRAIT_TRACE))
        return 0;
    const struct trace *trace = scope->run->format->trace(scope, err);
    const struct calls *calls = trace ? calls_get(scope, trace, err) : NULL;
    memo_put(trace);
    if (!calls)
        return error_code(err);
    problems_join(out, &calls->problems);
    memo_put(calls);
    return problems_check(out, err);
}

static struct content *open_events(const struct scope *scope, enum trace_format format,
                                   struct error *err)
{
    const struct timeline *timeline = scope_timeline(scope, err);
    struct content *content = timeline ? trace_view_open(timeline, format, err) : NULL;
    memo_put(timeline);
    return content;
}

OPEN(open_tsv, open_events, TRACE_TSV)
OPEN(open_json, open_events, TRACE_JSON)
OPEN(open_perfetto, open_events, TRACE_PERFETTO)
OPEN(open_calls, open_events, TRACE_CALLS)

static struct content *open_parquet(const struct scope *scope, enum trace_table table,
                                    struct error *err)
{
    const struct timeline *timeline = scope_timeline(scope, err);
    struct content *content = timeline ? trace_parquet_open(timeline, table, err) : NULL;
    memo_put(timeline);
    return content;
}

OPEN(open_events_parquet, open_parquet, TABLE_OF_EVENTS)
OPEN(open_calls_parquet, open_parquet, TABLE_OF_CALLS)

static struct content *open_batch(const struct scope *scope, struct batch *batch, struct error *err)
{
    const struct timeline *timeline = scope_timeline(scope, err);
    struct content *content = timeline ? trace_view_follow(timeline, batch, err) : NULL;
    memo_put(timeline);
    return content;
}

static const struct follower event_follower = {open_batch};

static const void *timeline_model(const struct scope *scope, struct error *err)
{
    return scope_timeline(scope, err);
}

static const struct entry trace_files[] = {
    {"events.tsv", "every event, in time order", .open = open_tsv, .shareable = true},
    {"calls.tsv", "every call, with its duration and its caller, in the order of their ends",
     .open = open_calls, .shareable = true},
    {"events.parquet", "events.tsv for DuckDB, pandas and polars", .open = open_events_parquet},
    {"calls.parquet", "the same for calls.tsv", .open = open_calls_parquet},
    {"trace.json", "the timeline as Chrome JSON", .open = open_json, .shareable = true},
    {"trace.pftrace", "the timeline for ui.perfetto.dev; the smaller of the two",
     .open = open_perfetto, .shareable = true},
    {"follow.tsv", "as events.tsv, but it only grows: for tail -f",
     .without = SELECT_WINDOW | SELECT_CLOCK, .follows = &event_follower},
    {.splice = overview_entries},
    {.splice = trace_profile_entries},
    {0}};

const struct entry trace_entries[] = {
    {"trace", NULL, TRAIT_TRACE, .children = trace_files, .model = timeline_model},
    {"clocks.tsv", "how far each rank's clock is shifted, and on what evidence", TRAIT_TRACE,
     .with = SELECT_CLOCK, .table = clocks_table},
    {0}};
