#include "run/worker_files.h"

#include "base/words.h"
#include "run/file_names.h"
#include "run/merged_copy.h"
#include "run/siblings/fields.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_SAMPLES = 8,
    ENOUGH_VOTES = 2,
    MOST_OVERLAPS = 256, /* in one directory; further ones are unknown */
    MOST_HOST_FOLDERS = 64,
    LARGEST_HOST_FOLDER = 16 << 10, /* as stat gives its size: some hundred names */
    FILE_COST = 1024,               /* of memory, for each input of a run, whatever it holds */
    FILES_ALWAYS_TAKEN = 1 << 17    /* however small memory= is */
};

struct search {
    struct finder *finder;
    const struct worker_files *format;
    struct sibling_search siblings;
    struct strtab irregular; /* the offered paths that are no files */
    unsigned overlaps;
    bool in_any_folders; /* there it takes proof, or the labels of ranks 0 to N, to make a run */
    bool proven;         /* some files have shown that such folders are of one job */
    bool trusting;       /* so their other files need no proof */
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

static bool has_rank_label(const char *name)
{
    struct name_fields fields;
    name_fields_parse(str_of(name), STR(""), &fields);
    return rank_field(&fields);
}

/* Whether a file may be a worker's though its folder's name does not say so. */
static bool may_count_in(const struct search *search, const char *folder, const char *name)
{
    if (has_rank_label(name))
        return true;
    return has_digit(str_of(folder)) && (search->format->only_of_ranks ||
                                         (search->format->overlap && !has_digit(input_name(name))));
}

/* Takes what the format wants of one folder, or with "" of the directory itself. */
static int gather(struct search *search, const char *folder, struct error *err)
{
    uint64_t rank;
    const bool at_once = search->visit && (!folder[0] || is_rank_folder_name(folder, &rank));
    const struct listing *listing = finder_list(search->finder, folder, err);
    int result = listing ? 0 : error_code(err);
    for (size_t i = 0; listing && i < listing->count && result == 0; i++) {
        const struct listed *item = &listing->items[i];
        char path[PATH_MAX];
        if (item->name[0] != '.' && search->format->wants(input_name(item->name)) &&
            path_join(path, folder, item->name) && !finder_is_claimed(search->finder, path) &&
            !is_compressed_copy(listing, item->name) &&
            (!search->in_any_folders || may_count_in(search, folder, item->name)))
            result =
                at_once ? search->visit(search->arg, path, err) : offer(search, path, item, err);
    }
    return result;
}

static bool is_visible_folder(const struct listed *item)
{
    return item->type == DT_DIR && item->name[0] != '.';
}

static int gather_here_and_of_workers(struct search *search, struct error *err)
{
    const struct listing *listing = &search->finder->listing;
    int result = gather(search, "", err);
    for (size_t i = 0; i < listing->count && result == 0; i++)
        if (is_visible_folder(&listing->items[i]) && is_worker_folder_name(listing->items[i].name))
            result = gather(search, listing->items[i].name, err);
    return result;
}

/* A host may have any name, but not that of a job or a step. */
static bool may_name_host(const char *folder)
{
    struct name_fields fields;
    name_fields_parse(str_of(folder), STR(""), &fields);
    for (size_t i = 0; i < fields.count; i++)
        if (fields.items[i].meaning != MEANS_NOTHING)
            return false;
    return is_letter(folder[0]);
}

static bool is_small(const struct finder *finder, const char *folder)
{
    char path[PATH_MAX];
    struct stat st;
    return path_join(path, finder->directory, folder) &&
           root_lstat(&finder->env->files.root, path, &st) == 0 &&
           st.st_size <= LARGEST_HOST_FOLDER;
}

/* Any folder may be a host's. Looking costs a listing of each, so they must be few and small. */
static int gather_of_hosts(struct search *search, struct error *err)
{
    const struct listing *listing = &search->finder->listing;
    const char *folders[MOST_HOST_FOLDERS];
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        if (!is_visible_folder(&listing->items[i]) || !may_name_host(listing->items[i].name))
            continue;
        if (count == MOST_HOST_FOLDERS)
            return 0;
        folders[count++] = listing->items[i].name;
    }
    int result = 0;
    for (size_t i = 0; i < count && count >= 2 && result == 0; i++)
        if (is_small(search->finder, folders[i]))
            result = gather(search, folders[i], err);
    return result;
}

