#include "tree/snapshot.h"

#include "base/hash.h"
#include "index/cache.h"

#include <assert.h>
#include <stdlib.h>

enum {
    STATS_PER_STEP = 8
};

struct stat_pass {
    const struct files *files;
    struct run *run;
};

static bool in_same_folder(const char *a, const char *b)
{
    const size_t size = (size_t)(path_base(a) - a);
    return size == (size_t)(path_base(b) - b) && memcmp(a, b, size) == 0;
}

static int stat_inputs(void *arg, size_t step, struct error *err)
{
    const struct stat_pass *pass = arg;
    struct run_input *inputs = pass->run->inputs;
    const size_t end = MIN((step + 1) * STATS_PER_STEP, pass->run->input_count);
    for (size_t i = step * STATS_PER_STEP; i < end; i++) {
        struct input *file = &inputs[i].file;
        if (input_stat(pass->files, file, err) < 0)
            return error_code(err);
        /* The run is as visible as its least visible input, so one can speak for its folder. */
        if (i == 0 || !in_same_folder(inputs[i - 1].name, inputs[i].name))
            file->visibility = visibility_intersect(
                file->visibility, visibility_of_way_to(&pass->files->root, file->path));
    }
    return 0;
}

int snapshot_take(struct run *draft, struct env *env, const char *directory, const char *merged,
                  const struct found *found, struct error *err)
{
    assert(!draft->format && draft->input_count == 0);
    draft->format = found->format;
    draft->traits = found->traits;
    draft->selectors = found->selectors;
    problems_join(&draft->notes, &found->notes);
    draft->directory = arena_copy(&draft->arena, str_of(directory));
    draft->merged = arena_copy(&draft->arena, str_of(merged));
    draft->folder = arena_copy(&draft->arena, str_of(found->folder));
    draft->inputs = array_new(found->inputs.count, sizeof *draft->inputs);
    if (!draft->directory || !draft->merged || !draft->folder || !draft->inputs ||
        draft->notes.failed)
        return FAIL_MEMORY(err);

    char path[PATH_MAX];
    for (size_t i = 0; i < found->inputs.count; i++) {
        const struct found_input *input = &found->inputs.items[i];
        if (!path_join(path, directory, input->name))
            return FAIL(err, ENAMETOOLONG, "%s: the path is too long", input->name);
        const char *copy = arena_copy(&draft->arena, str_of(path));
        if (!copy)
            return FAIL_MEMORY(err);
        draft->inputs[draft->input_count++] = (struct run_input){
            {.path = copy}, copy + strlen(copy) - strlen(input->name), input->role};
    }
    if (!path_join(path, env->files.root.path, directory))
        return FAIL(err, ENAMETOOLONG, "%s: the path is too long", directory);
    draft->id = hash_text(hash_text(0, path), found->folder);

    struct stat_pass pass = {&env->files, draft};
    return pool_for(env->waiters, (draft->input_count + STATS_PER_STEP - 1) / STATS_PER_STEP,
                    stat_inputs, &pass, err);
}

static void set_version(struct run *run, struct env *env)
{
    uint64_t version = hash_text(hash_text(CACHE_FORMAT, RANKFS_VERSION), run->directory);
    version = hash_text(hash_text(version, run->merged), run->folder);
    run->visibility.kind = VISIBLE_TO_EVERYONE;
    for (size_t i = 0; i < run->input_count; i++) {
        const struct input *file = &run->inputs[i].file;
        version = input_hash(version + run->inputs[i].role, file);
        run->changed = MAX(run->changed, file->ctime);
        run->visibility = visibility_intersect(run->visibility, file->visibility);
    }
    for (size_t i = 0; i < run->notes.count; i++)
        version = hash_text(version, run->notes.items[i].file);
    for (size_t i = 0; i < run->parts.count; i++) {
        const struct run *part = run->parts.items[i];
        version = hash_u64(version, part->version);
        run->changed = MAX(run->changed, part->changed);
        run->visibility = visibility_intersect(run->visibility, part->visibility);
    }
    const uint64_t rest[] = {options_hash(env->options), env->files.root.confined,
                             cache_epoch(env->cache),    run->traits,
                             run->visibility.kind,       run->visibility.group};
    run->version = hash_bytes(version, rest, sizeof rest);
}

static int adopt(void *value, const void *arg, size_t *cost, struct error *err)
{
    (void)err;
    struct run *run = value, *draft = *(struct run *const *)arg;
    *run = *draft;
    *draft = (struct run){0};
    *cost = run->arena.cost + run->input_count * sizeof *run->inputs;
    return 0;
}

static void release_run(void *value)
{
    snapshot_release(value);
}

static const struct memo_type run_type = {sizeof(struct run), adopt, release_run};

const struct run *snapshot_intern(struct run *draft, struct env *env, struct error *err)
{
    set_version(draft, env);
    return memo_get(env->models, &run_type, draft->version, &draft, NULL, err);
}

const struct run *snapshot_find(struct env *env, uint64_t version)
{
    return memo_find(env->models, &run_type, version);
}

void snapshot_release(struct run *draft)
{
    for (size_t i = 0; i < draft->input_count; i++)
        input_release(&draft->inputs[i].file);
    for (size_t i = 0; i < draft->parts.count; i++)
        memo_put(draft->parts.items[i]);
    problems_release(&draft->notes);
    free(draft->inputs);
    free(draft->parts.items);
    arena_release(&draft->arena);
}
