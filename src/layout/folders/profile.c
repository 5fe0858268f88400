#include "layout/folders/profile.h"

#include "analysis/profile/trace_profile.h"
#include "layout/folders/trace.h"
#include "views/profile/flamegraph.h"
#include "views/profile/folded.h"
#include "views/profile/views.h"
#include "views/table/tsv.h"

typedef const struct profile *profile_source(const struct scope *scope, struct error *err);

static const struct profile *from_files(const struct scope *scope, struct error *err)
{
    return scope->run->format->profile(scope, err);
}

static const struct profile *from_trace(const struct scope *scope, struct error *err)
{
    const struct timeline *timeline = scope_aspect(scope, ASPECT_THREADS, err);
    const struct profile *profile = timeline ? trace_profile_get(timeline, err) : NULL;
    memo_put(timeline);
    return profile;
}

const void *profile_model(const struct scope *scope, struct error *err)
{
    return from_files(scope, err);
}

static const void *trace_profile_model(const struct scope *scope, struct error *err)
{
    return from_trace(scope, err);
}

const struct profile *scope_profile(const struct scope *scope, struct error *err)
{
    const unsigned traits = scope->run->traits;
    const bool windowed = (traits & TRAIT_TRACE) && (scope->selection->given & SELECT_TIME);
    return (traits & TRAIT_PROFILE) && !windowed ? from_files(scope, err) : from_trace(scope, err);
}

int profile_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    if (!(scope->run->traits & TRAIT_PROFILE))
        return 0;
    const struct profile *profile = from_files(scope, err);
    if (!profile)
        return error_code(err);
    problems_join(out, &profile->problems);
    memo_put(profile);
    return problems_check(out, err);
}

int profile_list_metrics(const struct place *place, struct strtab *names, struct error *err)
{
    const struct profile *profile = from_files(&place->scope, err);
    if (!profile)
        return error_code(err);
    int result = 0;
    for (size_t i = 0; result == 0 && i < profile->metrics.count; i++)
        if (strtab_add(names, str_of(profile->metrics.items[i].folder)) == STRTAB_NONE)
            result = FAIL_MEMORY(err);
    memo_put(profile);
    return result;
}

static int show_table(profile_source *source, profile_table *table, const struct place *place,
                      struct buf *out, struct error *err)
{
    struct tsv tsv;
    const struct profile *profile = table_keep(tsv_begin(&tsv, out), source(&place->scope, err));
    const int result = profile ? table(profile, &tsv.table, err) : error_code(err);
    tsv_end(&tsv);
    return result;
}

/* NULL if the profile no longer has the metric in whose folder the place is. */
static const struct metric *find_metric(profile_source *source, const struct profile *profile,
                                        const struct place *place, struct error *err)
{
    const char *folder = source == from_trace ? "time" : place->names[0];
    const struct metric *metric = profile_metric(profile, folder);
    if (!metric)
        error_set(err, ESTALE, "the metric %s is gone", folder);
    return metric;
}

static int show_metric(profile_source *source, metric_view *view, const struct place *place,
                       struct buf *out, struct error *err)
{
    const struct profile *profile = source(&place->scope, err);
    const struct metric *metric = profile ? find_metric(source, profile, place, err) : NULL;
    const int result = metric ? view(profile, metric, out, err) : error_code(err);
    memo_put(profile);
    return result;
}

/* Profile files are read without the trace beside them, which may be far larger. */
static int show_summary(profile_source *source, summary_view *view, const struct place *place,
                        struct buf *out, struct error *err)
{
    const bool has_cause = source == from_trace && run_has_efficiency(place->scope.run);
    const struct efficiency *efficiency = has_cause ? scope_efficiency(&place->scope, err) : NULL;
    if (has_cause && !efficiency)
        return error_code(err);
    const struct profile *profile = source(&place->scope, err);
    const struct metric *metric = profile ? find_metric(source, profile, place, err) : NULL;
    const struct finding *cause = efficiency ? efficiency->headline : NULL;
    const int result = metric ? view(profile, metric, cause, out, err) : error_code(err);
    memo_put(profile);
    memo_put(efficiency);
    return result;
}

