/* compare/, at the root only: the runs below it, side by side. */
#include "views/compare/compare.h"
#include "base/hash.h"
#include "layout/folders/profile.h"
#include "layout/folders/scaling.h"
#include "layout/formats.h"
#include "views/table/tsv.h"

#include <stdlib.h>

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

/* A part that has a profile, from its files or from its trace. */
struct member {
    struct scope scope;
    const char *name;
};

/* In natural order, so that np2 comes before np16. A zeroed one is empty. */
struct members {
    struct member *items;
    size_t count, capacity;
    struct arena arena;
};

static int by_place(const void *left, const void *right)
{
    const struct run *a = ((const struct member *)left)->scope.run;
    const struct run *b = ((const struct member *)right)->scope.run;
    const int order = compare_naturally(a->directory, b->directory);
    return order ? order : compare_naturally(a->folder, b->folder);
}

static bool shares_directory(const struct members *members, size_t index)
{
    const char *directory = members->items[index].scope.run->directory;
    return (index > 0 && strcmp(members->items[index - 1].scope.run->directory, directory) == 0) ||
           (index + 1 < members->count &&
            strcmp(members->items[index + 1].scope.run->directory, directory) == 0);
}

/* Its directory, spelled so that it is not the name of one of a table's other columns. */
static const char *name_member(struct members *members, size_t index)
{
    static const char *const columns[] = {"function", "sum", "module", "file"};
    const struct run *run = members->items[index].scope.run;
    const char *directory = *run->directory ? run->directory : ".";
    if (shares_directory(members, index))
        return arena_printf(&members->arena, "%s:%s", directory, run->folder);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (strcmp(directory, columns[i]) == 0)
            return arena_printf(&members->arena, "./%s", directory);
    return directory;
}

typedef int member_visitor(const struct member *member, void *arg, struct error *err);

static int each_member(const struct scope *scope, member_visitor *visit, void *arg,
                       struct error *err)
{
    struct members members = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < scope->run->parts.count; i++) {
        const struct run *part = scope->run->parts.items[i];
        const struct member member = {{scope->env, part, scope->selection}};
        if ((part->traits & (TRAIT_PROFILE | TRAIT_TRACE)) && !ARRAY_PUSH(&members, member))
            result = FAIL_MEMORY(err);
    }
    array_sort(members.items, members.count, sizeof *members.items, by_place);
    for (size_t i = 0; result == 0 && i < members.count; i++) {
        members.items[i].name = name_member(&members, i);
        result = members.items[i].name ? visit(&members.items[i], arg, err) : FAIL_MEMORY(err);
    }
    free(members.items);
    arena_release(&members.arena);
    return result;
}

/* A profile may rest on binaries and the like. */
static int member_depends(const struct member *member, void *out, struct error *err)
{
    const struct format *format = member->scope.run->format;
    return format->depends ? format->depends(&member->scope, out, err) : 0;
}

static int depends(const struct scope *scope, struct dependencies *out, struct error *err)
{
    return each_member(scope, member_depends, out, err);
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
    const int result = each_member(arg, add_member, value, err);
    return result < 0 ? result : comparison_seal(value, neighbours, cost, err);
}

static void release(void *value)
{
    comparison_release(value);
}

static const struct comparison *comparison_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct comparison), build, release};
    struct dependencies dependencies = {0};
    if (each_member(scope, member_depends, &dependencies, err) < 0)
        return NULL;
    return memo_get(scope->env->models, &type, hash_u64(scope_key(scope), dependencies.hash), scope,
                    NULL, err);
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

/* A writer that passes on the common cells of a member's workers, and adds its name. */
struct member_rows {
    struct table table;
    struct table *out;
    const char *name;
};

static void pass_cell(struct table *table, const struct cell *cell)
{
    if (table->at < COMMON_WORKER_COLUMNS)
        table_cell(((struct member_rows *)table)->out, cell);
}

static void pass_row(struct table *table)
{
    const struct member_rows *rows = (struct member_rows *)table;
    table_text(rows->out, rows->name);
    table_end_row(rows->out);
}

static int add_workers(const struct member *member, void *out, struct error *err)
{
    static const struct table_writer writer = {.cell = pass_cell, .end_row = pass_row};
    struct member_rows rows = {{&writer}, out, member->name};
    const int result = run_workers(&member->scope, &rows.table, err);
    return table_finish(&rows.table) ? result : FAIL_MEMORY(err);
}

static int workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"run"}, {0}};
    table_worker_columns(out, columns);
    return each_member(scope, add_workers, out, err);
}

static int add_problems(const struct member *member, void *out, struct error *err)
{
    return run_problems(&member->scope, out, err);
}

static int problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const int result = each_member(scope, add_problems, out, err);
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
