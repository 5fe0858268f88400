#include "tree/efficiency_folder.h"

#include "views/efficiency_views.h"

static const struct efficiency *pin(const struct place *place, struct error *err)
{
    const struct trace *trace = place->scope.run->family->trace(&place->scope, err);
    const struct efficiency *efficiency = trace ? efficiency_get(&place->scope, trace, err) : NULL;
    memo_put(trace);
    return efficiency;
}

static int render(const struct place *place, void (*view)(const struct efficiency *, struct buf *),
                  struct buf *out, struct error *err)
{
    const struct efficiency *efficiency = pin(place, err);
    if (!efficiency)
        return error_code(err);
    view(efficiency, out);
    memo_put(efficiency);
    return 0;
}

static int render_summary(const struct place *place, struct buf *out, struct error *err)
{
    return render(place, efficiency_summary, out, err);
}

static int render_metrics(const struct place *place, struct buf *out, struct error *err)
{
    return render(place, efficiency_metrics_table, out, err);
}

static int render_functions(const struct place *place, struct buf *out, struct error *err)
{
    return render(place, efficiency_functions_table, out, err);
}

static int render_waits(const struct place *place, struct buf *out, struct error *err)
{
    return render(place, efficiency_waits_table, out, err);
}

static int render_workers(const struct place *place, struct buf *out, struct error *err)
{
    return render(place, efficiency_workers_table, out, err);
}

static struct content *open_route(const struct place *place, struct error *err)
{
    const struct efficiency *efficiency = pin(place, err);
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
                                            .traits = TRAIT_TRACE, .without = SELECT_ORIGIN,
                                            .children = files},
                                           {0}};
