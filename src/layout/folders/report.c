#include "layout/folders/report.h"

#include "layout/folders/efficiency.h"
#include "layout/folders/overview.h"
#include "layout/folders/profile.h"
#include "layout/formats.h"
#include "views/report/report.h"

static int gather(const struct scope *scope, struct report *report, struct error *err)
{
    report->profile = scope_profile(scope, err);
    if (!report->profile)
        return error_code(err);
    if (!(scope->run->traits & TRAIT_TRACE))
        return 0;
    /* The critical path is drawn on it, so it must have the same workers. */
    const struct trace *trace = scope_trace(scope, ASPECT_RANKS, err);
    report->overview = trace ? overview_get(scope, trace, err) : NULL;
    memo_put(trace);
    if (!report->overview)
        return error_code(err);
    if (!run_has_efficiency(scope->run))
        return 0;
    report->efficiency = scope_efficiency(scope, err);
    if (!report->efficiency)
        return error_code(err);
    if (!(scope->run->traits & TRAIT_STEPS))
        return 0;
    report->steps = step_costs_get(scope, err);
    report->gpus = report->steps ? gpu_usage_get(scope, err) : NULL;
    return report->gpus ? 0 : error_code(err);
}

static int render_report(const struct place *place, struct buf *out, struct error *err)
{
    const struct scope *scope = &place->scope;
    struct problems problems = {0};
    struct report report = {scope->run->format->title, scope, &problems};
    int result = run_problems(scope, &problems, err);
    if (result == 0)
        result = problems_check(&problems, err);
    if (result == 0)
        result = gather(scope, &report, err);
    if (result == 0)
        result = report_render(&report, out, err);
    memo_put(report.gpus);
    memo_put(report.steps);
    memo_put(report.efficiency);
    memo_put(report.overview);
    memo_put(report.profile);
    problems_release(&problems);
    return result;
}

static bool has_report(const struct run *run)
{
    return run->format->trace || run->format->profile;
}

static const struct entry files[] = {
    {"index.html", "the verdict, tables and pictures on one page", .render = render_report}, {0}};

const struct entry report_entries[] = {
    {"report", "for a browser", .without = SELECT_ORIGIN, .applies = has_report, .children = files},
    {0}};
