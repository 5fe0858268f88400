/* merged/hpctoolkit/: its binaries, formulas and source files. */
#include "layout/folders/profile.h"
#include "layout/folders/sources.h"
#include "layout/folders/trace.h"
#include "views/hpctoolkit/views.h"

/* The profile and the trace both read the profile files and the symbols. */
static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    struct problems all = {0};
    int result = profile_problems(scope, &all, err);
    if (result == 0)
        result = trace_problems(scope, &all, err);
    if (result == 0)
        result = source_problems(scope, &all, err);
    problems_join_distinct(out, &all);
    problems_release(&all);
    return result < 0 ? result : problems_check(out, err);
}

static const struct entry metric_folder_entries[] = {
    {.splice = profile_metric_files},
    {.splice = annotated_source_entries},
    {0},
};

static const struct entry profile_folder_entries[] = {
    {.splice = profile_files},
    {"modules.tsv", "each binary: the file that named its addresses, and its share of samples",
     .table = hpc_modules_table},
    {.splice = source_table_entries},
    {"formulas.tsv", "the metrics that are computed from others, by function",
     .table = hpc_formulas_table},
    {"METRIC", "a folder for each metric", .list = profile_list_metrics,
     .children = metric_folder_entries},
    {0},
};

static const struct entry entries[] = {
    {"profile", "the profiles, merged, in their own units", TRAIT_PROFILE, SELECT_TIME,
     .children = profile_folder_entries, .model = profile_model},
    {.splice = source_entries},
    {0},
};

const struct layout hpctoolkit_layout = {entries, hpc_workers_table, list_problems};
