#include "run/worker_files.h"

#include "base/words.h"
#include "run/file_names.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_SAMPLES = 8,
    ENOUGH_VOTES = 2,
    MOST_OVERLAPS = 256, /* in one directory; further ones are unknown */
    COPY_HEAD = 256 << 10,
    LINES_COMPARED = 8,
    FILE_COST = 1024,            /* of memory, for each input of a run, whatever it holds */
    FILES_ALWAYS_TAKEN = 1 << 17 /* however small memory= is */
};

struct search {
    struct finder *finder;
    const struct worker_files *format;
    struct sibling_search siblings;
    struct strtab irregular; /* the offered paths that are no files */
    unsigned overlaps;
    path_visitor *visit; /* or NULL */
    void *arg;
};

struct found *worker_files_run(struct finder *finder, const char *prefix,
                               const struct sibling_set *set, struct error *err)
{
    char folder[2 * NAME_MAX];
    snprintf(folder, sizeof folder, "%s/%.*s", prefix, NAME_MAX, set->name);
    for (char *slash = folder + strlen(prefix) + 1; (slash = strchr(slash, '/'));)
        *slash = '_';
    return finder_run(finder, folder, err);
}

static int offer(struct search *search, const char *path, const struct listed *item,
                 struct error *err)
{
    siblings_offer(&search->siblings, path);
    const bool regular = item->type == DT_REG || item->type == DT_LNK;
    return regular || strtab_add(&search->irregular, str_of(path)) != STRTAB_NONE
               ? 0
               : FAIL_MEMORY(err);
}

/* Takes what the format wants, in the directory and in the folders of workers. */
static int gather(struct search *search, const char *folder, struct error *err)
{
    uint64_t rank;
    const bool at_once = search->visit && (!folder[0] || is_rank_folder_name(folder, &rank));
    const struct listing *listing = finder_list(search->finder, folder, err);
    int result = listing ? 0 : error_code(err);
    for (size_t i = 0; listing && i < listing->count && result == 0; i++) {
        const struct listed *item = &listing->items[i];
        char path[PATH_MAX];
        if (item->name[0] == '.')
            continue;
        if (item->type == DT_DIR && !folder[0] && is_worker_folder_name(item->name))
            result = gather(search, item->name, err);
        if (result == 0 && search->format->wants(input_name(item->name)) &&
            !is_compressed_copy(listing, item->name) && path_join(path, folder, item->name) &&
            !finder_is_claimed(search->finder, path))
            result =
                at_once ? search->visit(search->arg, path, err) : offer(search, path, item, err);
    }
    return result;
}

static bool is_file(const struct search *search, const char *path)
{
    return strtab_find(&search->irregular, str_of(path)) == STRTAB_NONE;
}

static int overlap(void *arg, const char *a, const char *b, struct error *err)
{
    struct search *search = arg;
    if (!search->format->overlap || !is_file(search, a) || !is_file(search, b) ||
        search->overlaps++ >= MOST_OVERLAPS)
        return OVERLAP_UNKNOWN;
    return search->format->overlap(search->finder, a, b, err);
}

static const char *sample_of(const struct sibling *items, size_t count, size_t index)
{
    return items[index * count / MIN(count, MOST_SAMPLES)].path;
}

/* 1 if the files are the format's, judged by a few of them; else 0 or an error. */
static int vote(const struct search *search, const struct sibling *items, size_t count,
                struct error *err)
{
    struct buf head = {0};
    size_t votes[2] = {0};
    int result = 0;
    for (size_t i = 0;
         i < MIN(count, MOST_SAMPLES) && result == 0 && MAX(votes[0], votes[1]) < ENOUGH_VOTES;
         i++) {
        const char *path = sample_of(items, count, i);
        head.size = 0;
        result = finder_peek_text(search->finder, path, WORKER_FILE_HEAD, &head, err);
        if (head.size)
            votes[search->format->holds(input_name(path_base(path)), buf_str(&head))]++;
    }
    buf_release(&head);
    if (result < 0)
        return result;
    if (votes[false] || votes[true])
        return votes[true] >= votes[false];
    return search->format->holds(input_name(path_base(items->path)), STR(""));
}

/* Whether `whole` has the first lines of `part`, in their order. */
static bool has_lines_of(struct str whole, struct str part)
{
    for (int i = 0; i < LINES_COMPARED; i++) {
        struct str line = take_whole_line(&part);
        if (!str_ends(line, "\n"))
            return i > 0;
        line = str_trim((struct str){line.data, line.size - 1});
        const char *found =
            line.size ? memmem(whole.data, whole.size, line.data, line.size) : whole.data;
        if (!found)
            return false;
        whole = str_from(whole, (size_t)(found - whole.data) + line.size);
    }
    return true;
}

/*
 * 1 if the unnumbered file holds the lines of the others; else 0 or an error. Ranks may write the
 * same lines, so it must also be as large as they are together. Of a long file, only the start is
 * searched, and there the lines of one rank are enough.
 */
