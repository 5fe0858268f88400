/* merged/hpctoolkit/: its binaries, formulas and source files. */
#include "formats/hpctoolkit/profile/sources.h"
#include "layout/folders/profile.h"
#include "layout/folders/trace.h"
#include "layout/render.h"
#include "views/hpctoolkit/views.h"
#include "views/profile/sources.h"

static int render_workers(const struct place *place, struct buf *out, struct error *err)
{
    const struct hpc_inputs *inputs = hpc_inputs_get(&place->scope, err);
    if (!inputs)
        return error_code(err);
    hpc_workers_table(inputs, place->scope.selection, out);
    memo_put(inputs);
    return 0;
}

static int add_source_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct sources *sources = hpc_sources_get(scope, err);
    if (!sources)
        return error_code(err);
    problems_join(out, &sources->problems);
    memo_put(sources);
    return problems_check(out, err);
}

/* The profile and the trace both read the profile files and the symbols. */
static int join_distinct(struct problems *out, const struct problems *all, struct error *err)
{
    struct strtab seen = {0};
    struct buf line = {0};
    for (size_t i = 0; i < all->count && !line.failed; i++) {
        const struct problem *problem = &all->items[i];
        const uint32_t known = strtab_count(&seen);
        line.size = 0;
        problem_format(problem, &line);
        line.failed |= strtab_add(&seen, buf_str(&line)) == STRTAB_NONE;
        if (strtab_count(&seen) > known)
            problems_add(out, problem->severity, problem->file, problem->position, "%s",
                         problem->message);
    }
    const int result = line.failed ? FAIL_MEMORY(err) : problems_check(out, err);
    strtab_release(&seen);
    buf_release(&line);
    return result;
}

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    struct problems all = {0};
    int result = profile_problems(scope, &all, err);
    if (result == 0)
        result = trace_problems(scope, &all, err);
    if (result == 0)
        result = add_source_problems(scope, &all, err);
    if (result == 0)
        result = join_distinct(out, &all, err);
    problems_release(&all);
    return result;
}

static int depend_on_sources(const struct place *place, struct dependencies *out, struct error *err)
{
    const struct sources *sources = hpc_sources_get(&place->scope, err);
    if (!sources)
        return error_code(err);
    dependencies_add(out, &sources->fingerprint.all);
    memo_put(sources);
    return 0;
}

static int render_modules(const struct place *place, struct buf *out, struct error *err)
{
    const struct hpc_profile *profile = hpc_profile_get(&place->scope, err);
    if (!profile)
        return error_code(err);
    hpc_modules_table(profile, out);
    memo_put(profile);
    return 0;
}

static int render_formulas(const struct place *place, struct buf *out, struct error *err)
{
    const struct hpc_profile *profile = hpc_profile_get(&place->scope, err);
    const int result = profile ? hpc_formulas_table(profile, out, err) : error_code(err);
    memo_put(profile);
    return result;
}

static int show_sources(const struct place *place,
                        void (*view)(const struct sources *, struct buf *), struct buf *out,
                        struct error *err)
{
    const struct sources *sources = hpc_sources_get(&place->scope, err);
    if (!sources)
        return error_code(err);
    view(sources, out);
    memo_put(sources);
    return 0;
}

RENDER(render_sources_table, show_sources, view_sources_table)
RENDER(render_lost_sources, show_sources, view_lost_sources)

static int list_sources(const struct place *place, struct strtab *names, struct error *err)
{
    const struct sources *sources = hpc_sources_get(&place->scope, err);
    int result = sources ? 0 : error_code(err);
    for (uint32_t i = 0; result == 0 && i < strtab_count(&sources->paths); i++)
        if (sources_shown(sources, i) &&
            strtab_add(names, strtab_get(&sources->paths, i)) == STRTAB_NONE)
            result = FAIL_MEMORY(err);
    memo_put(sources);
    return result;
}

/* The pinned sources, if they still have a file at this path; or NULL. */
static const struct sources *sources_with(const struct place *place, const char *path,
                                          struct error *err)
{
    const struct sources *sources = hpc_sources_get(&place->scope, err);
    if (!sources || sources_at(sources, path))
        return sources;
    memo_put(sources);
    error_set(err, ESTALE, "the source %s is gone", path);
    return NULL;
}

static int render_source(const struct place *place, struct buf *out, struct error *err)
{
    const char *path = place->names[0];
    const struct sources *sources = sources_with(place, path, err);
    const int result = sources ? input_load(&place->scope.env->files, sources_at(sources, path),
                                            LARGEST_SOURCE, out, err)
                               : error_code(err);
    memo_put(sources);
    return result;
}

static int render_annotated(const struct place *place, struct buf *out, struct error *err)
{
    const char *folder = place->names[0], *path = place->names[1];
    const struct sources *sources = sources_with(place, path, err);
    const struct profile *profile =
        sources ? place->scope.run->format->profile(&place->scope, err) : NULL;
    const struct metric *metric = profile ? profile_metric(profile, folder) : NULL;
    int result;
    if (metric)
        result = view_annotated_source(sources, path, profile, metric, &place->scope.env->files,
                                       out, err);
    else
        result = profile ? FAIL(err, ESTALE, "the metric %s is gone", folder) : error_code(err);
    memo_put(profile);
    memo_put(sources);
    return result;
}

static const struct entry plain_sources[] = {
    {LOST_SOURCES, "the sources that were not found; -o source=DIR or map=OLD=NEW finds them",
     .render = render_lost_sources, .depends = depend_on_sources},
    {"PATH", "each source, under its recorded path", .render = render_source, .list = list_sources,
     .depends = depend_on_sources},
    {0},
};

static const struct entry annotated_sources[] = {
    {"PATH", "each source, with each line's cost in the margin", .render = render_annotated,
     .list = list_sources, .depends = depend_on_sources},
    {0},
};

static const struct entry metric_folder_entries[] = {
    {.splice = profile_metric_files},
    {"src", NULL, .children = annotated_sources},
    {0},
};

static const struct entry profile_folder_entries[] = {
    {.splice = profile_files},
    {"modules.tsv", "each binary: the file that named its addresses, and its share of samples",
     .render = render_modules},
    {"sources.tsv", "each source: the file that was found for it", .render = render_sources_table,
     .depends = depend_on_sources},
    {"formulas.tsv", "the metrics that are computed from others, by function",
     .render = render_formulas},
    {"METRIC", "a folder for each metric", .list = profile_list_metrics,
     .children = metric_folder_entries},
    {0},
};

static const struct entry entries[] = {
    {"profile", "the profiles, merged, in their own units", TRAIT_PROFILE, SELECT_TIME,
     .children = profile_folder_entries},
    {"src", "the source files that the profiles refer to", TRAIT_PROFILE,
     .children = plain_sources},
    {0},
};

const struct layout hpctoolkit_layout = {entries, render_workers, list_problems};
