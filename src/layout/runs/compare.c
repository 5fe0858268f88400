/* compare/, at the root only: the runs below it, side by side. */
#include "views/compare/compare.h"
#include "analysis/diagnosis/sources.h"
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
    run->selectors = SELECT_RANKS | SELECT_BASE;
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

/* How well the PATH of base= fits a member's name. */
enum fit {
    FIT_NONE,
    FIT_ABOVE,     /* it is a directory above the member */
    FIT_DIRECTORY, /* it is the member's directory, which has others too */
    FIT_NAME,
    FIT_LITERAL /* with each + standing for itself */
};

static enum fit fit_of(const char *path, const char *name)
{
    if (strcmp(path, name) == 0)
        return FIT_LITERAL;
    while (*path && (*path == *name || (*path == '+' && *name == '/')))
        path++, name++;
    if (*path)
        return FIT_NONE;
    return *name == '\0'  ? FIT_NAME
           : *name == ':' ? FIT_DIRECTORY
           : *name == '/' ? FIT_ABOVE
                          : FIT_NONE;
}

struct base_search {
    const char *path;
    size_t seen, best;
    enum fit fit;
    struct nearest nearest;
    struct buf spelling;
};

static int offer_base(const struct member *member, void *arg, struct error *err)
{
    struct base_search *search = arg;
    const char *directory = member->scope.run->directory;
    /* The name of a run in a directory called "sum" is "./sum". */
    const enum fit fit = MAX(fit_of(search->path, member->name),
                             strcmp(search->path, directory) == 0 ? FIT_DIRECTORY : FIT_NONE);
    if (fit > search->fit) {
        search->fit = fit;
        search->best = search->seen;
    }
    search->seen++;
    search->spelling.size = 0;
    for (const char *c = member->name; *c; c++)
        buf_char(&search->spelling, (char)(*c == '/' ? '+' : *c));
    nearest_offer(&search->nearest, buf_str(&search->spelling));
    return buf_check(&search->spelling, err);
}

/* The first member that fits base= best; without that selector, the first of all. */
static int find_base(const struct scope *scope, size_t *index, struct error *err)
{
    *index = 0;
    if (!(scope->selection->given & SELECT_BASE))
        return 0;
    const char *path = scope->selection->against;
    struct base_search search = {path, .nearest.typed = str_of(path)};
    const int result = members_each(scope, has_profile, offer_base, &search, err);
    buf_release(&search.spelling);
    *index = search.best;
    if (result < 0 || search.fit != FIT_NONE)
        return result;
    if (!search.nearest.best[0])
        return FAIL(err, ENOENT, "base=%s: there is no run to compare", path);
    return FAIL(err, ENOENT, "base=%s: there is no such run; did you mean 'base=%s'?", path,
                search.nearest.best);
}

static int check_selection(const struct scope *scope, struct error *err)
{
    size_t index;
    return find_base(scope, &index, err);
}

static int add_member(const struct member *member, void *comparison, struct error *err)
{
    const struct profile *profile = scope_profile(&member->scope, err);
    const struct compared_run run = {member->name, member->scope.run, member->repeats};
    const int result = profile ? comparison_add(comparison, run, profile, err) : error_code(err);
    memo_put(profile);
    return result;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const char *const neighbours[] = {"workers", "scaling", NULL};
    struct comparison *comparison = value;
    if (find_base(arg, &comparison->base, err) < 0 ||
        members_each(arg, has_profile, add_member, comparison, err) < 0)
        return error_code(err);
    return comparison_seal(comparison, neighbours, cost, err);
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

/* The cause of waiting is that of a whole job, whichever ranks are selected. */
static int gather_evidence(struct env *env, const struct run *run, struct evidence *out,
                           struct error *err)
{
    const struct scope whole = scope_whole(&(struct scope){env, run});
    return run_has_evidence(run) ? run_evidence(&whole, out, err) : 0;
}

static int find_headline(struct env *env, const struct comparison *comparison,
                         struct headline *headline, struct error *err)
{
    headline->metric = main_change(comparison, &headline->change);
    if (!headline->metric)
        return 0;
    const struct run *base = comparison->runs.items[comparison->base].run;
    const struct run *other =
        column_run(comparison, headline->metric, headline->change.column)->run;
    if (gather_evidence(env, base, &headline->before, err) < 0)
        return error_code(err);
    return gather_evidence(env, other, &headline->after, err);
}

static int render_summary(const struct place *place, struct buf *out, struct error *err)
{
    const struct comparison *comparison = comparison_get(&place->scope, err);
    if (!comparison)
        return error_code(err);
    struct headline headline = {0};
    evidence_init(&headline.before);
    evidence_init(&headline.after);
    const int result = find_headline(place->scope.env, comparison, &headline, err);
    if (result == 0)
        compare_summary(comparison, &headline, out);
    evidence_release(&headline.before);
    evidence_release(&headline.after);
    memo_put(comparison);
    return result;
}

static int seconds_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct comparison *comparison = table_keep(out, comparison_get(scope, err));
    if (!comparison)
        return error_code(err);
    compare_table(comparison, &comparison->seconds, out);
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
    {.name = SECONDS_METRIC ".tsv",
     .about = "each function's time in each run, in seconds, whichever tool measured it",
     .table = seconds_table},
    {.name = "METRIC.tsv",
     .about = "each function's exclusive value in each run, and their sum",
     .render = render_table,
     .list = list_tables},
    {.without = SELECT_RANKS | SELECT_BASE, .splice = scaling_entries},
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

const struct layout compare_layout = {entries, workers_table, problems, check_selection};
