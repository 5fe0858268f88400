#include "symbols/debug_files.h"

#include "symbols/binary.h"

struct elf_head {
    bool is_elf;
    struct strtab debug_paths;
};

struct request {
    struct env *env;
    const struct input *file;
};

static int build_head(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct elf_head *head = value;
    const struct request *request = arg;
    const int result = binary_debug_paths(request->env, request->file, &head->debug_paths, err);
    head->is_elf = result > 0;
    *cost = strtab_cost(&head->debug_paths);
    return result >= 0 || input_is_unreadable(err) ? 0 : result;
}

static void release_head(void *value)
{
    struct elf_head *head = value;
    strtab_release(&head->debug_paths);
}

static const struct elf_head *get_head(struct env *env, const struct input *file, struct error *err)
{
    static const struct memo_type type = {sizeof(struct elf_head), build_head, release_head};
    return memo_get(env->models, &type, input_hash(file->inode, file), &(struct request){env, file},
                    NULL, err);
}

int is_binary(struct env *env, const struct input *file, struct error *err)
{
    const struct elf_head *head = get_head(env, file, err);
    const int result = head ? head->is_elf : error_code(err);
    memo_put(head);
    return result;
}

static int try_path(struct env *env, struct str path, struct arena *arena, struct input *found,
                    struct error *err)
{
    *found = (struct input){.path = arena_copy(arena, path)};
    int result = found->path ? input_resolve(&env->files, found, err) : FAIL_MEMORY(err);
    if (result == 0 && !found->error)
        result = is_binary(env, found, err);
    if (result <= 0)
        input_release(found);
    return result;
}

int find_debug_file(struct env *env, const struct input *binary, struct arena *arena,
                    struct input *found, struct error *err)
{
    const struct elf_head *head = get_head(env, binary, err);
    if (!head)
        return error_code(err);
    int result = 0;
    for (uint32_t i = 0; i < strtab_count(&head->debug_paths) && result == 0; i++)
        result = try_path(env, strtab_get(&head->debug_paths, i), arena, found, err);
    memo_put(head);
    return result;
}
