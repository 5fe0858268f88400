/* torchrun's folders: RUNID_RANDOM/attempt_K/LOCAL_RANK/{stdout.log,stderr.log,error.json} */
#include "formats/logs/find/find.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_numbered_folder(const struct listed *item, const char *prefix, uint32_t *number)
{
    struct str name = str_of(item->name);
    uint64_t value;
    if (item->type != DT_DIR || !str_take(&name, prefix) || !str_to_u64(name, &value) ||
        value > HIGHEST_RANK)
        return false;
    *number = (uint32_t)value;
    return true;
}

static const char *find_file(const struct listing *listing, const char *name)
{
    const struct listed *found = find_input(listing, str_of(name));
    return found ? found->name : NULL;
}

/* `suffix` ends the names of both runs. */
static int add_local_rank(struct finder *finder, const char *folder, uint32_t local,
                          const char *suffix, struct error *err)
{
    static const char *const streams[] = {"stdout", "stderr"};
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    const char *logs[] = {find_file(listing, "stdout.log"), find_file(listing, "stderr.log")};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        char path[PATH_MAX];
        if (logs[i] && (!path_join(path, folder, logs[i]) || finder_is_claimed(finder, path)))
            logs[i] = NULL;
    }
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        if (!logs[i])
            continue;
        char text[NAME_MAX + 1];
        snprintf(text, sizeof text, "%s%.240s", streams[i], suffix);
        const struct str name = str_of(text);
        const char *sibling = logs[1 - i];
        const bool failed = listing_find(listing, "error.json") && (i == 1 || !sibling);
        /* torchrun/ranks.c and log.c rely on this order. */
        if (add_log(finder, name, folder, logs[i], role_of(ROLE_LOCAL, local), err) < 0 ||
            (sibling &&
             add_log(finder, name, folder, sibling, role_of(ROLE_SIBLING, local), err) < 0) ||
            (failed &&
             add_log(finder, name, folder, "error.json", role_of(ROLE_FAILURE, local), err) < 0))
            return error_code(err);
    }
    return 0;
}

static int add_attempt(struct finder *finder, const char *folder, const char *suffix,
                       struct error *err)
{
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    for (size_t i = 0; i < listing->count; i++) {
        char path[PATH_MAX];
        uint32_t local;
        if (is_numbered_folder(&listing->items[i], "", &local) && local < LOWEST_ID &&
            path_join(path, folder, listing->items[i].name) &&
            add_local_rank(finder, path, local, suffix, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* `job` is empty unless it is needed to tell jobs apart. */
static int add_node(struct finder *finder, const char *folder, struct str job, struct error *err)
{
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    for (size_t i = listing_seek(listing, "attempt_");
         i < listing->count && listing->items[i].name[0] == 'a'; i++) {
        const char *name = listing->items[i].name;
        char path[PATH_MAX], suffix[NAME_MAX + 1];
        uint32_t attempt;
        if (!is_numbered_folder(&listing->items[i], "attempt_", &attempt) ||
            !path_join(path, folder, name))
            continue;
        snprintf(suffix, sizeof suffix, "%s%.*s%s%s", job.size ? "." : "", (int)MIN(job.size, 200),
                 job.data, attempt ? "." : "", attempt ? name : "");
        if (add_attempt(finder, path, suffix, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* RUNID. The eight random characters behind it may hold underscores themselves. */
static struct str job_of(const char *folder)
{
    const size_t size = strlen(folder);
    const char *end =
        size > 9 && folder[size - 9] == '_' ? folder + size - 9 : strrchr(folder, '_');
    return (struct str){folder, (size_t)(end - folder)};
}

/* Within an attempt's folder, the ranks' files are those of a run further up. */
static int claim_attempt(struct finder *finder, struct error *err)
{
    static const char *const files[] = {"stdout.log", "stderr.log", "error.json"};
    for (size_t i = 0; i < finder->listing.count; i++) {
        const struct listed *item = &finder->listing.items[i];
        uint32_t local;
        if (!is_numbered_folder(item, "", &local))
            continue;
        const struct listing *listing = finder_list(finder, item->name, err);
        if (!listing)
            return error_code(err);
        for (size_t j = 0; j < COUNT_OF(files); j++) {
            const char *name = find_file(listing, files[j]);
            char path[PATH_MAX];
            if (name && path_join(path, item->name, name) && finder_claim(finder, path, err) < 0)
                return error_code(err);
        }
    }
    return 0;
}

/* The folders of a job are merged in their parent, unless that is out of sight or one is renamed.
 */
static int find_from_within(struct finder *finder, struct error *err)
{
    const bool is_root = !finder->directory[0];
    const char *name = path_base(is_root ? finder->env->files.root.path : finder->directory);
    if ((is_root || !strchr(name, '_')) && add_node(finder, "", STR(""), err) < 0)
        return error_code(err);
    if (!str_starts(str_of(name), "attempt_"))
        return 0;
    return is_root ? add_attempt(finder, "", "", err) : claim_attempt(finder, err);
}

int find_torchrun(struct finder *finder, struct error *err)
{
    if (find_from_within(finder, err) < 0)
        return error_code(err);

    ARRAY(const char *) nodes = {0};
    bool several_jobs = false;
    int result = 0;
    for (size_t i = 0; i < finder->listing.count && result == 0; i++) {
        const struct listed *item = &finder->listing.items[i];
        char path[PATH_MAX];
        if (item->type != DT_DIR || !strchr(item->name, '_') ||
            !path_join(path, item->name, "attempt_0"))
            continue;
        /* Asking for this name is cheap, however large the folder is. */
        const struct listing *first = finder_list(finder, path, err);
        if (!first)
            result = error_code(err);
        else if (first->count && !ARRAY_PUSH(&nodes, item->name))
            result = FAIL_MEMORY(err);
        else if (first->count)
            several_jobs |= !str_equal(job_of(item->name), job_of(nodes.items[0]));
    }
    for (size_t i = 0; i < nodes.count && result == 0; i++)
        result =
            add_node(finder, nodes.items[i], several_jobs ? job_of(nodes.items[i]) : STR(""), err);
    free(nodes.items);
    return result;
}
