#include "tree/directory.h"

#include "base/clock.h"
#include "base/hash.h"
#include "layout/formats.h"
#include "run/worker_files.h"
#include "tree/runs_below.h"
#include "tree/snapshot.h"
#include "tree/sweeper.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

/* Together with the leases (lease.h), this keeps the promise that a change shows within 2 s. */
#define FRESH_FOR (200 * MILLISECOND)

enum {
    MOST_GATHERED_DIRECTORIES = 4096
};

struct request {
    struct rankfs *fs;
    const char *path;
    const struct directory *dir;
    const struct found *found;
    enum wait_mode mode;
};

/* What was slow to look at is kept as long again, so that looking cannot take all the time. */
static int64_t expiry(const struct rankfs *fs, int64_t began)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    return fs->options->frozen ? INT64_MAX : now + FRESH_FOR + (now - began);
}

/* For values whose first member is the time at which they expire. */
static const void *get_fresh(const struct memo_type *type, uint64_t key,
                             const struct request *request, struct error *err)
{
    struct memo *memo = request->fs->env.models;
    const int64_t asked = clock_ns(CLOCK_MONOTONIC);
    const int64_t *expires = request->mode == NO_WAIT
                                 ? memo_find(memo, type, key)
                                 : memo_get(memo, type, key, request, NULL, err);
    if (expires && asked <= *expires)
        return expires;
    if (request->mode == NO_WAIT) {
        memo_put(expires);
        error_would_wait(err);
        return NULL;
    }
    if (!expires)
        return NULL;
    memo_forget_value(expires);
    memo_put(expires);
    return memo_get(memo, type, key, request, NULL, err);
}

_Static_assert(offsetof(struct directory, expires) == 0, "as get_fresh needs");

static int compare_folders(const void *a, const void *b)
{
    return strcmp((*(struct found *const *)a)->folder, (*(struct found *const *)b)->folder);
}

static struct visibility visibility_of_merged(const struct directory *dir)
{
    char path[PATH_MAX];
    return path_join(path, dir->finder.directory, dir->merged)
               ? visibility_of_way_to(&dir->finder.env->files.root, path)
               : (struct visibility){VISIBLE_TO_OWNER};
}

struct visibility directory_visibility(const struct directory *dir)
{
    return dir->lists_merged ? dir->visibility : visibility_of_merged(dir);
}

/* A worker's folder may hold files that a run in the directory above reads. */
static int settle_with_parent(struct rankfs *fs, struct finder *finder, struct error *err)
{
    const char *base = path_base(finder->directory);
    const struct directory *parent = NULL;
    if (may_be_read_above(finder)) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)MAX(base - finder->directory - 1, 0),
                 finder->directory);
        parent = directory_get(fs, path, MAY_WAIT, err);
        if (!parent && !input_is_unreadable(err))
            return error_code(err);
    }
    finder_settle(finder, parent ? &parent->finder : NULL);
    memo_put(parent);
    return 0;
}

static int build_directory(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct request *request = arg;
    struct directory *dir = value;
    struct finder *finder = &dir->finder;
    const int64_t began = clock_ns(CLOCK_MONOTONIC);
    finder->env = &request->fs->env;
    finder->directory = arena_copy(&finder->arena, str_of(request->path));
    if (!finder->directory)
        return FAIL_MEMORY(err);
    int result = listing_read(&finder->listing, &finder->env->files.root, finder->directory, err);
    finder->changed = finder->listing.changed;
    for (size_t i = 0; result == 0 && format_at(i); i++) {
        finder->format = format_at(i);
        result = finder->format->find(finder, err);
    }
    for (size_t i = 0; i < finder->runs.count; i++)
        format_complete(finder->runs.items[i]);
    if (result == 0)
        result = unread_complete(finder, err);
    if (result == 0)
        result = settle_with_parent(request->fs, finder, err);
    finder_finish(finder);
    array_sort(finder->runs.items, finder->runs.count, sizeof *finder->runs.items, compare_folders);

    size_t size = (size_t)snprintf(dir->merged, sizeof dir->merged, "merged");
    while (listing_find(&finder->listing, dir->merged) && size + 8 < sizeof dir->merged)
        size += (size_t)snprintf(dir->merged + size, 8, ".rankfs");
    dir->lists_merged = !finder->directory[0];
    for (size_t i = 0; i < finder->runs.count; i++)
        dir->lists_merged |= found_is_listed(finder->runs.items[i]);
    if (dir->lists_merged)
        dir->visibility = visibility_of_merged(dir);
    dir->expires = expiry(request->fs, began);
    *cost = finder_cost(finder);
    return result;
}

