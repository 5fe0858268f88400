#include "layout/folders/sources.h"

#include "views/profile/sources.h"

static const struct sources *get_sources(const struct scope *scope, struct error *err)
{
    return scope->run->format->sources(scope, err);
}

int source_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct sources *sources = get_sources(scope, err);
    if (!sources)
        return error_code(err);
    problems_join(out, &sources->problems);
    memo_put(sources);
    return problems_check(out, err);
}

static int depend_on_sources(const struct place *place, struct dependencies *out, struct error *err)
{
    const struct sources *sources = get_sources(&place->scope, err);
    if (!sources)
        return error_code(err);
    dependencies_add(out, &sources->fingerprint.all);
    memo_put(sources);
    return 0;
}

static int sources_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct sources *sources = table_keep(out, get_sources(scope, err));
    if (!sources)
        return error_code(err);
    view_sources_table(sources, out);
    return 0;
}

static int render_lost_sources(const struct place *place, struct buf *out, struct error *err)
{
    const struct sources *sources = get_sources(&place->scope, err);
    if (!sources)
        return error_code(err);
    view_lost_sources(sources, out);
    memo_put(sources);
    return 0;
}

static int list_sources(const struct place *place, struct strtab *names, struct error *err)
{
    const struct sources *sources = get_sources(&place->scope, err);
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
    const struct sources *sources = get_sources(&place->scope, err);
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

const struct entry source_entries[] = {
    {"src", "the source files that the profiles refer to", TRAIT_PROFILE,
     .children = plain_sources},
    {0},
};

const struct entry source_table_entries[] = {
    {"sources.tsv", "each source: the file that was found for it", .table = sources_table,
     .depends = depend_on_sources},
    {0},
};

const struct entry annotated_source_entries[] = {
    {"src", NULL, .children = annotated_sources},
    {0},
};
