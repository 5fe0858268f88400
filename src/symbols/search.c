#include "symbols/search.h"

#include "base/listing.h"
#include "base/strtab.h"

#include <stdlib.h>

#define AT_ITS_PATH SIZE_MAX /* the score that no other file beats */

/* Takes one character of a map=, where "\=" stands for "=". */
static char take_character(const char **text)
{
    *text += (*text)[0] == '\\' && (*text)[1] == '=';
    return *(*text)++;
}

/* How many bytes of `path` the map's OLD matches, or 0. Then `map` is left at its NEW. */
static size_t match_map(const char **map, struct str path)
{
    size_t size = 0;
    while (**map && **map != '=')
        if (size == path.size || take_character(map) != path.data[size++])
            return 0;
    *map += **map == '=';
    const bool whole_names =
        size && (size == path.size || path.data[size] == '/' || path.data[size - 1] == '/');
    return whole_names ? size : 0;
}

void path_map(const struct options *options, struct str path, struct buf *out)
{
    size_t longest = 0;
    const char *replacement = "";
    for (size_t i = 0; i < options->maps.count; i++) {
        const char *map = options->maps.items[i];
        const size_t size = match_map(&map, path);
        if (size > longest) {
            longest = size;
            replacement = map;
        }
    }
    const bool lost_slash = longest && path.data[longest - 1] == '/' && replacement[0] &&
                            !str_ends(str_of(replacement), "/");
    while (*replacement)
        buf_char(out, take_character(&replacement));
    buf_str_add(out, str_from(path, longest - lost_slash));
}

void path_tidy(struct str path, struct buf *out)
{
    const size_t start = out->size;
    while (path.size) {
        const struct str name = str_take_until(&path, '/');
        if (str_is(name, "..")) {
            while (out->size > start && out->data[--out->size] != '/')
                continue;
        } else if (name.size && !str_is(name, ".")) {
            buf_text(out, out->size > start ? "/" : "");
            buf_str_add(out, name);
        }
    }
}

/* How many names at the end of two paths are the same. */
static size_t common_tail(const char *a, const char *b)
{
    size_t names = 0, i = strlen(a), j = strlen(b);
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
        names += a[i - 1] == '/';
    return names + ((!i || a[i - 1] == '/') && (!j || b[j - 1] == '/'));
}

static int offer(const struct search *search, struct wanted *wanted, const char *path, size_t score,
                 struct error *err)
{
    if (score <= wanted->score)
        return 0;
    struct env *env = search->scope->env;
    struct input file = {.path = path};
    int result = input_resolve(&env->files, &file, err);
    if (result == 0 && !file.error)
        result = search->accept ? search->accept(env, &file, err) : 1;
    if (result > 0 && !(file.path = arena_copy(search->arena, str_of(path))))
        result = FAIL_MEMORY(err);
    if (result <= 0) {
        input_release(&file);
        return result;
    }
    input_release(&wanted->found);
    wanted->found = file;
    wanted->score = score;
    wanted->by_name = score != AT_ITS_PATH;
    return 0;
}

static int try_copy(const struct search *search, struct wanted *wanted, struct error *err)
{
    char folder[PATH_MAX], path[PATH_MAX];
    return path_join(folder, search->scope->run->directory, search->copies) &&
                   path_join(path, folder, wanted->recorded + 1)
               ? offer(search, wanted, path, AT_ITS_PATH, err)
               : 0;
}

static int try_own_path(const struct search *search, struct wanted *wanted, struct error *err)
{
    struct buf mapped = {0}, tidy = {0};
    path_map(search->scope->env->options, str_of(wanted->recorded), &mapped);
    path_tidy(buf_str(&mapped), &tidy);
    const char *text = buf_cstr(&mapped);
    wanted->tidy = arena_copy(search->arena, buf_str(&tidy));
    char path[PATH_MAX];
    int result = mapped.failed || tidy.failed || !wanted->tidy ? FAIL_MEMORY(err) : 0;
    if (result == 0 && search->copies && wanted->recorded[0] == '/')
        result = try_copy(search, wanted, err);
    if (result == 0 && path_join(path, text[0] == '/' ? "" : search->scope->run->directory, text))
        result = offer(search, wanted, path, AT_ITS_PATH, err);
    /* "build/../src/x.c" is still there when build/ is gone. */
    if (result == 0 && strstr(text, "/..") &&
        path_join(path, text[0] == '/' ? "/" : search->scope->run->directory, wanted->tidy))
        result = offer(search, wanted, path, AT_ITS_PATH, err);
    buf_release(&mapped);
    buf_release(&tidy);
    return result;
}

/* A folder that cannot be listed is empty. */
static int list_folder(const struct search *search, const char *path, struct listing *listing,
                       struct error *err)
{
    const struct root *root = &search->scope->env->files.root;
    char real[PATH_MAX];
    if (pool_check(search->scope->env->cpus, err) < 0)
        return error_code(err);
    const int resolved = root_resolve(root, path, real);
    if (resolved < 0)
        error_set_errno(err, -resolved, "%s", path);
    else if (listing_read(listing, root, real, err) == 0)
        return 0;
    listing_release(listing);
    return input_is_unreadable(err) ? 0 : error_code(err);
}

