/* merged/tables/NAME/ */
#include "layout/entry.h"

#include "views/series/views.h"

static struct content *open_all(const struct place *place, struct error *err)
{
    return series_all_open(&place->scope, err);
}

static int render_summary(const struct place *place, struct buf *out, struct error *err)
{
    return series_summary_text(&place->scope, out, err);
}

static int list_plots(const struct place *place, struct strtab *names, struct error *err)
{
    return series_plot_names(&place->scope, names, err);
}

static int render_plot(const struct place *place, struct buf *out, struct error *err)
{
    return series_plot(&place->scope, place->names[0], out, err);
}

static const struct entry plots[] = {
    {"COLUMN.svg", "a column against the step", .list = list_plots, .render = render_plot}, {0}};

static const struct entry entries[] = {
    {"all.tsv", "every rank's rows, in the order of their times or steps", .open = open_all},
    {"summary.txt", "each column over all ranks, and any rank that stands apart",
     .render = render_summary},
    {"summary.tsv", "the same figures as a table", .table = series_summary_table},
    {"by-step.tsv", "each column in each step, over the ranks", .long_table = series_steps_table},
    {"plots", NULL, .children = plots},
    {0}};

const struct layout tables_layout = {entries};
