#include "tree/merged.h"

#include "base/clock.h"
#include "base/hash.h"
#include "index/cache.h"
#include "layout/entries.h"
#include "layout/formats.h"
#include "layout/readme.h"

#include <assert.h>

/* What -o strict makes of a run. */
struct strict_check {
    struct error error; /* code 0 for a clean run */
};

static int build_strict_check(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct strict_check *check = value;
    struct problems problems = {0};
    struct buf line = {0};
    int result = run_problems(scope, &problems, err);
    for (size_t i = 0; i < problems.count && line.size == 0; i++)
        if (problems.items[i].severity != SEVERITY_NOTE)
            problem_format(&problems.items[i], &line);
    if (line.size)
        error_set(&check->error, EIO, "refused by -o strict: %s", buf_cstr(&line));
    if (result == 0 && (problems.failed || line.failed))
        result = FAIL_MEMORY(err);
    buf_release(&line);
    problems_release(&problems);
    *cost = 0;
    return result;
}

int merged_check_strict(const struct location *location, struct error *err)
{
    static const struct memo_type type = {sizeof(struct strict_check), build_strict_check, NULL};
    if (!location->place.scope.env->options->strict || location->entry->despite_damage)
        return 0;
    const struct strict_check *check = run_memo(&location->place.scope, &type, err);
    if (!check)
        return error_code(err);
    const bool refused = check->error.code != 0;
    if (refused)
        *err = check->error;
    memo_put(check);
    return refused ? error_code(err) : 0;
}

static uint64_t slot_of(const struct location *location)
{
    const struct scope *scope = &location->place.scope;
    return hash_u64(hash_u64(scope->run->id, location->names_hash),
                    selection_hash(scope->selection));
}

/* The work on a small file, or on a large one's size, whose result the cache may keep. */
struct attempt {
    const struct location *location;
    int64_t began;
    uint64_t marks;
};

/* Loads an earlier result, or else begins the attempt. */
static bool recall(struct attempt *attempt, const struct location *location, struct buf *result)
{
    struct env *env = location->place.scope.env;
    const uint64_t slot = slot_of(location);
    if (cache_load(env->cache, slot, location_key(location), result) ||
        cache_load(env->cache, slot, merged_key(location), result))
        return true;
    *attempt = (struct attempt){location, clock_ns(CLOCK_MONOTONIC), memo_marks(env->models)};
    return false;
}

static void keep_if_slow(const struct attempt *attempt, const struct buf *result)
{
    const struct location *location = attempt->location;
    struct env *env = location->place.scope.env;
    const bool for_any_memory = memo_marks(env->models) == attempt->marks;
    if (clock_ns(CLOCK_MONOTONIC) - attempt->began >= env->worth_keeping)
        cache_store(env->cache, slot_of(location),
                    for_any_memory ? location_key(location) : merged_key(location), result);
}

static struct content *open_small(const struct location *location, struct error *err)
{
    struct attempt attempt;
    struct buf bytes = {0};
    if (recall(&attempt, location, &bytes))
        return content_from_buf(&bytes, err);
    if (entry_render(location->entry, &location->place, &bytes, err) < 0) {
        buf_release(&bytes);
        return NULL;
    }
    keep_if_slow(&attempt, &bytes);
    return content_from_buf(&bytes, err);
}

static int build_content(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct location *location = arg;
    struct shared_content *shared = value;
    if (location->kind == AT_README) {
        struct buf text = {0};
        readme_of_directory(&location->dir->finder, location->below, &text);
        shared->content = content_from_buf(&text, err);
    } else if (merged_check_strict(location, err) == 0) {
        shared->content = entry_is_large(location->entry)
                              ? entry_open(location->entry, &location->place, err)
                              : open_small(location, err);
    }
    if (!shared->content)
        return error_code(err);
    const size_t pinned_node = 2048;
    *cost = shared->content->cost + pinned_node;
    return 0;
}

static void release_content(void *value)
{
    content_close(((struct shared_content *)value)->content);
}

void merged_failed(struct rankfs_node *node, const struct error *err)
{
    if (err->code != ESTALE ||
        !(node->follow || (node->location && node->location->kind == AT_FILE)))
        return;
    pthread_mutex_lock(&node->fs->lock);
    node->stale = true;
    pthread_mutex_unlock(&node->fs->lock);
    if (node->location)
        directory_expire(node->fs, node->location->place.scope.run);
}

