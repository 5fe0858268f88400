#include "formats/hpctoolkit/naming/symbol_files.h"

#include "base/hash.h"
#include "formats/hpctoolkit/naming/hpcstruct.h"
#include "formats/hpctoolkit/naming/logical.h"
#include "symbols/binary.h"
#include "symbols/debug_files.h"
#include "symbols/search.h"

#include <stdio.h>
#include <stdlib.h>

/* Appends the file at `path` to the files, whether it is there or not. */
static const struct input *add_file(struct hpc_symbol_files *symbol_files, struct env *env,
                                    const char *path, struct error *err)
{
    struct input file = {.path = arena_copy(&symbol_files->arena, str_of(path))};
    if (!file.path || !ARRAY_RESERVE(&symbol_files->files, 1)) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    if (input_resolve(&env->files, &file, err) < 0)
        return NULL;
    symbol_files->files.items[symbol_files->files.count] = file;
    return &symbol_files->files.items[symbol_files->files.count++];
}

/* The hpcstruct files, by the module that each describes. The first for a module wins. */
struct structures {
    struct strtab paths, names;     /* after map=; and only the last part */
    ARRAY(size_t) by_path, by_name; /* to the symbol files */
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

static int add_structure(struct hpc_symbol_files *symbol_files, struct structures *all,
                         struct env *env, const char *path, struct error *err)
{
    const struct input *file = add_file(symbol_files, env, path, err);
    const struct hpcstruct_head *head = file ? hpcstruct_head_get(env, file, err) : NULL;
    if (!head)
        return error_code(err);
    problems_join(&symbol_files->problems, &head->problems);
    const bool ok = !head->module.size || index_structure(all, env->options, buf_str(&head->module),
                                                          symbol_files->files.count - 1);
    memo_put(head);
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

static bool match_structures(struct hpc_symbol_files *symbol_files, struct structures *all,
                             const struct options *options)
{
    const struct hpc_scan *scan = symbol_files->scan;
    bool *taken = array_new(all->by_path.count, sizeof *taken);
    bool ok = taken != NULL;
    for (size_t i = 0; ok && i < scan->modules.count; i++) {
        const uint32_t path = mapped_id(options, str_of(scan->modules.items[i].path), &all->paths);
        ok = path != STRTAB_NONE;
        if (path >= all->by_path.count)
            continue;
        taken[path] = true;
        if (symbol_files->modules[i].kind == MODULE_MISSING)
            symbol_files->modules[i] =
                (struct module_files){MODULE_STRUCTURE, all->by_path.items[path], 1};
    }
    ok = ok && index_leftovers(all, taken);
    for (size_t i = 0; ok && i < scan->modules.count; i++) {
        const uint32_t name =
            strtab_find(&all->names, str_of(path_base(scan->modules.items[i].path)));
        if (name < all->by_name.count && symbol_files->modules[i].kind == MODULE_MISSING)
            symbol_files->modules[i] =
                (struct module_files){MODULE_STRUCTURE, all->by_name.items[name], 1};
    }
    free(taken);
    return ok;
}

/* The files that struct= names come first. */
static void report_unused(struct hpc_symbol_files *symbol_files, size_t named)
{
    for (size_t file = 0; file < named; file++) {
        bool used = symbol_files->files.items[file].error;
        for (size_t i = 0; i < symbol_files->scan->modules.count && !used; i++)
            used = symbol_files->modules[i].kind == MODULE_STRUCTURE &&
                   symbol_files->modules[i].first == file;
        if (!used)
            problems_add(&symbol_files->problems, SEVERITY_NOTE,
                         symbol_files->files.items[file].path, NOWHERE,
                         "is not used: it describes no module that has samples");
    }
}

static int find_structures(struct hpc_symbol_files *symbol_files, const struct scope *scope,
                           struct error *err)
{
    struct env *env = scope->env;
    const struct option_list *named = &env->options->structs;
    struct structures all = {0};
    int result = 0;
    for (size_t i = 0; i < named->count && result == 0; i++)
        result = add_structure(symbol_files, &all, env, named->items[i], err);
    for (size_t i = 0; i < scope->run->input_count && result == 0; i++)
        if (scope->run->inputs[i].role == ROLE_STRUCTURE)
            result = add_structure(symbol_files, &all, env, scope->run->inputs[i].file.path, err);
    if (result == 0 && !match_structures(symbol_files, &all, env->options))
        result = FAIL_MEMORY(err);
    if (result == 0)
        report_unused(symbol_files, named->count);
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

/* For a module whose names hpcrun saves in a folder of the measurements. */
static int find_saved_names(struct hpc_symbol_files *symbol_files, const struct scope *scope,
                            size_t module, struct error *err)
{
    const char *recorded = symbol_files->scan->modules.items[module].path;
    const bool is_kernel = is_kernel_module(recorded);
    const char *name = path_base(recorded);
    name += name[0] == '<';
    char inside[PATH_MAX], path[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/%.*s", is_kernel ? "kernel_symbols" : "logical",
             (int)strcspn(name, ">"), name);
    if (!path_join(path, scope->run->directory, inside))
        return 0;
    const struct input *file = add_file(symbol_files, scope->env, path, err);
    if (!file)
        return error_code(err);
    if (!file->error)
        symbol_files->modules[module] = (struct module_files){
            is_kernel ? MODULE_KERNEL : MODULE_LOGICAL, symbol_files->files.count - 1, 1};
    return 0;
}

/* Adds the file that has more of the last one's debugging information. 1 if there is one. */
static int add_next_file(struct hpc_symbol_files *symbol_files, struct env *env, struct error *err)
{
    if (!ARRAY_RESERVE(&symbol_files->files, 1))
        return FAIL_MEMORY(err);
    struct input *next = &symbol_files->files.items[symbol_files->files.count];
    const int result = find_debug_file(env, next - 1, &symbol_files->arena, next, err);
    symbol_files->files.count += result > 0;
    return result;
}

static int adopt_binary(struct hpc_symbol_files *symbol_files, struct env *env, size_t module,
                        struct wanted *wanted, struct error *err)
{
    struct module_files *found = &symbol_files->modules[module];
    *found = (struct module_files){MODULE_BINARY, symbol_files->files.count, 1, wanted->by_name};
    found->newer =
        wanted->found.mtime > symbol_files->scan->ended && !is_saved_module(wanted->recorded);
    if (found->newer)
        problems_add(&symbol_files->problems, SEVERITY_NOTE, wanted->found.path, NOWHERE,
                     "is newer than the run: if it was built again, its names and lines are wrong");
    if (!ARRAY_PUSH(&symbol_files->files, wanted->found))
        return FAIL_MEMORY(err);
    wanted->found = (struct input){0};
    int result = 0;
    while (found->count < MOST_BINARY_FILES && (result = add_next_file(symbol_files, env, err)) > 0)
        found->count++;
    return MIN(result, 0);
}

static bool wants_binary(const struct hpc_symbol_files *symbol_files, size_t module)
{
    const char *path = symbol_files->scan->modules.items[module].path;
    return symbol_files->modules[module].kind == MODULE_MISSING && !is_kernel_module(path) &&
           !is_logical_module(path);
}

static int find_binaries(struct hpc_symbol_files *symbol_files, const struct scope *scope,
                         struct error *err)
{
    const struct hpc_scan *scan = symbol_files->scan;
    struct wanted *wanted = array_new(scan->modules.count, sizeof *wanted);
    if (!wanted)
        return FAIL_MEMORY(err);
    struct search search = {
        scope, wanted, 0, true, is_binary, &symbol_files->arena, &symbol_files->problems};
    for (size_t i = 0; i < scan->modules.count; i++)
        if (wants_binary(symbol_files, i))
            wanted[search.count++].recorded = scan->modules.items[i].path;
    int result = search_files(&search, err);
    for (size_t i = 0, next = 0; i < scan->modules.count && result == 0; i++)
        if (wants_binary(symbol_files, i) && wanted[next++].found.path)
            result = adopt_binary(symbol_files, scope->env, i, &wanted[next - 1], err);
    for (size_t i = 0; i < search.count; i++)
        input_release(&wanted[i].found);
    free(wanted);
    return result;
}

static int find_all(struct hpc_symbol_files *symbol_files, const struct scope *scope,
                    struct error *err)
{
    const struct hpc_scan *scan = symbol_files->scan;
    for (size_t i = 0; i < scan->modules.count; i++)
        symbol_files->modules[i].kind =
            scan->modules.items[i].places.count ? MODULE_MISSING : MODULE_UNUSED;
    if (scan->modules.count && find_structures(symbol_files, scope, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < scan->modules.count; i++)
        if (symbol_files->modules[i].kind == MODULE_MISSING && !wants_binary(symbol_files, i) &&
            find_saved_names(symbol_files, scope, i, err) < 0)
            return error_code(err);
    return find_binaries(symbol_files, scope, err);
}

static int build_symbol_files(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_symbol_files *symbol_files = value;
    const struct scope *scope = arg;
    symbol_files->scan = hpc_scan_get(scope, err);
    if (!symbol_files->scan)
        return error_code(err);
    const size_t count = symbol_files->scan->modules.count;
    symbol_files->modules = array_new(count, sizeof *symbol_files->modules);
    if (!symbol_files->modules)
        return FAIL_MEMORY(err);
    if (find_all(symbol_files, scope, err) < 0)
        return error_code(err);
    fingerprint_start(&symbol_files->fingerprint);
    for (size_t i = 0; i < symbol_files->files.count; i++)
        fingerprint_add(&symbol_files->fingerprint, &symbol_files->files.items[i]);
    symbol_files->identity = input_hash(hash_u64(scope->run->version, RANKFS_HAVE_LIBDW),
                                        &symbol_files->fingerprint.all);
    *cost = symbol_files->arena.cost + count * sizeof *symbol_files->modules +
            symbol_files->files.capacity * sizeof *symbol_files->files.items;
    fingerprint_seal(&symbol_files->fingerprint);
    return problems_check(&symbol_files->problems, err);
}

static void release_symbol_files(void *value)
{
    struct hpc_symbol_files *symbol_files = value;
    for (size_t i = 0; i < symbol_files->files.count; i++)
        input_release(&symbol_files->files.items[i]);
    free(symbol_files->files.items);
    free(symbol_files->modules);
    problems_release(&symbol_files->problems);
    arena_release(&symbol_files->arena);
    memo_put(symbol_files->scan);
}

const struct hpc_symbol_files *hpc_symbol_files_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_symbol_files), build_symbol_files,
                                          release_symbol_files};
    return fingerprint_get(scope->env, &type, scope->run->version, scope, scope->run, err);
}

uint64_t hpc_naming_hash(const struct hpc_symbol_files *symbol_files, const struct options *options)
{
    const struct hpc_scan *scan = symbol_files->scan;
    const uint64_t facts[] = {options_hash(options), RANKFS_HAVE_LIBDW, scan->several_programs,
                              scan->old_versions};
    const uint64_t hash =
        input_hash(hash_bytes(0, facts, sizeof facts), &symbol_files->fingerprint.all);
    return scan->inputs->database ? input_hash(hash, scan->inputs->database) : hash;
}
