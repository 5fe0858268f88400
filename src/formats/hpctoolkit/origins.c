#include "formats/hpctoolkit/origins.h"

#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>

/* What the first bytes of a file say. A memo value, so that looking again costs only a stat. */
struct glance {
    bool is_elf;
    struct strtab next_files;
    struct buf module; /* of an hpcstruct file */
    struct problems problems;
};

struct glancing {
    struct env *env;
    const struct input *file;
    bool at_structure;
};

static int build_glance(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct glance *glance = value;
    const struct glancing *at = arg;
    int result = at->at_structure
                     ? structure_module(at->env, at->file, &glance->module, &glance->problems, err)
                     : binary_next_file(at->env, at->file, &glance->next_files, err);
    glance->is_elf = result > 0;
    if (result < 0 && input_is_unreadable(err))
        result = 0;
    *cost = strtab_cost(&glance->next_files) + glance->module.capacity;
    return result < 0 ? result : problems_check(&glance->problems, err);
}

static void release_glance(void *value)
{
    struct glance *glance = value;
    strtab_release(&glance->next_files);
    buf_release(&glance->module);
    problems_release(&glance->problems);
}

static const struct glance *glance_at(struct env *env, const struct input *file, bool at_structure,
                                      struct error *err)
{
    static const struct memo_type type = {sizeof(struct glance), build_glance, release_glance};
    return memo_get(env->models, &type, input_hash(hash_u64(at_structure, file->inode), file),
                    &(struct glancing){env, file, at_structure}, NULL, err);
}

static int is_elf(struct env *env, const struct input *file, struct error *err)
{
    const struct glance *glance = glance_at(env, file, false, err);
    const int result = glance ? glance->is_elf : error_code(err);
    memo_put(glance);
    return result;
}

/* Appends the file at `path` to the files, whether it is there or not. */
static const struct input *add_file(struct hpc_origins *origins, struct env *env, const char *path,
                                    struct error *err)
{
    struct input file = {.path = arena_copy(&origins->arena, str_of(path))};
    if (!file.path || !ARRAY_RESERVE(&origins->files, 1)) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    if (input_resolve(&env->files, &file, err) < 0)
        return NULL;
    origins->files.items[origins->files.count] = file;
    return &origins->files.items[origins->files.count++];
}

static void drop_last_file(struct hpc_origins *origins)
{
    input_release(&origins->files.items[--origins->files.count]);
}

/* The hpcstruct files, by the module that each describes. The first for a module wins. */
struct structures {
    struct strtab paths, names;     /* after map=; and only the last part */
    ARRAY(size_t) by_path, by_name; /* to the origins' files */
};

static uint32_t mapped_id(const struct options *options, struct str path, struct strtab *paths)
{
    struct buf mapped = {0};
    path_map(options, path, &mapped);
    const uint32_t id = mapped.failed ? STRTAB_NONE : strtab_add(paths, buf_str(&mapped));
    buf_release(&mapped);
    return id;
}

static bool index_structure(struct structures *all, const struct options *options,
                            struct str module, size_t file)
{
    const uint32_t path = mapped_id(options, module, &all->paths);
    return path != STRTAB_NONE && (path < all->by_path.count || ARRAY_PUSH(&all->by_path, file));
}

static int add_structure(struct hpc_origins *origins, struct structures *all, struct env *env,
                         const char *path, struct error *err)
{
    const struct input *file = add_file(origins, env, path, err);
    const struct glance *glance = file ? glance_at(env, file, true, err) : NULL;
    if (!glance)
        return error_code(err);
    problems_join(&origins->problems, &glance->problems);
    const bool ok =
        !glance->module.size ||
        index_structure(all, env->options, buf_str(&glance->module), origins->files.count - 1);
    memo_put(glance);
    return ok ? 0 : FAIL_MEMORY(err);
}

/*
 * A structure that matches no module's path may still match one's name: hpcstruct often runs on a
 * copy of the binary. `taken` says for each path whether a module has it.
 */
static bool index_leftovers(struct structures *all, const bool *taken)
{
    for (uint32_t i = 0; i < all->by_path.count; i++) {
        if (taken[i])
            continue;
        const uint32_t name =
            strtab_add(&all->names, str_of(path_base(strtab_get(&all->paths, i).data)));
        if (name == STRTAB_NONE ||
            (name == all->by_name.count && !ARRAY_PUSH(&all->by_name, all->by_path.items[i])))
            return false;
    }
    return true;
}