/* The first fingerprint that a node meets is the one that it keeps. */
static int check_fingerprint(struct rankfs_node *node, uint64_t fingerprint, struct error *err)
{
    pthread_mutex_lock(&node->fs->lock);
    if (!node->fingerprinted)
        node->fingerprint = fingerprint;
    node->fingerprinted = true;
    const bool same = node->fingerprint == fingerprint;
    pthread_mutex_unlock(&node->fs->lock);
    return same ? 0
                : FAIL(err, ESTALE, "%s: its inputs changed while it was being read", node->path);
}

static const struct shared_content *get_content(struct rankfs_node *node, struct error *err)
{
    assert(node->location);
    static const struct memo_type type = {sizeof(struct shared_content), build_content,
                                          release_content};
    const struct shared_content *shared = memo_get(
        node->fs->env.models, &type, merged_key(node->location), node->location, node, err);
    if (shared && check_fingerprint(node, shared->content->fingerprint, err) == 0)
        return shared;
    memo_put(shared);
    return NULL;
}

static const struct shared_content *get_prepared(struct rankfs_node *node, struct error *err)
{
    const struct shared_content *shared = get_content(node, err);
    if (!shared || !shared->content->ops->prepare ||
        shared->content->ops->prepare(shared->content, err) == 0)
        return shared;
    memo_put(shared);
    return NULL;
}

const struct shared_content *merged_open(struct rankfs_node *node, struct error *err)
{
    const struct shared_content *shared = NULL;
    struct request_work work;
    if (work_begin(&work, node->fs, node->location->place.scope.run, err) == 0) {
        shared = get_prepared(node, err);
        work_end(&work);
    }
    if (!shared)
        merged_failed(node, err);
    return shared;
}

int merged_send(struct rankfs_node *node, struct sink *sink, struct error *err)
{
    const struct location *location = node->location;
    if (!location || location->kind != AT_FILE || !location->entry->send)
        return 0;
    struct request_work work;
    int result = work_begin(&work, node->fs, location->place.scope.run, err);
    if (result == 0) {
        result = merged_check_strict(location, err);
        if (result == 0)
            result = location->entry->send(&location->place, sink, err);
        work_end(&work);
    }
    if (result < 0)
        merged_failed(node, err);
    return result;
}

static int find_size(struct rankfs_node *node, uint64_t *size, struct error *err)
{
    const struct location *location = node->location;
    struct attempt attempt;
    const bool large = location->kind == AT_FILE && entry_is_large(location->entry);
    struct buf record = {0};
    if (large && recall(&attempt, location, &record)) {
        struct unpacker in = {.rest = buf_str(&record)};
        *size = unpack_u64(&in);
        const int result = check_fingerprint(node, unpack_u64(&in), err);
        buf_release(&record);
        return result;
    }
    const struct shared_content *shared = get_content(node, err);
    if (!shared)
        return error_code(err);
    const int result = shared->content->ops->size(shared->content, size, err);
    if (result == 0 && large) {
        pack_u64(&record, *size);
        pack_u64(&record, shared->content->fingerprint);
        keep_if_slow(&attempt, &record);
        buf_release(&record);
    }
    memo_put(shared);
    return result;
}

int merged_size(struct rankfs_node *node, uint64_t *size, struct error *err)
{
    pthread_mutex_lock(&node->fs->lock);
    const bool known = node->sized;
    *size = node->size;
    node->sizing += !known;
    pthread_mutex_unlock(&node->fs->lock);
    if (known)
        return 0;

    struct request_work work;
    int result = work_begin(&work, node->fs, node->location->place.scope.run, err);
    if (result == 0) {
        result = find_size(node, size, err);
        work_end(&work);
    }
    if (result < 0)
        merged_failed(node, err);

    pthread_mutex_lock(&node->fs->lock);
    assert(node->sizing > 0);
    node->sizing--;
    if (result == 0 && !node->sized) {
        node->sized = true;
        node->size = *size;
        node->sized_at = clock_ns(CLOCK_MONOTONIC);
    }
    pthread_mutex_unlock(&node->fs->lock);
    return result;
}
