#include "formats/hpctoolkit/inputs.h"

#include "formats/hpctoolkit/encoding/signature.h"
#include "formats/hpctoolkit/metadb/metadb.h"
#include "run/file_names.h"

#include <stdio.h>

enum {
    /* In a folder with more files than this, only names that hint at HPCToolkit get a look. */
    MOST_UNKNOWN_FILES = 64,
    EXPERIMENT_HEAD_SIZE = 1024,
    NO_ROLE = -1
};

static int role_by_name(struct str name)
{
    static const struct {
        const char *suffix;
        enum hpc_role role;
    } suffixes[] = {{".hpcrun", ROLE_PROFILE},
                    {".hpctrace", ROLE_TRACE},
                    {".metric-db", ROLE_METRIC_DB},
                    {".hpcstruct", ROLE_STRUCTURE},
                    {".hpctrace.tmp", ROLE_TRACE_COPY}};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (str_ends(name, suffixes[i].suffix))
            return (int)suffixes[i].role;
    return NO_ROLE;
}

static bool is_candidate(const struct finder *finder, const struct listed *item)
{
    /* A hidden file is an editor's, macOS's or a copy that rsync has not finished. */
    return item->type != DT_DIR && item->name[0] != '.' && !finder_is_claimed(finder, item->name) &&
           !is_compressed_copy(&finder->listing, item->name);
}

/* hpcrun-flat ends its names with the thread, like ".0x0". */
static bool hints_at_hpctoolkit(struct str name)
{
    return str_find(name, "hpcrun") || str_find(name, "hpctrace") || str_find(name, ".0x");
}

/* A copy such as "x.hpcrun.bak" would count its worker twice. */
static bool is_copy(const struct finder *finder, const char *name)
{
    char original[NAME_MAX + 1];
    for (size_t size = strnlen(name, NAME_MAX); size-- > 1;) {
        memcpy(original, name, size);
        original[size] = '\0';
        if (role_by_name(str_of(original)) != NO_ROLE && listing_find(&finder->listing, original))
            return true;
    }
    return false;
}

static int role_by_content(const struct finder *finder, const char *name, int *role,
                           struct error *err)
{
    static const int roles[] = {[HPC_PROFILE] = ROLE_PROFILE,
                                [HPC_TRACE] = ROLE_TRACE,
                                [HPC_METRIC_DB] = ROLE_METRIC_DB,
                                [HPC_FLAT] = ROLE_PROFILE,
                                [HPC_NO_KIND] = NO_ROLE};
    const bool xml = str_is(input_name(name), "experiment.xml");
    struct buf head = {0};
    const int result = xml ? finder_peek_text(finder, name, EXPERIMENT_HEAD_SIZE, &head, err)
                           : finder_peek(finder, name, MAGIC_SIZE, &head, err);
    *role = xml && str_find(buf_str(&head), "HPCToolkitExperiment")
                ? ROLE_EXPERIMENT
                : roles[hpc_kind_of(buf_str(&head))];
    if (*role != NO_ROLE && is_copy(finder, name))
        *role = NO_ROLE;
    buf_release(&head);
    return result;
}

static int add_input(struct finder *finder, struct found **run, const char *path, int role,
                     struct error *err)
{
    if (!*run && !(*run = finder_run(finder, HPC_FOLDER, err)))
        return error_code(err);
    if (role == ROLE_TRACE)
        (*run)->traits |= TRAIT_TRACE;
    else if (role == ROLE_PROFILE || role == ROLE_METRIC_DB || role == ROLE_EXPERIMENT)
        (*run)->traits |= TRAIT_PROFILE;
    return finder_add(finder, *run, path, (unsigned)role, err);
}

static bool is_unknown(const struct finder *finder, const struct listed *item)
{
    const struct str name = input_name(item->name);
    return role_by_name(name) == NO_ROLE && !str_ends(name, ".log") && is_candidate(finder, item);
}

static int add_measurements(struct finder *finder, struct found **run, struct error *err)
{
    const struct listing *listing = &finder->listing;
    size_t unknown = 0;
    for (size_t i = 0; i < listing->count && unknown <= MOST_UNKNOWN_FILES; i++)
        unknown += is_unknown(finder, &listing->items[i]);

    for (size_t i = 0; i < listing->count; i++) {
        const struct listed *item = &listing->items[i];
        const struct str name = input_name(item->name);
        int role = role_by_name(name);
        const bool worth_a_look = unknown <= MOST_UNKNOWN_FILES || hints_at_hpctoolkit(name) ||
                                  str_is(name, "experiment.xml");
        if (worth_a_look && is_unknown(finder, item) &&
            role_by_content(finder, item->name, &role, err) < 0)
            return error_code(err);
        if (role == NO_ROLE || role == ROLE_STRUCTURE || role == ROLE_TRACE_COPY ||
            !is_candidate(finder, item))
            continue;
        if (add_input(finder, run, item->name, role, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* The files in `folder` that belong to a run, but do not make one. */
static int add_companions(struct finder *finder, struct found **run, const char *folder,
                          struct error *err)
{
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed *item = &listing->items[i];
        const int role = role_by_name(input_name(item->name));
        char path[PATH_MAX];
        if ((role == ROLE_STRUCTURE || role == ROLE_TRACE_COPY) && is_candidate(finder, item) &&
            !is_compressed_copy(listing, item->name) && path_join(path, folder, item->name) &&
            add_input(finder, run, path, role, err) < 0)
            return error_code(err);
    }
    return 0;
}

static bool has_file(const struct listing *listing, struct str stem, const char *suffix)
{
    char name[2 * NAME_MAX];
    snprintf(name, sizeof name, "%.*s%s", STR_ARG(stem), suffix);
    return find_input(listing, str_of(name)) != NULL;
}

/* Without tracing, its log is all that a process writes before it ends. */
static bool has_lone_log(const struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        struct str stem = input_name(listing->items[i].name);
        if (stem.data[0] == '.' || !str_ends(stem, ".log"))
            continue;
        stem.size -= strlen(".log");
        if (hpc_parse_stem(stem).host.size && !has_file(listing, stem, ".hpcrun") &&
            !has_file(listing, stem, ".hpctrace"))
            return true;
    }
    return false;
}

int hpc_find(struct finder *finder, struct error *err)
{
    struct found *run = NULL;
    if (add_measurements(finder, &run, err) < 0 || metadb_find(finder, run != NULL, err) < 0)
        return error_code(err);
    if (!run)
        return 0;
    if (has_lone_log(&finder->listing))
        run->traits |= TRAIT_LONE_LOG;
    const struct listed *structs = listing_find(&finder->listing, "structs");
    if (structs && structs->type == DT_DIR && add_companions(finder, &run, "structs", err) < 0)
        return error_code(err);
    return add_companions(finder, &run, "", err);
}
