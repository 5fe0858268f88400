#include "layout/entries.h"

#include "base/hash.h"
#include "layout/folders/efficiency.h"
#include "layout/folders/log.h"
#include "layout/folders/profile.h"
#include "layout/folders/report.h"
#include "layout/folders/steps.h"
#include "layout/folders/trace.h"
#include "layout/formats.h"
#include "layout/readme.h"
#include "views/check/problems.h"
#include "views/table/tsv.h"

#include <assert.h>
#include <stdlib.h>

int entries_each(const struct entry *list, const struct scope *scope,
                 int (*each)(void *arg, const struct entry *entry), void *arg)
{
    const unsigned given = scope->selection->given;
    int result = 0;
    for (const struct entry *entry = list; result == 0 && (entry->name || entry->splice); entry++) {
        assert(!!entry->render + !!entry->open + !!entry->table + !!entry->long_table +
                   !!entry->children + !!entry->splice + !!entry->follows ==
               1);
        assert(!entry->name != !entry->splice);
        if (entry->traits & ~scope->run->traits || entry->without & given || entry->with & ~given ||
            (entry->applies && !entry->applies(scope->run)))
            continue;
        result = entry->splice ? entries_each(entry->splice, scope, each, arg) : each(arg, entry);
    }
    return result;
}

static int check_table(const struct scope *scope, struct table *out, struct error *err)
{
    struct problems problems = {0};
    const int result = run_problems(scope, &problems, err);
    problems_table(&problems, out);
    problems_release(&problems);
    return result;
}

/* The views of the models. Each says which runs have it. */
static const struct entry model_entries[] = {{.splice = trace_entries},
                                             {.splice = profile_entries},
                                             {.splice = log_entries},
                                             {.splice = efficiency_entries},
                                             {.splice = steps_entries},
                                             {.splice = report_entries},
                                             {0}};

static const struct entry check_entries[] = {{"problems.tsv", "all that is wrong with the inputs",
                                              .table = check_table, .despite_damage = true},
                                             {0}};

static const struct entry common_entries[] = {
    {"README.txt", "this file", .render = readme_of_run, .despite_damage = true},
    {"workers.tsv", "each worker and its file", .table = run_workers, .despite_damage = true},
    {"check", NULL, .children = check_entries},
    {0}};

static bool has_name(const struct entry *list, const char *name)
{
    for (; list && (list->name || list->splice); list++)
        if (list->splice ? has_name(list->splice, name) : strcmp(list->name, name) == 0)
            return true;
    return false;
}

struct overlay {
    const struct entry *own;
    int (*each)(void *arg, const struct entry *entry);
    void *arg;
};

static int unless_replaced(void *arg, const struct entry *entry)
{
    const struct overlay *overlay = arg;
    return has_name(overlay->own, entry->name) ? 0 : overlay->each(overlay->arg, entry);
}

int entries_each_at_top(const struct scope *scope,
                        int (*each)(void *arg, const struct entry *entry), void *arg)
{
    struct overlay overlay = {run_own_entries(scope->run), each, arg};
    int result = overlay.own ? entries_each(overlay.own, scope, each, arg) : 0;
    if (result == 0)
        result = entries_each(model_entries, scope, unless_replaced, &overlay);
    return result ? result : entries_each(common_entries, scope, each, arg);
}

static bool rests_on_format_dependencies(const struct entry *entry, const struct run *run)
{
    const bool needs_no_model = (entry->children && !entry->list) ||
                                entry->render == readme_of_run || entry->table == run_workers;
    return run->format->depends && !needs_no_model;
}

bool entry_has_dependencies(const struct entry *entry, const struct run *run)
{
    return entry->depends || rests_on_format_dependencies(entry, run);
}

bool entry_is_large(const struct entry *entry)
{
    return entry->open || entry->long_table;
}

struct content *entry_open(const struct entry *entry, const struct place *place, struct error *err)
{
    return entry->open ? entry->open(place, err) : tsv_open(entry->long_table, &place->scope, err);
}

int entry_render(const struct entry *entry, const struct place *place, struct buf *out,
                 struct error *err)
{
    return entry->render ? entry->render(place, out, err)
                         : tsv_render(entry->table, &place->scope, out, err);
}

int entry_depends(const struct entry *entry, const struct place *place, struct dependencies *out,
                  struct error *err)
{
    const struct run *run = place->scope.run;
    if (rests_on_format_dependencies(entry, run) &&
        run->format->depends(&place->scope, out, err) < 0)
        return error_code(err);
    return entry->depends ? entry->depends(place, out, err) : 0;
}

struct asking {
    const struct entry *entry;
    const struct place *place;
};

static int compare_names(const void *a, const void *b)
{
    return str_compare(*(const struct str *)a, *(const struct str *)b);
}

static int list_variants(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct asking *asking = arg;
    struct variants *variants = value;
    if (asking->entry->list(asking->place, &variants->table, err) < 0)
        return error_code(err);
    const uint32_t count = strtab_count(&variants->table);
    variants->sorted = array_new(count, sizeof *variants->sorted);
    if (!variants->sorted)
        return FAIL_MEMORY(err);
    for (uint32_t i = 0; i < count; i++)
        variants->sorted[i] = strtab_get(&variants->table, i);
    array_sort(variants->sorted, count, sizeof *variants->sorted, compare_names);
    *cost = strtab_cost(&variants->table) + count * sizeof *variants->sorted;
    return 0;
}

static void release_variants(void *value)
{
    struct variants *variants = value;
    strtab_release(&variants->table);
    free(variants->sorted);
}

static const struct memo_type variants_type = {sizeof(struct variants), list_variants,
                                               release_variants};

const struct variants *variants_get(const struct entry *entry, const struct place *place,
                                    uint64_t key, struct error *err)
{
    const struct asking asking = {entry, place};
    return memo_get(place->scope.env->models, &variants_type, hash_u64(key, (uintptr_t)entry),
                    &asking, NULL, err);
}

const struct variants *variants_find(const struct entry *entry, const struct place *place,
                                     uint64_t key)
{
    return memo_find(place->scope.env->models, &variants_type, hash_u64(key, (uintptr_t)entry));
}

size_t variants_seek(const struct variants *variants, struct str name)
{
    size_t at;
    BISECT(at, strtab_count(&variants->table), str_compare(variants->sorted[at], name) < 0);
    return at;
}
