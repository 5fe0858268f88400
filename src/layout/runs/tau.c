/* merged/tau/: the files in TAU's own formats. */
#include "analysis/trace/timeline.h"
#include "formats/tau/trace/events.h"
#include "formats/tau/trace/trc.h"
#include "formats/tau/workers.h"
#include "layout/entry.h"

static struct content *open_trc(const struct place *place, struct error *err)
{
    const struct scope *scope = &place->scope;
    if (!(scope->selection->given & SELECT_CLOCK))
        return tau_trc_open(scope, NULL, err);
    const struct trace *trace = tau_trace_get(scope, err);
    const struct clocks *clocks = trace ? clocks_get(scope, trace, err) : NULL;
    struct content *content = clocks ? tau_trc_open(scope, clocks->shifts, err) : NULL;
    memo_put(clocks);
    memo_put(trace);
    return content;
}

static int send_trc(const struct place *place, struct sink *sink, struct error *err)
{
    return tau_trc_send(&place->scope, sink, err);
}

static int render_edf(const struct place *place, struct buf *out, struct error *err)
{
    return tau_edf_write(&place->scope, out, err);
}

static const struct entry entries[] = {
    {"tau.trc", "the merged trace, as tau_merge writes it", TRAIT_TRACE, .open = open_trc,
     .send = send_trc, .shareable = true},
    {"tau.edf", "the names of its events", TRAIT_TRACE, .render = render_edf},
    {"metadata.tsv", "what TAU noted of each rank: host, pid, settings", TRAIT_TRACE,
     .table = tau_metadata_table},
    {0}};

const struct layout tau_layout = {.entries = entries};
