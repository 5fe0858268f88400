#include "layout/folders/efficiency.h"

#include "views/efficiency/views.h"

static int render_summary(const struct place *place, struct buf *out, struct error *err)
{
    const struct efficiency *efficiency = scope_efficiency(&place->scope, err);
    if (!efficiency)
        return error_code(err);
    efficiency_summary(efficiency, out);
    memo_put(efficiency);
    return 0;
}

static const void *ranks_model(const struct scope *scope, struct error *err)
{
    return scope_aspect(scope, ASPECT_RANKS, err);
}

static const struct entry files[] = {
    {"pop.txt", "the cause of lost time, the POP metrics, and every assumption",
     .render = render_summary},
    {"pop.tsv", "each metric and count, and how sure it is", .table = efficiency_metrics_table},
    {"causes.tsv", "the waiting that each worker's functions caused, largest first",
     .long_table = efficiency_causes_table},
    {"collectives.tsv", "each collective, and who came last to it",
     .long_table = efficiency_collectives_table},
    {"critical-path.tsv", "the route of the longest chain of work",
     .long_table = efficiency_route_table},
    {"critical-functions.tsv", "functions by their time on that route",
     .table = efficiency_functions_table},
    {"waits.tsv", "who waited for whom, largest first", .table = efficiency_waits_table},
    {"workers.tsv", "each worker's useful, MPI and critical time",
     .table = efficiency_workers_table},
    {0}};

const struct entry efficiency_entries[] = {{"efficiency", "where time was lost",
                                            .without = SELECT_ORIGIN, .applies = run_has_efficiency,
                                            .children = files, .model = ranks_model},
                                           {0}};
