#include "tree/location.h"

#include "base/hash.h"
#include "layout/entries.h"
#include "layout/formats.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

void location_free(struct location *location)
{
    if (!location)
        return;
    memo_put(location->dir);
    memo_put(location->place.scope.run);
    memo_put(location->place.scope.against);
    selection_release(&location->selection);
    arena_release(&location->arena);
    free(location);
}

uint64_t location_key(const struct location *location)
{
    assert(location->place.scope.run);
    const uint64_t parts[] = {scope_key(&location->place.scope), location->names_hash,
                              location->dependencies.hash};
    return hash_bytes(0, parts, sizeof parts);
}

struct visit {
    const struct location *location;
    bool quick;
    const struct str *only; /* if set, names before this one may be skipped, and all after it */
    int (*each)(void *arg, const struct child *child, struct error *err);
    void *arg;
    struct error *err;
};

/* Offers the next part of `path`, if it starts with `prefix`. */
static int visit_below(const struct visit *visit, struct str path, const char *prefix,
                       const struct entry *entry)
{
    if (!str_take(&path, prefix))
        return 0;
    struct child child = {.name = str_take_until(&path, '/'), .entry = entry};
    child.folder = path.size || !entry || entry->children;
    return visit->each(visit->arg, &child, visit->err);
}

static int add_dependencies(const struct location *location, const struct entry *entry,
                            struct dependencies *out, struct error *err)
{
    if (location->mode == NO_WAIT && entry_has_dependencies(entry, location->place.scope.run))
        return error_would_wait(err);
    return entry_depends(entry, &location->place, out, err);
}

static const struct variants *get_variants(const struct location *location,
                                           const struct entry *entry, uint64_t key,
                                           struct error *err)
{
    if (location->mode == MAY_WAIT)
        return variants_get(entry, &location->place, key, err);
    const struct variants *variants = variants_find(entry, &location->place, key);
    if (!variants)
        error_would_wait(err);
    return variants;
}

static int visit_variants(const struct visit *visit, const struct entry *entry, const char *prefix)
{
    const struct location *location = visit->location;
    struct dependencies own = location->dependencies;
    if (!prefix[0] && add_dependencies(location, entry, &own, visit->err) < 0)
        return error_code(visit->err);
    const uint64_t parts[] = {scope_key(&location->place.scope), location->names_hash, own.hash};
    const struct variants *variants =
        get_variants(location, entry, hash_bytes(0, parts, sizeof parts), visit->err);
    if (!variants)
        return error_code(visit->err);

    char start[PATH_MAX];
    const struct str only = visit->only ? *visit->only : STR("");
    snprintf(start, sizeof start, "%s%.*s", prefix, STR_ARG(only));
    int result = 0;
    for (size_t i = variants_seek(variants, str_of(start));
         result == 0 && i < strtab_count(&variants->table) &&
         str_starts(variants->sorted[i], start);
         i++)
        result = visit_below(visit, variants->sorted[i], prefix, entry);
    memo_put(variants);
    return result;
}

static int visit_fixed(void *arg, const struct entry *entry)
{
    const struct visit *visit = arg;
    const struct child child = {str_of(entry->name), entry->children != NULL, entry};
    return entry->list ? 0 : visit->each(visit->arg, &child, visit->err);
}

static int visit_variable(void *arg, const struct entry *entry)
{
    return entry->list ? visit_variants(arg, entry, "") : 0;
}

static int visit_entries(struct visit *visit, int (*one)(void *arg, const struct entry *entry))
{
    const struct location *location = visit->location;
    if (location->kind == AT_RUN)
        return entries_each_at_top(&location->place.scope, one, visit);
    return entries_each(location->entry->children, &location->place.scope, one, visit);
}