static int is_copy(const struct search *search, const struct sibling_set *set, struct error *err)
{
    const struct finder *finder = search->finder;
    struct buf whole = {0}, part = {0};
    size_t parts = 0, held = 0;
    uint64_t together = 0;
    int result = finder_peek_text(finder, set->unnumbered, COPY_HEAD, &whole, err);
    for (size_t i = 0; i < MIN(set->count, MOST_SAMPLES) && result == 0; i++) {
        const char *path = sample_of(set->items, set->count, i);
        part.size = 0;
        result = finder_peek_text(finder, path, WORKER_FILE_HEAD, &part, err);
        parts += part.size > 0;
        held += part.size && has_lines_of(buf_str(&whole), buf_str(&part));
        together += MAX(part.size, finder_size(finder, path));
    }
    const bool enough = whole.size < COPY_HEAD ? held == parts : held > 0;
    const uint64_t size = MAX(whole.size, finder_size(finder, set->unnumbered));
    buf_release(&whole);
    buf_release(&part);
    /* A table's header is in the copy only once. */
    return result < 0 ? result : parts >= 2 && enough && size >= together - together / 4;
}

static int may_be_rank_0(void *arg, const struct sibling_set *set, struct error *err)
{
    const struct search *search = arg;
    const struct sibling file = {set->unnumbered};
    if (!is_file(search, file.path))
        return 0;
    int other = is_copy(search, set, err);
    if (!other && search->format->is_shared)
        other = search->format->is_shared(search->finder, file.path, err);
    if (other)
        return MIN(other, 0);
    return finder_size(search->finder, file.path) ? vote(search, &file, 1, err) : 1;
}

static bool in_same_folder(const char *a, const char *b)
{
    const size_t size = (size_t)(path_base(a) - a);
    return size == (size_t)(path_base(b) - b) && memcmp(a, b, size) == 0;
}

/* False for a set of folders, and for one that is the business of the folder that it lies in. */
static bool belongs_here(const struct search *search, const struct sibling_set *set)
{
    size_t files = 0;
    bool in_one_folder = strchr(set->items[0].path, '/');
    for (size_t i = 0; i < set->count; i++) {
        files += is_file(search, set->items[i].path);
        in_one_folder = in_one_folder && in_same_folder(set->items[0].path, set->items[i].path);
    }
    return !in_one_folder && 2 * files >= set->count;
}

static int refuse_so_many(struct finder *finder, const struct sibling_set *set, struct error *err)
{
    char reason[128];
    snprintf(reason, sizeof reason, "too many for memory=; give -o memory=%" PRIu64 "M or more",
             ((uint64_t)set->count * FILE_COST >> 20) + 1);
    return unread_refuse(finder, set, reason, err);
}

static int take_set(void *arg, const struct sibling_set *set, struct error *err)
{
    const struct search *search = arg;
    struct finder *finder = search->finder;
    if (!belongs_here(search, set))
        return 0;
    if (!siblings_are_workers(set))
        return search->format->pass_over ? search->format->pass_over(finder, set, err) : 0;
    const int own = vote(search, set->items, set->count, err);
    if (own <= 0)
        return own;
    if (set->count > MAX(FILES_ALWAYS_TAKEN, finder->env->options->memory / FILE_COST))
        return refuse_so_many(finder, set, err);
    struct found *run = NULL;
    if (search->format->add(finder, set, &run, err) < 0)
        return error_code(err);
    if (!run || !set->unnumbered || !is_file(search, set->unnumbered) ||
        finder_is_claimed(finder, set->unnumbered))
        return 0;
    const int copy = is_copy(search, set, err);
    if (copy)
        return copy < 0 ? copy : unread_copy(finder, run, set->unnumbered, err);
    const struct sibling_set lone = {
        .name = set->unnumbered, .items = &(struct sibling){set->unnumbered}, .count = 1};
    return unread_add(finder, &lone, err,
                      "named like %s, but neither its rank 0 nor a copy of it; read it by itself",
                      set->name);
}

static int run_search(struct search *search, struct error *err)
{
    int result = gather(search, "", err);
    if (result == 0)
        result = siblings_sort(&search->siblings, err);
    siblings_release(&search->siblings);
    strtab_release(&search->irregular);
    return result;
}

int worker_files_find(struct finder *finder, const struct worker_files *format, struct error *err)
{
    struct search search = {finder, format, {take_set, overlap, may_be_rank_0, &search}};
    return run_search(&search, err);
}

static int visit_set(void *arg, const struct sibling_set *set, struct error *err)
{
    const struct search *search = arg;
    const bool wanted = siblings_are_workers(set) && belongs_here(search, set);
    int result = 0;
    for (size_t i = 0; wanted && i < set->count && result == 0; i++)
        result = search->visit(search->arg, set->items[i].path, err);
    return result;
}

int worker_files_visit(struct finder *finder, const struct worker_files *format,
                       path_visitor *visit, void *arg, struct error *err)
{
    struct search search = {
        finder, format, {visit_set, overlap, NULL, &search}, .visit = visit, .arg = arg};
    return run_search(&search, err);
}
