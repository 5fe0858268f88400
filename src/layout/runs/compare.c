/* compare/, at the root only: the runs below it, side by side. */
#include "views/compare/compare.h"
#include "layout/folders/profile.h"
#include "layout/folders/scaling.h"
#include "layout/members.h"
#include "views/table/tsv.h"

enum {
    LEVELS = 3
};

static int find(struct finder *finder, struct error *err)
{
    if (*finder->directory)
        return 0;
    struct found *run = finder_run(finder, "compare", err);
    if (!run)
        return error_code(err);
    run->selectors = SELECT_RANKS;
    return 0;
}

/* From its files, or from its trace. */
static bool has_profile(const struct run *part)
{
    return part->traits & (TRAIT_PROFILE | TRAIT_TRACE);
}

static int depends(const struct scope *scope, struct dependencies *out, struct error *err)
{
    return members_depends(scope, has_profile, out, err);
}

static int add_member(const struct member *member, void *comparison, struct error *err)
{
    const struct profile *profile = scope_profile(&member->scope, err);
    const int result =
        profile ? comparison_add(comparison, str_of(member->name), profile, err) : error_code(err);
    memo_put(profile);
    return result;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const char *const neighbours[] = {"workers", "scaling", NULL};
    const int result = members_each(arg, has_profile, add_member, value, err);
    return result < 0 ? result : comparison_seal(value, neighbours, cost, err);
}

static void release(void *value)
{
    comparison_release(value);
}

static const struct comparison *comparison_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct comparison), build, release};
    return members_memo(scope, &type, err);
}

static int render_summary(const struct place *place, struct buf *out, struct error *err)
{
    const struct comparison *comparison = comparison_get(&place->scope, err);
    if (!comparison)
        return error_code(err);
    compare_summary(comparison, out);
    memo_put(comparison);
    return 0;
}

static int list_tables(const struct place *place, struct strtab *names, struct error *err)
{
    const struct comparison *comparison = comparison_get(&place->scope, err);
    if (!comparison)
        return error_code(err);
    int result = 0;
    for (size_t i = 0; result == 0 && i < comparison->metrics.count; i++)
        if (strtab_add(names, str_of(comparison->metrics.items[i].metric.folder)) == STRTAB_NONE)
            result = FAIL_MEMORY(err);
    memo_put(comparison);
    return result;
}

static int render_table(const struct place *place, struct buf *out, struct error *err)
{
    const struct comparison *comparison = comparison_get(&place->scope, err);
    if (!comparison)
        return error_code(err);
    const struct compared_metric *found = NULL;
    for (size_t i = 0; i < comparison->metrics.count; i++)
        if (strcmp(comparison->metrics.items[i].metric.folder, place->names[0]) == 0)
            found = &comparison->metrics.items[i];
    if (found) {
        struct tsv tsv;
        compare_table(comparison, found, tsv_begin(&tsv, out));
        tsv_end(&tsv);
    }
    memo_put(comparison);
    return found ? 0 : FAIL(err, ESTALE, "the metric of %s is gone", place->names[0]);
}

static int workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    return members_workers(scope, has_profile, out, err);
}

static int problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const int result = members_problems(scope, has_profile, out, err);
    return result < 0 ? result : scaling_problems(scope, out, err);
}

static const struct entry entries[] = {
    {.name = "summary.txt",
     .about = "each run's totals, and the functions that changed most",
     .render = render_summary},
    {.name = "METRIC.tsv",
     .about = "each function's exclusive value in each run, and their sum",
     .render = render_table,
     .list = list_tables},
    {.without = SELECT_RANKS, .splice = scaling_entries},
    {0},
};

/* It reads no files of its own, so it has no folder in formats/. */
const struct format compare_format = {
    .name = "compare",
    .title = "The runs below the root, side by side",
    .looks_for = "runs up to three levels below the root",
    .find = find,
    .depends = depends,
    .gathers = LEVELS,
};

const struct layout compare_layout = {entries, workers_table, problems};
