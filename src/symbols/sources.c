#include "symbols/sources.h"

#include <stdlib.h>
#include <unistd.h>

static int is_showable(struct env *env, const struct input *file, struct error *err)
{
    if (file->size > LARGEST_SOURCE)
        return 0;
    const int fd = input_open(&env->files, file, err);
    if (fd < 0)
        return input_is_unreadable(err) ? 0 : fd;
    close(fd);
    return 1;
}

static bool place_file(struct sources *sources, uint32_t file, const char *prefix, struct buf *path)
{
    struct str recorded = str_of(sources->files[file].recorded);
    str_take(&recorded, prefix);
    path->size = 0;
    path_tidy(recorded, path);
    const uint32_t id = path->failed ? STRTAB_NONE : strtab_add(&sources->paths, buf_str(path));
    if (id == STRTAB_NONE ||
        (id == sources->shown.count && !ARRAY_PUSH(&sources->shown, STRTAB_NONE)))
        return false;
    sources->path_of[file] = id;
    if (sources->files[file].found.path && sources->shown.items[id] == STRTAB_NONE)
        sources->shown.items[id] = file;
    return true;
}

/* A path cannot be shown if a name in it is too long, or if a folder on its way is a file. */
static bool can_be_shown(const struct sources *sources, struct str path)
{
    for (struct str rest = path; rest.size;) {
        const struct str name = str_take_until(&rest, '/');
        const struct str way = {path.data, (size_t)(name.data - path.data) + name.size};
        const uint32_t other = rest.size ? strtab_find(&sources->paths, way) : STRTAB_NONE;
        if (name.size > NAME_MAX || str_is(way, LOST_SOURCES) ||
            (other != STRTAB_NONE && sources->shown.items[other] != STRTAB_NONE))
            return false;
    }
    return path.size > 0;
}

static int place_files(struct sources *sources, const char *prefix, struct error *err)
{
    struct buf path = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < sources->count; i++)
        ok = place_file(sources, i, prefix, &path);
    buf_release(&path);
    for (uint32_t i = 0; ok && i < sources->shown.count; i++)
        if (!can_be_shown(sources, strtab_get(&sources->paths, i)))
            sources->shown.items[i] = STRTAB_NONE;
    return ok ? 0 : FAIL_MEMORY(err);
}

int sources_find(struct sources *sources, const struct scope *scope, const struct strtab *recorded,
                 struct source_copies copies, struct error *err)
{
    sources->recorded = recorded;
    sources->files = array_new(strtab_count(recorded), sizeof *sources->files);
    sources->path_of = array_new(strtab_count(recorded), sizeof *sources->path_of);
    if (!sources->files || !sources->path_of)
        return FAIL_MEMORY(err);
    sources->count = strtab_count(recorded);
    for (uint32_t i = 0; i < sources->count; i++)
        sources->files[i].recorded = strtab_get(recorded, i).data;
    const struct search search = {scope,       sources->files,  sources->count,     false,
                                  is_showable, &sources->arena, &sources->problems, copies.folder};
    if (search_files(&search, err) < 0 || place_files(sources, copies.prefix, err) < 0)
        return error_code(err);
    fingerprint_start(&sources->fingerprint);
    for (size_t i = 0; i < sources->count; i++)
        if (sources->files[i].found.path)
            fingerprint_add(&sources->fingerprint, &sources->files[i].found);
    fingerprint_seal(&sources->fingerprint);
    return 0;
}

size_t sources_cost(const struct sources *sources)
{
    return 2 * sources->arena.cost + strtab_cost(&sources->paths) +
           sources->count * sizeof *sources->files;
}

void sources_release(struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        input_release(&sources->files[i].found);
    free(sources->files);
    free(sources->path_of);
    free(sources->shown.items);
    strtab_release(&sources->paths);
    problems_release(&sources->problems);
    arena_release(&sources->arena);
}

const struct input *sources_shown(const struct sources *sources, uint32_t path)
{
    const uint32_t file = path == STRTAB_NONE ? STRTAB_NONE : sources->shown.items[path];
    return file == STRTAB_NONE ? NULL : &sources->files[file].found;
}
