/* merged/flight/ */
#include "layout/entry.h"

#include "layout/render.h"
#include "views/history/views.h"

static int show(const struct place *place, history_view *view, struct buf *out, struct error *err)
{
    const struct history *history = place->scope.run->format->history(&place->scope, err);
    const int result = history ? view(history, out, err) : error_code(err);
    memo_put(history);
    return result;
}

RENDER(render_summary, show, history_summary)
RENDER(render_stacks, show, history_stacks)

static const struct entry entries[] = {
    {"summary.txt", "who is waited for or called something else, and where each group stands",
     .render = render_summary},
    {"collectives.tsv", "each collective, with the ranks that are missing or differ",
     .long_table = history_collectives_table},
    {"stacks.txt", "where each rank is, with the Python stack of that call, grouped",
     .render = render_stacks},
    {0}};

const struct layout flight_layout = {entries};
