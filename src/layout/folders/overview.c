#include "layout/folders/overview.h"

#include "views/overview/messages.h"
#include "views/overview/stacks.h"
#include "views/overview/timeline_svg.h"

static int render_timeline(const struct place *place, struct buf *out, struct error *err)
{
    const struct overview *overview = scope_overview(&place->scope, err);
    if (!overview)
        return error_code(err);
    timeline_svg(overview, NULL, out);
    memo_put(overview);
    return 0;
}

static int render_message_map(const struct place *place, struct buf *out, struct error *err)
{
    const struct overview *overview = scope_overview(&place->scope, err);
    const int result = overview ? messages_svg(overview, out, err) : error_code(err);
    memo_put(overview);
    return result;
}

static int render_stacks(const struct place *place, struct buf *out, struct error *err)
{
    const struct timeline *timeline = scope_timeline(&place->scope, err);
    const int result = timeline ? trace_stacks(timeline, out, err) : error_code(err);
    memo_put(timeline);
    return result;
}

static const struct entry files[] = {
    {"timeline.svg", "what each rank was doing, with MPI in blue", .render = render_timeline},
    {"messages.tsv", "messages and bytes from each rank to each other",
     .long_table = messages_table},
    {"messages.svg", "the same as a heat map", .render = render_message_map},
    {"stacks.txt", "the calls that are open where each rank's trace ends, grouped",
     .render = render_stacks},
    {0}};

const struct entry overview_entries[] = {
    {"overview", "the whole trace at a glance", .children = files}, {0}};
