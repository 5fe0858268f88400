/* The public functions for options, for opening a tree, and for the cache. */
#include "tree/tree.h"

#include "base/clock.h"
#include "index/cache.h"
#include "tree/handles.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *rankfs_version(void)
{
    return RANKFS_VERSION;
}

struct rankfs_options *rankfs_options_new(void)
{
    struct rankfs_options *options = calloc(1, sizeof *options);
    if (options)
        options_init(&options->chosen);
    return options;
}

void rankfs_options_free(struct rankfs_options *options)
{
    if (options)
        options_release(&options->chosen);
    free(options);
}

int rankfs_options_set(struct rankfs_options *options, const char *option, struct rankfs_error *err)
{
    struct error why;
    return options_set(&options->chosen, option, &why) < 0 ? publish_error(&why, err) : 0;
}

const char *rankfs_option_name(size_t index)
{
    return options_name(index);
}

void rankfs_options_log(struct rankfs_options *options, void (*log)(void *arg, const char *line),
                        void *arg)
{
    options->log = log;
    options->log_arg = arg;
}

void rankfs_options_freeze(struct rankfs_options *options)
{
    options->frozen = true;
}

int rankfs_options_mount(struct rankfs_options *options, const char *mountpoint, bool shared,
                         struct rankfs_error *err)
{
    struct error why;
    options->shared = shared;
    if (realpath(mountpoint, options->mountpoint))
        return 0;
    options->mountpoint[0] = '\0';
    return publish_error(error_set_errno(&why, errno, "%s", mountpoint), err);
}

/* What source=, struct= and map= name may be read even by a shared mount. */
static int allow_named_paths(struct root *root, const struct options *options, struct error *err)
{
    const struct option_list *const lists[] = {&options->sources, &options->structs,
                                               &options->maps};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            const char *text = lists[i]->items[j];
            char path[PATH_MAX];
            size_t size = 0;
            bool in_old = lists[i] == &options->maps;
            for (; *text && size + 1 < sizeof path; text++) {
                const bool escaped = text[0] == '\\' && text[1] == '=';
                text += escaped;
                if (!in_old)
                    path[size++] = *text;
                in_old = in_old && (escaped || *text != '=');
            }
            path[str_ends((struct str){path, size}, "/*") ? size - 1 : size] = '\0';
            if (root_allow(root, path, err) < 0)
                return error_code(err);
        }
    }
    return 0;
}

/* Not an error, since a mount notices when such a path appears. */
static void warn_of_absent_paths(struct env *env, const char *option,
                                 const struct option_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        const struct str given = str_of(paths->items[i]);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)given.size - str_ends(given, "/*"), given.data);
        if (access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR))
            env_log(env, "warning: %s=%s names nothing that exists", option, paths->items[i]);
    }
}

static int start(struct rankfs *fs, const char *results, struct error *err)
{
    const struct rankfs_options *options = fs->options;
    if (env_init(&fs->env, results, &options->chosen, err) < 0)
        return error_code(err);
    fs->env.log = options->log;
    fs->env.log_arg = options->log_arg;
    fs->started = clock_ns(CLOCK_REALTIME);
    warn_of_absent_paths(&fs->env, "source", &options->chosen.sources);
    warn_of_absent_paths(&fs->env, "struct", &options->chosen.structs);

    struct root *root = &fs->env.files.root;
    memcpy(root->mountpoint, options->mountpoint, sizeof root->mountpoint);
    root->shared = options->shared;
    root->confined = options->shared && !options->chosen.outside;
    if (root->confined && allow_named_paths(root, &options->chosen, err) < 0)
        return error_code(err);

    fs->env.cache = cache_open(&options->chosen, &fs->env);
    fs->nodes = memo_new(options->chosen.memory / NODE_MEMORY_SHARE, 64);
    if (!fs->env.cache || !fs->nodes)
        return FAIL_MEMORY(err);
    if (options->mountpoint[0])
        fs->handles = handles_open(&fs->env);
    return options->mountpoint[0] && !fs->handles ? FAIL_MEMORY(err) : 0;
}

struct rankfs *rankfs_open(const char *results, struct rankfs_options *options,
                           struct rankfs_error *err)
{
    struct error why;
    options = options ? options : rankfs_options_new();
    struct rankfs *fs = options ? calloc(1, sizeof *fs) : NULL;
    if (!fs) {
        rankfs_options_free(options);
        publish_error(error_set(&why, ENOMEM, "out of memory"), err);
        return NULL;
    }
    fs->options = options;
    pthread_mutex_init(&fs->lock, NULL);
    if (start(fs, results, &why) == 0)
        return fs;
    publish_error(&why, err);
    rankfs_close(fs);
    return NULL;
}

void rankfs_cancel(struct rankfs *fs)
{
    pool_cancel(fs->env.cpus);
    pool_cancel(fs->env.waiters);
}

void rankfs_close(struct rankfs *fs)
{
    if (!fs)
        return;
    env_stop(&fs->env);
    for (size_t i = 0; i < MOST_FOLLOWED; i++)
        memo_put(fs->followed[i]);
    for (size_t i = 0; i < MOST_SHOWN_SELECTORS; i++)
        free(fs->shown_selectors[i].path);
    /* Nodes pin runs, and contents pin nodes. */
    while (memo_drain(fs->env.models) || memo_drain(fs->nodes))
        continue;
    memo_free(fs->nodes);
    handles_close(fs->handles);
    cache_close(fs->env.cache);
    env_release(&fs->env);
    pthread_mutex_destroy(&fs->lock);
    rankfs_options_free(fs->options);
    free(fs);
}

void rankfs_progress(struct rankfs *fs, uint64_t *done, uint64_t *planned)
{
    *done = fs->env.work_done;
    *planned = MAX(fs->env.work_planned, *done);
}

int rankfs_cache(const struct rankfs_options *options, bool prune, struct rankfs_cache_usage *usage,
                 struct rankfs_error *err)
{
    struct error why;
    struct cache *cache = cache_open(&options->chosen, NULL);
    if (!cache)
        return publish_error(error_set(&why, ENOMEM, "out of memory"), err);
    struct cache_usage left;
    const int result =
        cache_trim(cache, prune ? options->chosen.cache_max : UINT64_MAX, &left, &why);
    snprintf(usage->path, sizeof usage->path, "%s", left.path);
    usage->files = left.files;
    usage->bytes = left.bytes;
    usage->most_bytes = left.most_bytes;
    cache_close(cache);
    return result < 0 ? publish_error(&why, err) : 0;
}
