#include "analysis/scope.h"

#include "analysis/causes/findings.h"
#include "analysis/hangs/trace/evidence.h"
#include "analysis/profile/findings.h"
#include "formats/format.h"

const struct trace *scope_trace(const struct scope *scope, enum trace_aspect aspect,
                                struct error *err)
{
    const struct trace *recorded = scope->run->format->trace(scope, err);
    const struct trace *trace = recorded ? trace_aspect(scope, recorded, aspect, err) : NULL;
    memo_put(recorded);
    return trace;
}

const struct timeline *scope_aspect(const struct scope *scope, enum trace_aspect aspect,
                                    struct error *err)
{
    const struct trace *trace = scope_trace(scope, aspect, err);
    const struct timeline *timeline = trace ? timeline_get(scope, trace, err) : NULL;
    memo_put(trace);
    return timeline;
}

const struct timeline *scope_timeline(const struct scope *scope, struct error *err)
{
    return scope_aspect(scope, ASPECT_RECORDED, err);
}

const struct overview *scope_overview(const struct scope *scope, struct error *err)
{
    const struct trace *trace = scope->run->format->trace(scope, err);
    const struct overview *overview = trace ? overview_get(scope, trace, err) : NULL;
    memo_put(trace);
    return overview;
}

bool run_has_efficiency(const struct run *run)
{
    return run->traits & TRAIT_TRACE && run->format->records_waits;
}

const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err)
{
    const struct trace *trace = scope_trace(scope, ASPECT_RANKS, err);
    const struct efficiency *efficiency = trace ? efficiency_get(scope, trace, err) : NULL;
    memo_put(trace);
    return efficiency;
}

static int add_slowness(const struct scope *scope, struct evidence *out, struct error *err)
{
    const struct efficiency *efficiency = scope_efficiency(scope, err);
    if (!efficiency)
        return error_code(err);
    findings_copy(efficiency->causes, (double)efficiency->timeline->last_ns, out);
    memo_put(efficiency);
    return evidence_check(out, err);
}

int scope_trace_evidence(const struct scope *scope, struct evidence *out, struct error *err)
{
    const struct scope whole = scope_whole(scope);
    const struct timeline *timeline = scope_timeline(&whole, err);
    const int result = timeline ? trace_end_evidence(timeline, out, err) : error_code(err);
    memo_put(timeline);
    /* Who was slow before a standstill that has no known culprit would be taken for that culprit.
     */
    if (result < 0 || (out->findings.count && out->findings.items[0].kind == FINDING_UNKNOWN))
        return result;
    return add_slowness(scope, out, err);
}

int scope_profile_evidence(const struct scope *scope, struct evidence *out, struct error *err)
{
    const struct profile *profile = scope->run->format->profile(scope, err);
    const int result = profile ? profile_evidence(profile, out, err) : error_code(err);
    memo_put(profile);
    return result;
}