static int visit_children(struct visit *visit)
{
    const struct location *location = visit->location;
    const struct finder *finder = &location->dir->finder;
    int result = 0;
    switch (location->kind) {
    case AT_MERGED:
        result = visit->each(visit->arg, &(struct child){.name = STR("README.txt")}, visit->err);
        /* fall through */
    case AT_GROUP:
        for (size_t i = 0; result == 0 && i < finder->runs.count; i++)
            if (visit->only || !finder->runs.items[i]->is_subset)
                result = visit_below(visit, str_of(finder->runs.items[i]->folder), location->prefix,
                                     NULL);
        return result;
    case AT_RUN:
    case AT_FOLDER:
        result = visit_entries(visit, visit_fixed);
        return result || visit->quick ? result : visit_entries(visit, visit_variable);
    case AT_PARTWAY:
        return visit_variants(visit, location->entry, location->prefix);
    default:
        return FAIL(visit->err, ENOTDIR, "not a directory");
    }
}

int location_children(const struct location *location, bool quick,
                      int (*each)(void *arg, const struct child *child, struct error *err),
                      void *arg, struct error *err)
{
    struct visit visit = {location, quick, NULL, each, arg, err};
    return visit_children(&visit);
}

struct search {
    struct nearest nearest;
    struct child found;
    bool whole; /* the name ends a variable entry's name */
};

static int match_child(void *arg, const struct child *child, struct error *err)
{
    (void)err;
    struct search *search = arg;
    if (!str_equal(child->name, search->nearest.typed))
        return 0;
    search->found = *child;
    search->whole = child->name.data[child->name.size] != '/';
    return 1;
}

static int offer_child(void *arg, const struct child *child, struct error *err)
{
    (void)err;
    nearest_offer(arg, child->name);
    return 0;
}

static int refuse_name(const struct location *location, struct str name, struct error *err)
{
    if (str_find(name, "="))
        return FAIL(err, ENOENT,
                    "there is no '%.*s' here; a selector goes directly behind the run's folder, as "
                    "in merged/tau/ranks=0/trace",
                    STR_ARG(name));
    struct nearest nearest = {.typed = name};
    if (location_children(location, false, offer_child, &nearest, err) < 0)
        return error_code(err);
    if (!nearest.best[0])
        return FAIL(err, ENOENT, "there is no '%.*s' here", STR_ARG(name));
    return FAIL(err, ENOENT, "there is no '%.*s' %s; did you mean '%s'?", STR_ARG(name),
                location->selection.given ? "under these selectors" : "here", nearest.best);
}

static int enter_selector(struct rankfs *fs, struct location *location, struct str name,
                          struct error *err)
{
    struct scope *scope = &location->place.scope;
    if (selection_add(&location->selection, name, scope->run->selectors, &fs->env.options->zone,
                      err) < 0 ||
        run_check_selection(scope, err) < 0)
        return error_code(err);
    if (scope->against || !(location->selection.given & SELECT_AGAINST))
        return 0;
    char folder[PATH_MAX];
    path_join(folder, scope->run->format->name, location->selection.against);
    const struct found *other = directory_find(location->dir, folder);
    if (!other)
        return FAIL(err, ENOENT, "%.*s: there is no run %s beside this one", STR_ARG(name), folder);
    scope->against = directory_run(fs, location->dir, other, location->mode, err);
    if (!scope->against)
        return error_code(err);
    struct dependencies *dependencies = &location->dependencies;
    dependencies->changed = MAX(dependencies->changed, scope->against->changed);
    dependencies->visibility =
        visibility_intersect(dependencies->visibility, scope->against->visibility);
    return 0;
}

static int enter_run(struct rankfs *fs, struct location *location, const char *folder,
                     struct error *err)
{
    const struct run *run = directory_run(fs, location->dir, directory_find(location->dir, folder),
                                          location->mode, err);
    if (!run)
        return error_code(err);
    location->kind = AT_RUN;
    location->place.scope = (struct scope){&fs->env, run, &location->selection, NULL};
    location->dependencies = (struct dependencies){0, run->changed, run->visibility};
    return 0;
}

