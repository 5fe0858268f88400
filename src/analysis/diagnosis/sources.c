#include "analysis/diagnosis/sources.h"

#include "analysis/diagnosis/logs.h"
#include "analysis/hangs/hangs.h"
#include "analysis/scope.h"
#include "analysis/series/evidence.h"
#include "formats/format.h"

bool run_has_history(const struct run *run)
{
    return run->format->history != NULL;
}

int run_history_evidence(const struct scope *scope, const struct evidence *known,
                         struct evidence *out, struct error *err)
{
    const struct history *history = scope->run->format->history(scope, err);
    const int result = history ? hangs_evidence(history, known, out, err) : error_code(err);
    memo_put(history);
    return result;
}

static int history_alone(const struct scope *scope, struct evidence *out, struct error *err)
{
    return run_history_evidence(scope, NULL, out, err);
}

static bool has_profile(const struct run *run)
{
    return run->traits & TRAIT_PROFILE;
}

static bool has_series(const struct run *run)
{
    return run->format->series != NULL;
}

static bool has_log(const struct run *run)
{
    return run->traits & TRAIT_LOG;
}

/* The first that applies speaks for a run, so a trace comes before the profile beside it. */
static const struct source {
    bool (*applies)(const struct run *run);
    int (*analyse)(const struct scope *scope, struct evidence *out, struct error *err);
} sources[] = {
    {run_has_efficiency, scope_trace_evidence},
    {has_profile, scope_profile_evidence},
    {run_has_history, history_alone},
    {has_series, series_evidence},
    {has_log, log_evidence},
    {0},
};

static const struct source *source_of(const struct run *run)
{
    for (const struct source *source = sources; source->applies; source++)
        if (source->applies(run))
            return source;
    return NULL;
}

bool run_has_evidence(const struct run *run)
{
    return source_of(run) != NULL;
}

int run_evidence(const struct scope *scope, struct evidence *out, struct error *err)
{
    const int result = source_of(scope->run)->analyse(scope, out, err);
    return result < 0 ? result : evidence_check(out, err);
}