static bool match_structures(struct hpc_origins *origins, struct structures *all,
                             const struct options *options)
{
    const struct hpc_survey *survey = origins->survey;
    bool *taken = array_new(all->by_path.count, sizeof *taken);
    bool ok = taken != NULL;
    for (size_t i = 0; ok && i < survey->modules.count; i++) {
        const uint32_t path =
            mapped_id(options, str_of(survey->modules.items[i].path), &all->paths);
        ok = path != STRTAB_NONE;
        if (path >= all->by_path.count)
            continue;
        taken[path] = true;
        if (origins->modules[i].kind == ORIGIN_MISSING)
            origins->modules[i] = (struct origin){ORIGIN_STRUCTURE, all->by_path.items[path], 1};
    }
    ok = ok && index_leftovers(all, taken);
    for (size_t i = 0; ok && i < survey->modules.count; i++) {
        const uint32_t name =
            strtab_find(&all->names, str_of(path_base(survey->modules.items[i].path)));
        if (name < all->by_name.count && origins->modules[i].kind == ORIGIN_MISSING)
            origins->modules[i] = (struct origin){ORIGIN_STRUCTURE, all->by_name.items[name], 1};
    }
    free(taken);
    return ok;
}

/* The files that struct= names come first. */
static void report_unused(struct hpc_origins *origins, size_t named)
{
    for (size_t file = 0; file < named; file++) {
        bool used = origins->files.items[file].error;
        for (size_t i = 0; i < origins->survey->modules.count && !used; i++)
            used =
                origins->modules[i].kind == ORIGIN_STRUCTURE && origins->modules[i].first == file;
        if (!used)
            problems_add(&origins->problems, SEVERITY_NOTE, origins->files.items[file].path,
                         NOWHERE, "is not used: it describes no module that has samples");
    }
}

static int find_structures(struct hpc_origins *origins, const struct scope *scope,
                           struct error *err)
{
    struct env *env = scope->env;
    const struct option_list *named = &env->options->structs;
    struct structures all = {0};
    int result = 0;
    for (size_t i = 0; i < named->count && result == 0; i++)
        result = add_structure(origins, &all, env, named->items[i], err);
    for (size_t i = 0; i < scope->run->input_count && result == 0; i++)
        if (scope->run->inputs[i].role == ROLE_STRUCTURE)
            result = add_structure(origins, &all, env, scope->run->inputs[i].file.path, err);
    if (result == 0 && !match_structures(origins, &all, env->options))
        result = FAIL_MEMORY(err);
    if (result == 0)
        report_unused(origins, named->count);
    strtab_release(&all.paths);
    strtab_release(&all.names);
    free(all.by_path.items);
    free(all.by_name.items);
    return result;
}

bool is_kernel_module(const char *path)
{
    return str_starts(str_of(path), "<vmlinux") || strstr(path, "kernel_symbols/vmlinux");
}

bool is_saved_module(const char *path)
{
    return strstr(path, "vdso/") || strstr(path, "gpubins/") || strstr(path, "cubins/");
}

static int find_kernel(struct hpc_origins *origins, const struct scope *scope, size_t module,
                       struct error *err)
{
    const char *name = path_base(origins->survey->modules.items[module].path);
    name += name[0] == '<';
    char inside[PATH_MAX], path[PATH_MAX];
    snprintf(inside, sizeof inside, "kernel_symbols/%.*s", (int)strcspn(name, ">"), name);
    if (!path_join(path, scope->run->directory, inside))
        return 0;
    const struct input *file = add_file(origins, scope->env, path, err);
    if (!file)
        return error_code(err);
    if (!file->error)
        origins->modules[module] = (struct origin){ORIGIN_KERNEL, origins->files.count - 1, 1};
    return 0;
}

/* Adds the file that has more of the last one's debugging information. 1 if there is one. */
static int add_next_file(struct hpc_origins *origins, struct env *env, struct error *err)
{
    const struct glance *glance =
        glance_at(env, &origins->files.items[origins->files.count - 1], false, err);
    if (!glance)
        return error_code(err);
    int result = 0;
    for (uint32_t i = 0; i < strtab_count(&glance->next_files) && result == 0; i++) {
        const struct input *file =
            add_file(origins, env, strtab_get(&glance->next_files, i).data, err);
        result = !file ? error_code(err) : file->error ? 0 : is_elf(env, file, err);
        if (result == 0)
            drop_last_file(origins);
    }
    memo_put(glance);
    return result;
}