static int enter_entry(struct location *location, const struct entry *entry, const char *name,
                       bool whole, struct error *err)
{
    if (location->kind != AT_PARTWAY &&
        add_dependencies(location, entry, &location->dependencies, err) < 0)
        return error_code(err);
    location->entry = entry;
    location->model = entry->model ? entry->model : location->model;
    location->kind = !whole ? AT_PARTWAY : entry->children ? AT_FOLDER : AT_FILE;
    if (whole)
        location->names_hash = hash_text(location->names_hash, name);
    if (whole && entry->list) {
        size_t free_slot = 0;
        while (free_slot + 1 < MOST_VARIABLES && location->place.names[free_slot])
            free_slot++;
        assert(!location->place.names[free_slot]); /* no layout nests more of them */
        location->place.names[free_slot] = name;
    }
    return 0;
}

static int enter(struct rankfs *fs, struct location *location, struct str name, struct error *err)
{
    if (location->kind == AT_RUN && str_find(name, "="))
        return enter_selector(fs, location, name, err);
    struct search search = {.nearest.typed = name};
    struct visit visit = {location, false, &name, match_child, &search, err};
    const int result = visit_children(&visit);
    if (result <= 0)
        return result < 0 ? result : refuse_name(location, name, err);

    const char *full = arena_printf(&location->arena, "%s%.*s%s", location->prefix, STR_ARG(name),
                                    search.whole ? "" : "/");
    if (!full)
        return FAIL_MEMORY(err);
    location->prefix = search.whole ? "" : full;
    if (search.found.entry)
        return enter_entry(location, search.found.entry, full, search.whole, err);
    if (search.found.folder && search.whole)
        return enter_run(fs, location, full, err);
    location->kind = search.found.folder ? AT_GROUP : AT_README;
    return 0;
}

static struct str take_name(struct str *path)
{
    const struct str name = str_take_until(path, '/');
    assert(name.size && !str_is(name, ".") && !str_is(name, ".."));
    return name;
}

static bool may_be_merged(struct str name)
{
    if (!str_take(&name, "merged"))
        return false;
    while (str_take(&name, ".rankfs"))
        continue;
    return name.size == 0;
}

/* 1 or 0. Where programs write, an unlisted merged/ takes the name only if it has runs to show. */
static int merged_answers(struct rankfs *fs, const struct directory *dir, enum wait_mode mode,
                          struct error *err)
{
    if (dir->lists_merged || !fs->options->writable)
        return 1;
    size_t parts = 0;
    for (size_t i = 0; i < dir->finder.runs.count; i++) {
        const struct run *run = directory_run(fs, dir, dir->finder.runs.items[i], mode, err);
        if (!run)
            return error_code(err);
        parts += run->parts.count;
        memo_put(run);
    }
    return parts > 0;
}

/* Moves `rest` past the first name that is a directory's merged/, if there is one. */
static int find_merged(struct rankfs *fs, struct location *location, struct str *rest,
                       struct error *err)
{
    for (const char *path = rest->data; rest->size;) {
        const struct str name = take_name(rest);
        if (!may_be_merged(name))
            continue;
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%.*s", (int)MAX(name.data - path - 1, 0), path);
        const struct directory *dir = directory_get(fs, directory, location->mode, err);
        if (dir && !str_is(name, dir->merged)) {
            memo_put(dir);
            if (location->mode == NO_WAIT)
                return error_would_wait(err);
            dir = directory_get_exact(fs, directory, err);
        }
        if (!dir)
            return input_is_unreadable(err) ? 0 : error_code(err);
        const int answers =
            str_is(name, dir->merged) ? merged_answers(fs, dir, location->mode, err) : 0;
        if (answers > 0) {
            location->dir = dir;
            location->kind = AT_MERGED;
            return 0;
        }
        memo_put(dir);
        if (answers < 0)
            return answers;
    }
    return 0;
}

struct location *location_find(struct rankfs *fs, const char *path, enum wait_mode mode,
                               struct error *err)
{
    struct location *location = calloc(1, sizeof *location);
    if (!location) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    location->prefix = "";
    location->mode = mode;
    struct str rest = str_of(path);
    int result = find_merged(fs, location, &rest, err);
    while (result == 0 && location->kind != IN_MIRROR && rest.size)
        result = enter(fs, location, take_name(&rest), err);
    if (result == 0)
        return location;
    if (err->code == ENOENT || err->code == ENOTDIR)
        error_set(err, err->code, "%s: %s", path, err->message);
    location_free(location);
    return NULL;
}