static void release_directory(void *value)
{
    finder_release(&((struct directory *)value)->finder);
}

static const struct memo_type directory_type = {sizeof(struct directory), build_directory,
                                                release_directory};

const struct directory *directory_get(struct rankfs *fs, const char *path, enum wait_mode mode,
                                      struct error *err)
{
    const struct request request = {.fs = fs, .path = path, .mode = mode};
    return get_fresh(&directory_type, hash_text(0, path), &request, err);
}

const struct directory *directory_get_exact(struct rankfs *fs, const char *path, struct error *err)
{
    struct stat st;
    const struct directory *kept = memo_find(fs->env.models, &directory_type, hash_text(0, path));
    if (kept && !fs->options->frozen &&
        (root_lstat(&fs->env.files.root, path, &st) < 0 ||
         timespec_ns(st.st_ctim) != kept->finder.listing.changed))
        memo_forget_value(kept);
    memo_put(kept);
    return directory_get(fs, path, MAY_WAIT, err);
}

const struct found *directory_find(const struct directory *dir, const char *folder)
{
    if (dir->finder.runs.count == 0)
        return NULL;
    const struct found wanted = {.folder = folder}, *const key = &wanted;
    struct found *const *found = bsearch(&key, dir->finder.runs.items, dir->finder.runs.count,
                                         sizeof *dir->finder.runs.items, compare_folders);
    return found ? *found : NULL;
}

struct below {
    int64_t expires;
    struct buf text;
};

_Static_assert(offsetof(struct below, expires) == 0, "as get_fresh needs");

static int build_below(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct request *request = arg;
    struct below *below = value;
    const int64_t began = clock_ns(CLOCK_MONOTONIC);
    const int result = runs_below_describe(request->fs, &below->text, err);
    below->expires = expiry(request->fs, began);
    *cost = below->text.capacity;
    return result;
}

static void release_below(void *value)
{
    buf_release(&((struct below *)value)->text);
}

const char *directory_runs_below(struct rankfs *fs, enum wait_mode mode, struct arena *arena,
                                 struct error *err)
{
    static const struct memo_type type = {sizeof(struct below), build_below, release_below};
    const struct request request = {.fs = fs, .mode = mode};
    const struct below *below = get_fresh(&type, 0, &request, err);
    const char *text = below ? arena_copy(arena, buf_str(&below->text)) : NULL;
    if (below && !text)
        error_set(err, ENOMEM, "out of memory");
    memo_put(below);
    return text;
}

struct gathering {
    struct rankfs *fs;
    struct run *run;
};

static int gather(void *arg, const struct directory *dir, struct error *err)
{
    const struct gathering *gathering = arg;
    struct run *run = gathering->run;
    run->changed = MAX(run->changed, dir->finder.changed);
    for (size_t i = 0; i < dir->finder.runs.count; i++) {
        const struct found *found = dir->finder.runs.items[i];
        if (found->format->gathers || found->is_subset ||
            (found->covered && strcmp(dir->finder.directory, run->directory) != 0))
            continue;
        if (!ARRAY_RESERVE(&run->parts, 1))
            return FAIL_MEMORY(err);
        const struct run *part = directory_run(gathering->fs, dir, found, MAY_WAIT, err);
        if (!part)
            return error_code(err);
        run->parts.items[run->parts.count++] = part;
    }
    return 0;
}

/*
 * A file's times come from a clock that ticks every few milliseconds, so a second write within one
 * tick leaves no mark. Once the tick is over, what is read is at least as new as the times say.
 */
static void wait_out_tick(int64_t changed)
{
    const int64_t longest_tick = 10 * MILLISECOND;
    const struct timespec pause = ns_timespec(MILLISECOND);
    for (int64_t now;
         (now = clock_ns(CLOCK_REALTIME_COARSE)) <= changed && now >= changed - longest_tick;)
        nanosleep(&pause, NULL);
}

/* Which version of a run is the newest. */
struct newest {
    int64_t expires;
    const struct run *run; /* pinned */
};

_Static_assert(offsetof(struct newest, expires) == 0, "as get_fresh needs");

