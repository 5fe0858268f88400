/* The public functions that open and close a tree. */
#include "api/error.h"
#include "base/clock.h"
#include "index/cache.h"
#include "tree/id_log.h"
#include "tree/sweeper.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *rankfs_version(void)
{
    return RANKFS_VERSION;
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
    if (!options->frozen)
        fs->sweeper = sweeper_start(fs);
    if (!options->frozen && !fs->sweeper)
        return FAIL(err, EAGAIN, "cannot start a thread");
    if (options->mountpoint[0])
        fs->id_log = id_log_open(&fs->env);
    return options->mountpoint[0] && !fs->id_log ? FAIL_MEMORY(err) : 0;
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
    pthread_mutex_init(&fs->readers.lock, NULL);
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
    sweeper_stop(fs->sweeper);
    env_stop(&fs->env);
    for (size_t i = 0; i < MOST_FOLLOWED; i++)
        memo_put(fs->followed[i]);
    for (size_t i = 0; i < MOST_SHOWN_SELECTORS; i++)
        free(fs->shown_selectors[i].path);
    /* Nodes pin runs, and contents pin nodes. */
    while (memo_drain(fs->env.models) || memo_drain(fs->nodes))
        continue;
    memo_free(fs->nodes);
    id_log_close(fs->id_log);
    cache_close(fs->env.cache);
    env_release(&fs->env);
    pthread_mutex_destroy(&fs->lock);
    pthread_mutex_destroy(&fs->readers.lock);
    rankfs_options_free(fs->options);
    free(fs);
}
