#include "run/env.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"

enum {
    WAITERS = 16,
    COST_OF_A_READER = 8 << 20, /* at most, with its spans rendered */
    MOST_REMEMBERED_LINES = 1 << 16,
    MOST_REPORTED_PROBLEMS = 20
};

int env_init(struct env *env, const char *results, const struct options *options, struct error *err)
{
    *env = (struct env){.options = options, .worth_keeping = 30 * MILLISECOND};
    pthread_mutex_init(&env->log_lock, NULL);
    const int result = files_init(&env->files, results, err);
    if (result < 0)
        return result;
    env->cpus = pool_new(options->threads);
    env->waiters = pool_new(WAITERS);
    /* The rest of the budget is for the scratch space of work in progress. */
    env->models = memo_new(options->memory / 4, 8);
    env->descriptor_cost = options->memory / 4 / (descriptor_limit() / 4 + 1);
    env->blocks = memo_new(options->memory / 8, MIN(options->threads, 8) + 1);
    return env->cpus && env->waiters && env->models && env->blocks ? 0 : FAIL_MEMORY(err);
}

void env_stop(struct env *env)
{
    if (env->cpus && env->waiters) {
        pool_cancel(env->cpus);
        pool_cancel(env->waiters);
    }
    /* Tasks run on the cpus only, and may use both pools until they end. */
    pool_free(env->cpus);
    pool_free(env->waiters);
    env->cpus = env->waiters = NULL;
}

void env_release(struct env *env)
{
    env_stop(env);
    memo_free(env->blocks);
    memo_free(env->models);
    files_release(&env->files);
    map_release(&env->share.joins);
    map_release(&env->logged);
    pthread_mutex_destroy(&env->log_lock);
}

struct pool *env_readers(const struct env *env)
{
    const bool more =
        pool_threads(env->cpus) < WAITERS && env->options->memory >= WAITERS * COST_OF_A_READER;
    return more && files_are_slow(&env->files) ? env->waiters : env->cpus;
}

uint64_t env_memory_for_results(struct env *env)
{
    memo_mark(env->models);
    return env->options->memory;
}

void env_log(struct env *env, const char *format, ...)
{
    if (!env->log)
        return;
    struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);

    pthread_mutex_lock(&env->log_lock);
    if (env->logged.count >= MOST_REMEMBERED_LINES)
        map_release(&env->logged);
    uint64_t *times = map_put(&env->logged, hash_text(0, buf_cstr(&line)));
    if (!line.failed && (!times || (*times)++ == 0))
        env->log(env->log_arg, buf_cstr(&line));
    pthread_mutex_unlock(&env->log_lock);
    buf_release(&line);
}

void env_report(struct env *env, const struct problems *problems)
{
    size_t count = 0;
    for (size_t i = 0; i < problems->count; i++) {
        if (problems->items[i].severity == SEVERITY_NOTE || ++count > MOST_REPORTED_PROBLEMS)
            continue;
        struct buf line = {0};
        problem_format(&problems->items[i], &line);
        env_log(env, "%s", buf_cstr(&line));
        buf_release(&line);
    }
    if (count > MOST_REPORTED_PROBLEMS)
        env_log(env, "%zu more problems are listed in check/problems.tsv",
                count - MOST_REPORTED_PROBLEMS);
}
