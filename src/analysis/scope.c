#include "analysis/scope.h"

#include "formats/format.h"

const struct timeline *scope_timeline(const struct scope *scope, struct error *err)
{
    const struct trace *trace = scope->run->format->trace(scope, err);
    const struct timeline *timeline = trace ? timeline_get(scope, trace, err) : NULL;
    memo_put(trace);
    return timeline;
}

const struct overview *scope_overview(const struct scope *scope, struct error *err)
{
    const struct trace *trace = scope->run->format->trace(scope, err);
    const struct overview *overview = trace ? overview_get(scope, trace, err) : NULL;
    memo_put(trace);
    return overview;
}

const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err)
{
    const struct trace *trace = scope->run->format->trace(scope, err);
    const struct efficiency *efficiency = trace ? efficiency_get(scope, trace, err) : NULL;
    memo_put(trace);
    return efficiency;
}