static int adopt_binary(struct hpc_origins *origins, struct env *env, size_t module,
                        struct wanted *wanted, struct error *err)
{
    struct origin *origin = &origins->modules[module];
    *origin = (struct origin){ORIGIN_BINARY, origins->files.count, 1, wanted->by_name};
    origin->newer =
        wanted->found.mtime > origins->survey->ended && !is_saved_module(wanted->recorded);
    if (origin->newer)
        problems_add(&origins->problems, SEVERITY_NOTE, wanted->found.path, NOWHERE,
                     "is newer than the run: if it was built again, its names and lines are wrong");
    if (!ARRAY_PUSH(&origins->files, wanted->found))
        return FAIL_MEMORY(err);
    wanted->found = (struct input){0};
    int result = 0;
    while (origin->count < MOST_BINARY_FILES && (result = add_next_file(origins, env, err)) > 0)
        origin->count++;
    return MIN(result, 0);
}

static bool wants_binary(const struct hpc_origins *origins, size_t module)
{
    return origins->modules[module].kind == ORIGIN_MISSING &&
           !is_kernel_module(origins->survey->modules.items[module].path);
}

static int find_binaries(struct hpc_origins *origins, const struct scope *scope, struct error *err)
{
    const struct hpc_survey *survey = origins->survey;
    struct wanted *wanted = array_new(survey->modules.count, sizeof *wanted);
    if (!wanted)
        return FAIL_MEMORY(err);
    struct search search = {scope, wanted, 0, true, is_elf, &origins->arena, &origins->problems};
    for (size_t i = 0; i < survey->modules.count; i++)
        if (wants_binary(origins, i))
            wanted[search.count++].recorded = survey->modules.items[i].path;
    int result = search_files(&search, err);
    for (size_t i = 0, next = 0; i < survey->modules.count && result == 0; i++)
        if (wants_binary(origins, i) && wanted[next++].found.path)
            result = adopt_binary(origins, scope->env, i, &wanted[next - 1], err);
    for (size_t i = 0; i < search.count; i++)
        input_release(&wanted[i].found);
    free(wanted);
    return result;
}

static int find_all(struct hpc_origins *origins, const struct scope *scope, struct error *err)
{
    const struct hpc_survey *survey = origins->survey;
    for (size_t i = 0; i < survey->modules.count; i++)
        origins->modules[i].kind =
            survey->modules.items[i].places.count ? ORIGIN_MISSING : ORIGIN_UNUSED;
    if (survey->modules.count && find_structures(origins, scope, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < survey->modules.count; i++)
        if (origins->modules[i].kind == ORIGIN_MISSING && !wants_binary(origins, i) &&
            find_kernel(origins, scope, i, err) < 0)
            return error_code(err);
    return find_binaries(origins, scope, err);
}

static int build_origins(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_origins *origins = value;
    const struct scope *scope = arg;
    origins->survey = hpc_survey_get(scope, err);
    if (!origins->survey)
        return error_code(err);
    const size_t count = origins->survey->modules.count;
    origins->modules = array_new(count, sizeof *origins->modules);
    if (!origins->modules)
        return FAIL_MEMORY(err);
    if (find_all(origins, scope, err) < 0)
        return error_code(err);
    sighting_start(&origins->sighting);
    for (size_t i = 0; i < origins->files.count; i++)
        sighting_add(&origins->sighting, &origins->files.items[i]);
    origins->identity =
        input_hash(hash_u64(scope->run->version, RANKFS_HAVE_LIBDW), &origins->sighting.all);
    *cost = origins->arena.cost + count * sizeof *origins->modules +
            origins->files.capacity * sizeof *origins->files.items;
    sighting_seal(&origins->sighting);
    return problems_check(&origins->problems, err);
}

static void release_origins(void *value)
{
    struct hpc_origins *origins = value;
    while (origins->files.count)
        drop_last_file(origins);
    free(origins->files.items);
    free(origins->modules);
    problems_release(&origins->problems);
    arena_release(&origins->arena);
    memo_put(origins->survey);
}

const struct hpc_origins *hpc_origins_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_origins), build_origins,
                                          release_origins};
    return sighting_get(scope->env, &type, scope->run->version, scope, scope->run, err);
}