static int show_metric_table(profile_source *source, metric_table *table, const struct place *place,
                             struct buf *out, struct error *err)
{
    struct tsv tsv;
    const struct profile *profile = table_keep(tsv_begin(&tsv, out), source(&place->scope, err));
    const struct metric *metric = profile ? find_metric(source, profile, place, err) : NULL;
    const int result = metric ? table(profile, metric, &tsv.table, err) : error_code(err);
    tsv_end(&tsv);
    return result;
}

static struct content *open_stacks(profile_source *source, const struct place *place,
                                   struct error *err)
{
    const struct profile *profile = source(&place->scope, err);
    const struct metric *metric = profile ? find_metric(source, profile, place, err) : NULL;
    struct content *content = metric ? folded_open(place->scope.env, profile, metric, err) : NULL;
    memo_put(profile);
    return content;
}

static struct content *stacks_from_files(const struct place *place, struct error *err)
{
    return open_stacks(from_files, place, err);
}

static struct content *stacks_from_trace(const struct place *place, struct error *err)
{
    return open_stacks(from_trace, place, err);
}

/* Both profile folders have the same small files: X(source, how, view, name, about). */
#define PROFILE_FILES(X, source)                                                                   \
    X(source, show_table, profile_functions_table, "functions.tsv",                                \
      "every function, and the ranks that have it")                                                \
    X(source, show_table, profile_metrics_table, "metrics.tsv",                                    \
      "each metric's folder, unit and total")                                                      \
    X(source, show_table, profile_counters_table, "counters.tsv",                                  \
      "user events: count, min, max, mean and deviation")

#define METRIC_FILES(X, source)                                                                    \
    X(source, show_summary, metric_summary, "summary.txt",                                         \
      "read this first: top functions, imbalance and the straggler")                               \
    X(source, show_metric_table, metric_functions_table, "functions.tsv",                          \
      "each function's sums, and its spread over workers")                                         \
    X(source, show_metric_table, metric_workers_table, "workers.tsv", "each worker's total")       \
    X(source, show_metric_table, metric_lines_table, "lines.tsv", "each source line's total")      \
    X(source, show_metric, metric_tree_text, "tree.txt", "the merged call tree")                   \
    X(source, show_metric, flamegraph_render, "flamegraph.svg", "the call tree as a picture")      \
    X(source, show_metric, metric_pprof, "profile.pb.gz", "the call tree for `go tool pprof`")

#define AS_RENDERER(source, how, view, file, line)                                                 \
    static int view##_##source(const struct place *place, struct buf *out, struct error *err)      \
    {                                                                                              \
        return how(source, view, place, out, err);                                                 \
    }
#define AS_ENTRY(source, how, view, file, line)                                                    \
    {.name = (file), .about = (line), .render = view##_##source},
#define METRIC_ENTRIES(source)                                                                     \
    METRIC_FILES(AS_ENTRY, source){.name = "stacks.folded",                                        \
                                   .about = "the call tree as folded stacks",                      \
                                   .open = stacks_##source},

PROFILE_FILES(AS_RENDERER, from_files)
METRIC_FILES(AS_RENDERER, from_files)
PROFILE_FILES(AS_RENDERER, from_trace)
METRIC_FILES(AS_RENDERER, from_trace)

const struct entry profile_files[] = {PROFILE_FILES(AS_ENTRY, from_files){0}};
const struct entry profile_metric_files[] = {METRIC_ENTRIES(from_files){0}};
static const struct entry trace_files[] = {PROFILE_FILES(AS_ENTRY, from_trace){0}};
static const struct entry trace_metric_files[] = {METRIC_ENTRIES(from_trace){0}};

static const struct entry profile_folder[] = {
    {.splice = profile_files},
    {.name = "METRIC",
     .about = "a folder for each metric",
     .list = profile_list_metrics,
     .children = profile_metric_files},
    {0},
};

const struct entry profile_entries[] = {
    {.name = "profile",
     .about = "the profile files, merged, in their own units",
     .traits = TRAIT_PROFILE,
     .without = SELECT_TIME,
     .children = profile_folder,
     .model = profile_model},
    {0},
};

static const struct entry trace_folder[] = {
    {.splice = trace_files},
    {.name = "time",
     .about = "the one metric of a trace, in seconds",
     .children = trace_metric_files},
    {0},
};

const struct entry trace_profile_entries[] = {
    {.name = "profile",
     .about = "a profile computed from the trace, so it obeys time=",
     .children = trace_folder,
     .model = trace_profile_model},
    {0},
};