/* For /a/b/c.h, tries FOLDER/a/b/c.h, FOLDER/b/c.h and FOLDER/c.h. */
static int try_tails(const struct search *search, struct wanted *wanted, const char *folder,
                     const struct listing *listing, struct error *err)
{
    char first[NAME_MAX + 1], path[PATH_MAX];
    for (struct str tail = str_of(wanted->tidy); tail.size;) {
        const char *whole = tail.data;
        const struct str name = str_take_until(&tail, '/');
        if (name.size > NAME_MAX)
            continue;
        *(char *)mempcpy(first, name.data, name.size) = '\0';
        if (listing_find(listing, first) && path_join(path, folder, whole) &&
            offer(search, wanted, path, common_tail(path, wanted->tidy), err) < 0)
            return error_code(err);
    }
    return 0;
}

static int search_folder(const struct search *search, const char *folder, struct error *err)
{
    struct listing listing = {0};
    int result = list_folder(search, folder, &listing, err);
    for (size_t i = 0; i < search->count && result == 0; i++)
        if (search->wanted[i].score != AT_ITS_PATH)
            result = try_tails(search, &search->wanted[i], folder, &listing, err);
    listing_release(&listing);
    return result;
}

/* The files that are still wanted, by name. Those of one name are chained through `same_name`. */
struct pending {
    struct strtab names;
    ARRAY(size_t) first; /* an index + 1 */
};

static int visit(const struct search *search, const struct pending *pending, const char *folder,
                 const struct listed *item, struct strtab *queue, struct error *err)
{
    char path[PATH_MAX];
    if (item->type == DT_DIR) {
        const bool enter = strcmp(item->name, ".git") != 0 && path_join(path, folder, item->name);
        return enter && strtab_add(queue, str_of(path)) == STRTAB_NONE ? FAIL_MEMORY(err) : 0;
    }
    const uint32_t name = strtab_find(&pending->names, str_of(item->name));
    if (name == STRTAB_NONE || !path_join(path, folder, item->name))
        return 0;
    for (size_t next = pending->first.items[name]; next;
         next = search->wanted[next - 1].same_name) {
        struct wanted *wanted = &search->wanted[next - 1];
        if (offer(search, wanted, path, common_tail(path, wanted->tidy), err) < 0)
            return error_code(err);
    }
    return 0;
}

/* Breadth first, and never through a link to a folder. */
static int search_tree(const struct search *search, const struct pending *pending, const char *top,
                       struct error *err)
{
    struct strtab queue = {0};
    size_t seen = 0;
    uint32_t next = 0;
    int result = strtab_add(&queue, str_of(top)) == STRTAB_NONE ? FAIL_MEMORY(err) : 0;
    for (; result == 0 && next < strtab_count(&queue) && seen < MOST_SEARCHED_NAMES; next++) {
        const char *folder = strtab_get(&queue, next).data;
        struct listing listing = {0};
        result = list_folder(search, folder, &listing, err);
        for (size_t i = 0; i < listing.count && result == 0; i++)
            result = visit(search, pending, folder, &listing.items[i], &queue, err);
        seen += listing.count;
        listing_release(&listing);
    }
    if (result == 0 && next < strtab_count(&queue))
        problems_add(search->problems, SEVERITY_NOTE, top, NOWHERE,
                     "the search for binaries and sources has stopped at its limit of %d names",
                     MOST_SEARCHED_NAMES);
    strtab_release(&queue);
    return result;
}

static int search_source(const struct search *search, const struct pending *pending,
                         const char *source, struct error *err)
{
    char folder[PATH_MAX];
    if (!str_ends(str_of(source), "/*"))
        return search_folder(search, source, err);
    if (!path_join(folder, source, ""))
        return 0;
    folder[MAX(strlen(folder) - 2, 1)] = '\0';
    return search_tree(search, pending, folder, err);
}

static int search_by_name(const struct search *search, const struct pending *pending,
                          struct error *err)
{
    const struct option_list *sources = &search->scope->env->options->sources;
    for (size_t i = 0; i < sources->count; i++)
        if (search_source(search, pending, sources->items[i], err) < 0)
            return error_code(err);
    if (!search->in_results)
        return 0;
    const char *directory = search->scope->run->directory;
    if (directory[0] && search_tree(search, pending, directory, err) < 0)
        return error_code(err);
    return search_tree(search, pending, "", err);
}

static int add_pending(struct pending *pending, struct wanted *wanted, size_t index,
                       struct error *err)
{
    const uint32_t name = strtab_add(&pending->names, str_of(path_base(wanted->tidy)));
    if (name == STRTAB_NONE || (name == pending->first.count && !ARRAY_PUSH(&pending->first, 0)))
        return FAIL_MEMORY(err);
    wanted->same_name = pending->first.items[name];
    pending->first.items[name] = index + 1;
    return 0;
}

int search_files(const struct search *search, struct error *err)
{
    struct pending pending = {0};
    int result = 0;
    for (size_t i = 0; i < search->count && result == 0; i++) {
        result = try_own_path(search, &search->wanted[i], err);
        if (result == 0 && !search->wanted[i].found.path)
            result = add_pending(&pending, &search->wanted[i], i, err);
    }
    if (result == 0 && pending.first.count)
        result = search_by_name(search, &pending, err);
    strtab_release(&pending.names);
    free(pending.first.items);
    return result < 0 ? result : problems_check(search->problems, err);
}