static int build_newest(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct request *request = arg;
    struct newest *newest = value;
    const char *directory = request->dir->finder.directory;
    const int64_t began = clock_ns(CLOCK_MONOTONIC);
    struct run draft = {0};
    struct gathering gathering = {request->fs, &draft};
    int result = snapshot_take(&draft, &request->fs->env, directory, request->dir->merged,
                               request->found, err);
    if (result == 0 && draft.format->gathers)
        result = directory_walk(request->fs, directory, draft.format->gathers,
                                MOST_GATHERED_DIRECTORIES, gather, &gathering, err);
    if (result > 0 && result & RANKFS_STOPPED_SHORT)
        env_log(&request->fs->env, "warning: %s/ covers only the nearest %d directories",
                draft.folder, MOST_GATHERED_DIRECTORIES);
    for (size_t i = 0; result >= 0 && i < draft.input_count; i++)
        wait_out_tick(draft.inputs[i].file.ctime);
    if (result >= 0)
        newest->run = snapshot_intern(&draft, &request->fs->env, err);
    snapshot_release(&draft);
    if (newest->run)
        sweeper_note_newest(request->fs->sweeper, newest->run);
    newest->expires = expiry(request->fs, began);
    *cost = 0;
    return newest->run ? 0 : error_code(err);
}

static void release_newest(void *value)
{
    memo_put(((const struct newest *)value)->run);
}

static const struct memo_type newest_type = {sizeof(struct newest), build_newest, release_newest};

const struct run *directory_run(struct rankfs *fs, const struct directory *dir,
                                const struct found *found, enum wait_mode mode, struct error *err)
{
    assert(directory_find(dir, found->folder) == found);
    const struct request request = {.fs = fs, .dir = dir, .found = found, .mode = mode};
    const uint64_t key = hash_text(hash_text(0, dir->finder.directory), found->folder);
    const struct newest *newest = get_fresh(&newest_type, key, &request, err);
    const struct run *run = newest ? memo_hold(newest->run) : NULL;
    memo_put(newest);
    return run;
}

void directory_expire(struct rankfs *fs, const struct run *run)
{
    const uint64_t key = hash_text(0, run->directory);
    memo_forget(fs->env.models, &directory_type, key);
    memo_forget(fs->env.models, &newest_type, hash_text(key, run->folder));
}

struct queued_dir {
    const char *path;
    unsigned level;
};

/* For a breadth-first walk. Nothing is taken off it. */
struct walk_queue {
    ARRAY(struct queued_dir) dirs;
    struct arena arena;
};

static int add_subdirectories(struct walk_queue *queue, const struct directory *dir, unsigned level,
                              size_t most, struct error *err)
{
    const struct listing *listing = &dir->finder.listing;
    for (size_t i = 0; i < listing->count && queue->dirs.count <= most; i++) {
        char path[PATH_MAX];
        if (listing->items[i].type != DT_DIR ||
            !path_join(path, dir->finder.directory, listing->items[i].name))
            continue;
        const struct queued_dir next = {arena_copy(&queue->arena, str_of(path)), level};
        if (!next.path || !ARRAY_PUSH(&queue->dirs, next))
            return FAIL_MEMORY(err);
    }
    return 0;
}

int directory_walk(struct rankfs *fs, const char *top, unsigned levels, size_t most,
                   int (*each)(void *arg, const struct directory *dir, struct error *err),
                   void *arg, struct error *err)
{
    struct walk_queue queue = {0};
    int missed = 0;
    int result = ARRAY_PUSH(&queue.dirs, (struct queued_dir){top, 0}) ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < MIN(queue.dirs.count, most); i++) {
        const struct queued_dir next = queue.dirs.items[i];
        const struct directory *dir = directory_get(fs, next.path, MAY_WAIT, err);
        if (!dir) {
            result = i && input_is_unreadable(err) ? 0 : error_code(err);
            if (err->code == EACCES && i) {
                env_log(&fs->env, "warning: %s", err->message);
                missed |= RANKFS_SOME_UNREADABLE;
            }
            continue;
        }
        result = each(arg, dir, err);
        if (result == 0 && next.level < levels)
            result = add_subdirectories(&queue, dir, next.level + 1, most, err);
        memo_put(dir);
    }
    if (result == 0)
        result = missed | (queue.dirs.count > most ? RANKFS_STOPPED_SHORT : 0);
    free(queue.dirs.items);
    arena_release(&queue.arena);
    return result;
}
