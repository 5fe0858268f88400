#include "layout/members.h"

#include "base/hash.h"
#include "layout/formats.h"

#include <stdlib.h>

/* A zeroed one is empty. */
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

static bool is_secondary(const struct member *member)
{
    return member->scope.run->traits & TRAIT_SECONDARY;
}

/* Its directory, spelled so that it is not the name of one of a table's other columns. */
static const char *name_member(struct arena *arena, const struct run *run, bool shares_directory)
{
    static const char *const columns[] = {"function", "sum", "module", "file"};
    const char *directory = *run->directory ? run->directory : ".";
    if (shares_directory)
        return arena_printf(arena, "%s:%s", directory, run->folder);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (strcmp(directory, columns[i]) == 0)
            return arena_printf(arena, "./%s", directory);
    return directory;
}

/* These are all the members in one directory. False if memory is out. */
static bool name_neighbours(struct arena *arena, struct member *members, size_t count)
{
    size_t primary = 0;
    for (size_t i = 0; i < count; i++)
        primary += !is_secondary(&members[i]);
    for (struct member *member = members; member < members + count; member++) {
        member->repeats = primary && is_secondary(member);
        member->name =
            name_member(arena, member->scope.run, (is_secondary(member) ? count : primary) > 1);
        if (!member->name)
            return false;
    }
    return true;
}

static int by_precedence(const void *left, const void *right)
{
    const int order = COMPARE(is_secondary(left), is_secondary(right));
    return order ? order : by_place(left, right);
}

/* False if memory is out. */
static bool name_and_order(struct members *members)
{
    struct member *items = members->items;
    array_sort(items, members->count, sizeof *items, by_place);
    for (size_t first = 0, end = 0; first < members->count; first = end) {
        while (end < members->count &&
               strcmp(items[end].scope.run->directory, items[first].scope.run->directory) == 0)
            end++;
        if (!name_neighbours(&members->arena, &items[first], end - first))
            return false;
    }
    array_sort(items, members->count, sizeof *items, by_precedence);
    return true;
}

int members_each(const struct scope *scope, member_test *wanted, member_visitor *visit, void *arg,
                 struct error *err)
{
    /* What is computed for a member is the same whichever is the base. */
    struct selection selection = *scope->selection;
    selection.given &= ~(unsigned)SELECT_BASE;
    selection.against[0] = '\0';
    struct members members = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < scope->run->parts.count; i++) {
        const struct run *part = scope->run->parts.items[i];
        ok = !wanted(part) || ARRAY_PUSH(&members, (struct member){{scope->env, part, &selection}});
    }
    int result = ok && name_and_order(&members) ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < members.count; i++)
        result = visit(&members.items[i], arg, err);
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

int members_depends(const struct scope *scope, member_test *wanted, struct dependencies *out,
                    struct error *err)
{
    return members_each(scope, wanted, member_depends, out, err);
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

int members_workers(const struct scope *scope, member_test *wanted, struct table *out,
                    struct error *err)
{
    static const struct column columns[] = {{"run"}, {0}};
    table_worker_columns(out, columns);
    return members_each(scope, wanted, add_workers, out, err);
}

static int add_problems(const struct member *member, void *out, struct error *err)
{
    return run_problems(&member->scope, out, err);
}

int members_problems(const struct scope *scope, member_test *wanted, struct problems *out,
                     struct error *err)
{
    return members_each(scope, wanted, add_problems, out, err);
}

const void *members_memo(const struct scope *scope, const struct memo_type *type, struct error *err)
{
    struct dependencies dependencies = {0};
    if (scope->run->format->depends(scope, &dependencies, err) < 0)
        return NULL;
    return memo_get(scope->env->models, type, hash_u64(scope_key(scope), dependencies.hash), scope,
                    scope->run, err);
}
