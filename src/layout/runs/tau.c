/* merged/tau/ */
#include "formats/tau/events.h"
#include "formats/tau/find.h"
#include "formats/tau/profile.h"
#include "formats/tau/trc.h"
#include "formats/tau/workers.h"
#include "layout/folders/efficiency.h"
#include "layout/folders/profile.h"
#include "layout/folders/report.h"
#include "layout/folders/trace.h"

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

static int render_edf(const struct place *place, struct buf *out, struct error *err)
{
    return tau_edf_write(&place->scope, out, err);
}

static int render_metadata(const struct place *place, struct buf *out, struct error *err)
{
    return tau_metadata_write(&place->scope, out, err);
}

static int render_workers(const struct place *place, struct buf *out, struct error *err)
{
    return tau_workers_write(&place->scope, out, err);
}

static int problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const int result = trace_problems(scope, out, err);
    return result < 0 ? result : profile_problems(scope, out, err);
}

static const struct entry entries[] = {
    {"tau.trc", "the merged trace, as tau_merge writes it", TRAIT_TRACE, .open = open_trc,
     .shareable = true},
    {"tau.edf", "the names of its events", TRAIT_TRACE, .render = render_edf},
    {"metadata.tsv", "what TAU noted of each rank: host, pid, settings", TRAIT_TRACE,
     .render = render_metadata},
    {.splice = trace_entries},
    {.splice = profile_entries},
    {.splice = efficiency_entries},
    {.splice = report_entries},
    {0}};

const struct run_type tau_run_type = {
    .name = "tau",
    .title = "TAU",
    .looks_for = "tautrace.N.C.T.trc, tau.trc, profile.N.C.T, MULTI__*/, tauprofile.xml",
    .find = tau_find,
    .entries = entries,
    .workers = render_workers,
    .problems = problems,
    .profile = tau_profile_get,
    .trace = tau_trace_get};
