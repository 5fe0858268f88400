#include "layout/folders/scaling.h"

#include "layout/folders/efficiency.h"
#include "layout/render.h"
#include "views/scaling/views.h"

extern const struct format otfcpt_format;

/* Member 0 is the run itself, and its parts follow. */
static struct scope member_scope(const struct scope *scope, size_t index)
{
    struct scope member = scope_whole(scope);
    member.run = index ? scope->run->parts.items[index - 1] : scope->run;
    return member;
}

int scaling_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    for (size_t i = 0; i <= scope->run->parts.count; i++) {
        const struct scope member = member_scope(scope, i);
        if (member.run->format == &otfcpt_format && otfcpt_format.problems(&member, out, err) < 0)
            return error_code(err);
    }
    return 0;
}

static int add_reports(struct scaling *scaling, const struct scope *scope, struct error *err)
{
    const struct otfcpt_reports *reports = otfcpt_reports_get(scope, err);
    const int result = reports ? scaling_add_reports(scaling, reports, err) : error_code(err);
    memo_put(reports);
    return result;
}

static int add_trace(struct scaling *scaling, const struct scope *scope, struct error *err)
{
    const struct run *run = scope->run;
    const char *name = arena_printf(&scaling->arena, "%s%s%s", run->directory,
                                    run->directory[0] ? "/" : "", run->folder);
    if (!name)
        return FAIL_MEMORY(err);
    const struct efficiency *efficiency = scope_efficiency(scope, err);
    const int result =
        efficiency ? scaling_add_trace(scaling, name, efficiency, err) : error_code(err);
    memo_put(efficiency);
    return result;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct scaling *scaling = value;
    const struct scope *scope = arg;
    int result = 0;
    for (size_t i = 0; result == 0 && i <= scope->run->parts.count; i++) {
        const struct scope member = member_scope(scope, i);
        if (member.run->format == &otfcpt_format)
            result = add_reports(scaling, &member, err);
        else if (run_has_efficiency(member.run))
            result = add_trace(scaling, &member, err);
    }
    scaling_finish(scaling);
    *cost = scaling->runs.capacity * sizeof *scaling->runs.items + scaling->arena.cost +
            problems_cost(&scaling->problems);
    return result;
}

static void release(void *value)
{
    scaling_release(value);
}

static const struct scaling *scaling_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct scaling), build, release};
    return run_memo(scope, &type, err);
}

static int runs_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct scaling *scaling = table_keep(out, scaling_get(scope, err));
    if (!scaling)
        return error_code(err);
    scaling_table(scaling, out);
    return 0;
}

static int render(const struct place *place, void (*view)(const struct scaling *, struct buf *),
                  struct buf *out, struct error *err)
{
    const struct scaling *scaling = scaling_get(&place->scope, err);
    if (!scaling)
        return error_code(err);
    view(scaling, out);
    memo_put(scaling);
    return 0;
}

RENDER(render_text, render, scaling_text)
RENDER(render_picture, render, scaling_svg)

const struct entry scaling_entries[] = {
    {"scaling.txt", "POP efficiencies and scalability, a column per run", .render = render_text},
    {"scaling.tsv", "the same with counts of calls, a row per run", .table = runs_table},
    {"scaling.svg", "the same as a plot", .render = render_picture},
    {0}};
