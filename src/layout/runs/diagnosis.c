/* diagnosis/, in every directory: why the job whose runs lie there was slow, hung or died. */
#include "analysis/diagnosis/sources.h"
#include "analysis/scope.h"
#include "layout/formats.h"
#include "layout/members.h"
#include "views/diagnosis/views.h"
#include "views/overview/timeline_svg.h"
#include "views/steps/views.h"

enum {
    LEVELS = 4
};

static int find(struct finder *finder, struct error *err)
{
    return finder_run(finder, "diagnosis", err) ? 0 : error_code(err);
}

static int depends(const struct scope *scope, struct dependencies *out, struct error *err)
{
    return members_depends(scope, run_has_evidence, out, err);
}

static int workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    return members_workers(scope, run_has_evidence, out, err);
}

static int problems(const struct scope *scope, struct problems *out, struct error *err)
{
    return members_problems(scope, run_has_evidence, out, err);
}

struct building {
    const struct run *whole;
    struct diagnosis *diagnosis;
};

static int add_member(const struct member *member, void *arg, struct error *err)
{
    const struct building *building = arg;
    const struct run *run = member->scope.run;
    const char *below = run->directory + strlen(building->whole->directory);
    struct diagnosed_run *added =
        diagnosis_add(building->diagnosis, below + (*below == '/'), run->merged, run->folder);
    if (!added)
        return FAIL_MEMORY(err);
    added->run = run;
    struct problems found = {0};
    int result = run_evidence(&member->scope, &added->evidence, err);
    if (result == 0)
        result = run_problems(&member->scope, &found, err);
    if (result == 0)
        result = problems_check(&found, err);
    building->diagnosis->damaged += problems_count(&found, SEVERITY_ERROR);
    problems_release(&found);
    return result;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct building building = {scope->run, value};
    if (members_each(scope, run_has_evidence, add_member, &building, err) < 0 ||
        diagnosis_conclude(value, scope, err) < 0)
        return error_code(err);
    *cost = diagnosis_cost(value);
    return 0;
}

static void release(void *value)
{
    diagnosis_release(value);
}

static const struct diagnosis *diagnosis_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct diagnosis), build, release};
    return members_memo(scope, &type, err);
}

static int render_verdict(const struct place *place, struct buf *out, struct error *err)
{
    const struct diagnosis *diagnosis = diagnosis_get(&place->scope, err);
    if (!diagnosis)
        return error_code(err);
    diagnosis_verdict(diagnosis, place->scope.run->merged, out);
    memo_put(diagnosis);
    return 0;
}

static int pour_findings(const struct scope *scope, struct table *out, struct error *err)
{
    const struct diagnosis *diagnosis = table_keep(out, diagnosis_get(scope, err));
    if (!diagnosis)
        return error_code(err);
    findings_table(diagnosis, out);
    return 0;
}

/* 1 if the run has steps, which are then drawn. */
static int draw_steps(const struct scope *scope, struct buf *out, struct error *err)
{
    if (!(scope->run->traits & TRAIT_STEPS))
        return 0;
    const struct step_costs *costs = step_costs_get(scope, err);
    if (!costs)
        return error_code(err);
    const bool has_steps = costs->rows.count > 0;
    if (has_steps)
        steps_svg(costs, out);
    memo_put(costs);
    return has_steps;
}

static int draw_trace(const struct scope *scope, struct buf *out, struct error *err)
{
    const int drawn = draw_steps(scope, out, err);
    if (drawn)
        return MIN(drawn, 0);
    const struct overview *overview = scope_overview(scope, err);
    if (!overview)
        return error_code(err);
    timeline_svg(overview, NULL, out);
    memo_put(overview);
    return 0;
}

/* A failure shows in where the ranks stopped, and slowness in a trace. */
static int draw(const struct scope *scope, const struct diagnosis *diagnosis, struct buf *out,
                struct error *err)
{
    const struct conclusion *first = &diagnosis->conclusions.items[0];
    const struct diagnosed_run *source = conclusion_source(first);
    if (source && source->run->traits & TRAIT_TRACE && !finding_stops_job(&first->finding))
        return draw_trace(&(struct scope){scope->env, source->run, scope->selection}, out, err);
    struct rank_groups groups = {0};
    const int result = rank_groups_find(&groups, diagnosis, first, err);
    if (result == 0 && groups.count)
        rank_groups_svg(&groups, out);
    rank_groups_release(&groups);
    return result;
}

static int render_page(const struct place *place, struct buf *out, struct error *err)
{
    const struct diagnosis *diagnosis = diagnosis_get(&place->scope, err);
    if (!diagnosis)
        return error_code(err);
    struct buf picture = {0};
    int result = draw(&place->scope, diagnosis, &picture, err);
    if (result == 0)
        result = buf_check(&picture, err);
    diagnosis_page(diagnosis, buf_str(&picture), out);
    buf_release(&picture);
    memo_put(diagnosis);
    return result;
}

static const struct entry entries[] = {
    {"verdict.txt", "what went wrong, on which rank, and where", .render = render_verdict},
    {"findings.tsv", "a row for each finding, the most important first", .table = pour_findings},
    {"index.html", "the same for a browser, with a picture", .render = render_page},
    {0}};

/* It reads no files of its own, so it has no folder in formats/. */
const struct format diagnosis_format = {
    .name = "diagnosis",
    .title = "Why the job was slow, hung or died",
    .looks_for = "runs up to four levels below",
    .find = find,
    .depends = depends,
    .gathers = LEVELS,
};

const struct layout diagnosis_layout = {entries, workers_table, problems};
