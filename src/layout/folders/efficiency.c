#include "layout/folders/efficiency.h"

#include "layout/render.h"
#include "views/efficiency/views.h"

bool run_has_efficiency(const struct run *run)
{
    return run->traits & TRAIT_TRACE && run->format->records_waits;
}

const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err)
{
    const struct trace *trace = scope->run->format->trace(scope, err);
    const struct efficiency *efficiency = trace ? efficiency_get(scope, trace, err) : NULL;
    memo_put(trace);
    return efficiency;
}

static int render(const struct place *place, void (*view)(const struct efficiency *, struct buf *),
                  struct buf *out, struct error *err)
{
    const struct efficiency *efficiency = scope_efficiency(&place->scope, err);
    if (!efficiency)
        return error_code(err);
    view(efficiency, out);
    memo_put(efficiency);
    return 0;
}

RENDER(render_summary, render, efficiency_summary)
RENDER(render_metrics, render, efficiency_metrics_table)
RENDER(render_functions, render, efficiency_functions_table)
RENDER(render_waits, render, efficiency_waits_table)
RENDER(render_workers, render, efficiency_workers_table)

static struct content *open_route(const struct place *place, struct error *err)
{
    const struct efficiency *efficiency = scope_efficiency(&place->scope, err);
    struct content *content = efficiency ? efficiency_route_table(efficiency, err) : NULL;
    memo_put(efficiency);
    return content;
}

static const struct entry files[] = {
    {"pop.txt", "the POP metrics, every assumption, and the largest loss",
     .render = render_summary},
    {"pop.tsv", "each metric and count, and how sure it is", .render = render_metrics},
    {"critical-path.tsv", "the route of the longest chain of work", .open = open_route},
    {"critical-functions.tsv", "functions by their time on that route", .render = render_functions},
    {"waits.tsv", "who waited for whom, largest first", .render = render_waits},
    {"workers.tsv", "each worker's useful, MPI and critical time", .render = render_workers},
    {0}};

const struct entry efficiency_entries[] = {{"efficiency", "where time was lost",
                                            .without = SELECT_ORIGIN, .applies = run_has_efficiency,
                                            .children = files},
                                           {0}};
