/*
 * Folded stacks for each rank, as perf, py-spy and async-profiler export them. It claims no file,
 * so those that are named like logs are served as logs too.
 */
#include "formats/format.h"

#include "base/lines.h"
#include "base/words.h"
#include "formats/stacks/line.h"
#include "formats/stacks/profile.h"
#include "run/file_names.h"
#include "run/worker_files.h"

/* Also in "perf.folded.3". */
static bool has_extension(struct str name, const char *list)
{
    return word_is_among(extension_of(without_last_number(name)), list);
}

static bool is_named_as_folded(struct str name)
{
    return has_extension(name, " folded collapsed ");
}

static bool wants(struct str name)
{
    static const char *const hints[] = {"stack", "fold", "collapse", "flame",
                                        "spy",   "perf", "prof"};
    if (is_named_as_folded(name) || has_extension(name, " txt raw "))
        return true;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (str_find(name, hints[i]))
            return !is_foreign_output(name);
    return false;
}

static bool holds(struct str name, struct str head)
{
    str_take(&head, UTF8_BOM);
    return is_named_as_folded(name) || looks_folded(head);
}

static int add(struct finder *finder, const struct sibling_set *set, struct found **run,
               struct error *err)
{
    struct found *found = worker_files_run(finder, "stacks", set, err);
    if (!found)
        return error_code(err);
    if (found->inputs.count) /* unclaimed files in a host's folder are offered twice */
        return 0;
    *run = found;
    for (size_t i = 0; i < set->count; i++)
        if (finder_share(finder, found, set->items[i].path, set->items[i].rank, err) < 0)
            return error_code(err);
    if (set->kind == SIBLINGS_ASSIGNED)
        problems_add(&found->notes, SEVERITY_NOTE, finder->directory, NOWHERE,
                     "the names of %s have no ranks, so they are numbered in their order; "
                     "workers.tsv says which is which",
                     set->name);
    return problems_check(&found->notes, err);
}

static int find(struct finder *finder, struct error *err)
{
    static const struct worker_files stacks = {wants, holds, add};
    return worker_files_find(finder, &stacks, err);
}

static int write_workers(const struct scope *scope, struct table *out, struct error *err)
{
    (void)err;
    table_worker_columns(out, NULL);
    for (size_t i = 0; i < scope->run->input_count; i++) {
        const struct run_input *input = &scope->run->inputs[i];
        if (!selection_has_rank(scope->selection, input->role))
            continue;
        table_worker(out, (struct worker){input->role, NO_THREAD}, input->file.path);
        table_end_row(out);
    }
    return 0;
}

const struct format stacks_format = {
    .name = "stacks",
    .title = "Folded stacks",
    .looks_for = "a file for each rank with lines like 'main;solve 12', such as stacks.N.folded",
    .find = find,
    .traits = TRAIT_PROFILE | TRAIT_SECONDARY,
    .profile = stacks_profile,
    .workers = write_workers,
};