bool may_be_read_above(const struct finder *finder)
{
    const char *folder = path_base(finder->directory);
    bool any = finder->unread.groups.count, labelled = false;
    for (size_t i = 0; i < finder->unread.groups.count; i++)
        labelled |= str_find(str_of(finder->unread.groups.items[i].name), "rank") != NULL;
    for (size_t i = 0; i < finder->runs.count; i++) {
        const struct found *run = finder->runs.items[i];
        any |= run->inputs.count > 0;
        labelled |= run->inputs.count && has_rank_label(run->inputs.items[0].name);
    }
    return (any && is_worker_folder_name(folder)) ||
           ((labelled || (any && has_digit(str_of(folder)))) && may_name_host(folder));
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
    const int result = search->format->overlap(search->finder, a, b, err);
    return result == OVERLAP_UNKNOWN && search->trusting ? OVERLAP_YES : result;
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

static int may_be_rank_0(void *arg, const struct sibling_set *set, struct error *err)
{
    const struct search *search = arg;
    const struct sibling file = {set->unnumbered};
    if (!is_file(search, file.path))
        return 0;
    int other = is_merged_copy(search->finder, set, err);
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

static bool needs_proof(const struct search *search, const struct sibling_set *set)
{
    return search->in_any_folders && !search->format->only_of_ranks &&
           !has_rank_label(path_base(set->items[0].path));
}

static bool has_each_rank_once(const struct search *search, const struct sibling_set *set)
{
    return set->kind <= (search->format->only_of_ranks ? SIBLINGS_NUMBERED : SIBLINGS_LABELLED) &&
           set->ranks == set->count && set->items[set->count - 1].rank == set->count - 1;
}

/* False for a set of folders, and for one that is the business of the folder that it lies in. */
static bool belongs_here(const struct search *search, const struct sibling_set *set)
{
    if (search->in_any_folders && !needs_proof(search, set) && !has_each_rank_once(search, set))
        return false;
    size_t files = 0;
    bool in_one_folder = strchr(set->items[0].path, '/');
    for (size_t i = 0; i < set->count; i++) {
        files += is_file(search, set->items[i].path);
        in_one_folder = in_one_folder && in_same_folder(set->items[0].path, set->items[i].path);
    }
    return !in_one_folder && 2 * files >= set->count;
}

/* 1 if the files are the workers of one job; else 0 or an error. */
static int is_one_job(struct search *search, const struct sibling_set *set, struct error *err)
{
    if (!siblings_are_workers(set) || !needs_proof(search, set))
        return siblings_are_workers(set);
    const char *first = set->items[0].path;
    const int together = overlap(search, first, set->items[set->count - 1].path, err);
    if (together != OVERLAP_YES)
        return MIN(together, 0);
    const int shared =
        search->format->is_shared ? search->format->is_shared(search->finder, first, err) : 0;
    search->proven |= !shared;
    return shared < 0 ? shared : !shared;
}

static int pass_over(const struct search *search, struct sibling_set set, struct error *err)
{
    if (!search->format->pass_over || search->trusting)
        return 0;
    set.kind = siblings_are_workers(&set) ? SIBLINGS_JOBS : set.kind;
    return search->format->pass_over(search->finder, &set, err);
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
    struct search *search = arg;
    struct finder *finder = search->finder;
    if (!belongs_here(search, set))
        return 0;
    const int one_job = is_one_job(search, set, err);
    if (one_job <= 0)
        return one_job < 0 ? one_job : pass_over(search, *set, err);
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
    const int copy = is_merged_copy(search->finder, set, err);
    if (copy)
        return copy < 0 ? copy : unread_copy(finder, run, set->unnumbered, err);
    const struct sibling_set lone = {
        .name = set->unnumbered, .items = &(struct sibling){set->unnumbered}, .count = 1};
    return unread_add(finder, &lone, err,
                      "named like %s, but neither its rank 0 nor a copy of it; read it by itself",
                      set->name);
}

/* 1 if a file in the folder 0 seems to be a rank's, by its namesake in 1; else 0 or an error. */
static int has_ranks_file(struct search *search, struct error *err)
{
    const struct listing *listing = finder_list(search->finder, "0", err);
    int found = listing ? 0 : error_code(err);
    for (size_t i = 0, tried = 0; !found && i < listing->count && tried < MOST_SAMPLES; i++) {
        const char *name = listing->items[i].name;
        char first[PATH_MAX], second[PATH_MAX];
        if (!search->format->wants(input_name(name)) || !path_join(first, "0", name) ||
            !path_join(second, "1", name))
            continue;
        tried++;
        found = search->format->overlap ? overlap(search, first, second, err)
                                        : vote(search, &(struct sibling){first}, 1, err);
        found = found > 0 && search->format->overlap ? found == OVERLAP_YES : found;
    }
    return found;
}

static bool is_numbered_folder(const struct listed *item, uint64_t *number)
{
    return item->type == DT_DIR && str_to_u64(str_of(item->name), number);
}

/* Folders that are called 0 to N. A data set has such too, so many are listed only with reason. */
static int gather_of_numbers(struct search *search, struct error *err)
{
    const struct listing *listing = &search->finder->listing;
    const size_t first = listing_seek(listing, "0"), end = listing_seek(listing, ":");
    uint64_t count = 0, highest = 0, number;
    for (size_t i = first; i < end; i++) {
        if (is_numbered_folder(&listing->items[i], &number)) {
            count++;
            highest = MAX(highest, number);
        }
    }
    if (count != highest + 1 || !is_small(search->finder, listing->items[first].name))
        return 0;
    const int worth = count <= MOST_HOST_FOLDERS ? 1 : has_ranks_file(search, err);
    int result = MIN(worth, 0);
    for (size_t i = first; worth && i < end && result == 0; i++)
        if (is_numbered_folder(&listing->items[i], &number))
            result = gather(search, listing->items[i].name, err);
    return result;
}

/* Leaves only `proven` in the settings. */
static int search_once(struct search *settings, struct error *err)
{
    struct search search = *settings;
    search.siblings.arg = &search;
    int result = search.in_any_folders ? gather_of_hosts(&search, err)
                                       : gather_here_and_of_workers(&search, err);
    if (result == 0 && search.in_any_folders &&
        (search.format->overlap || search.format->only_of_ranks))
        result = gather_of_numbers(&search, err);
    if (result == 0)
        result = siblings_sort(&search.siblings, err);
    siblings_release(&search.siblings);
    strtab_release(&search.irregular);
    settings->proven = search.proven;
    return result;
}

static int run_search(struct search *settings, struct error *err)
{
    if (search_once(settings, err) < 0)
        return error_code(err);
    settings->in_any_folders = true;
    const int result = search_once(settings, err);
    settings->trusting = settings->proven && !settings->visit;
    return result == 0 && settings->trusting ? search_once(settings, err) : result;
}

int worker_files_find(struct finder *finder, const struct worker_files *format, struct error *err)
{
    struct search search = {finder, format, {take_set, overlap, may_be_rank_0}};
    return run_search(&search, err);
}

static int visit_set(void *arg, const struct sibling_set *set, struct error *err)
{
    struct search *search = arg;
    const int wanted = belongs_here(search, set) ? is_one_job(search, set, err) : 0;
    int result = MIN(wanted, 0);
    for (size_t i = 0; wanted && i < set->count && result == 0; i++)
        result = search->visit(search->arg, set->items[i].path, err);
    return result;
}

int worker_files_visit(struct finder *finder, const struct worker_files *format,
                       path_visitor *visit, void *arg, struct error *err)
{
    struct search search = {finder, format, {visit_set, overlap}, .visit = visit, .arg = arg};
    return run_search(&search, err);
}
