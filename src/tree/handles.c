#include "tree/handles.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/number.h"
#include "index/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK_EVERY SECOND

/*
 * A record is a NUL, the id in hex, the path and a NUL, appended in one write. So daemons can
 * share the log, and a torn record spoils no other.
 */
enum {
    KEY_SIZE = 17,
    LONGEST_ENTRY = KEY_SIZE + PATH_MAX,
    CHUNK = 256 * 1024,
    LEAST_LOG_SIZE = 16 * 1024,
    MOST_LOG_SIZE = 16 * 1024 * 1024
};

struct handles {
    struct cache *cache; /* NULL if it is too small to hold a log */
    uint64_t slots[2], most_size;
    pthread_rwlock_t lock; /* taken for writing to change these three: */
    int logs[2];           /* the current one, and the one before; -1 if absent */
    atomic_bool named;     /* the current one is in the cache */
    atomic_uint_fast64_t generation;
    atomic_int_fast64_t checked_at;
};

static void open_current(struct handles *handles, bool in_cache)
{
    const int fd =
        in_cache && handles->cache ? cache_open_log(handles->cache, handles->slots[0], true) : -1;
    handles->named = fd >= 0;
    handles->logs[0] = fd >= 0 ? fd : open_unlinked();
    if (fd < 0 && handles->logs[0] >= 0)
        fcntl(handles->logs[0], F_SETFL, O_APPEND);
    handles->generation++;
}

struct handles *handles_open(struct env *env)
{
    struct handles *handles = calloc(1, sizeof *handles);
    if (!handles)
        return NULL;
    handles->slots[0] = hash_text(hash_text(getuid(), env->files.root.path), "handles");
    handles->slots[1] = hash_text(handles->slots[0], "older");
    handles->most_size = MIN(env->options->cache_max / CACHE_LOG_SHARE / 2, MOST_LOG_SIZE);
    if (handles->most_size >= LEAST_LOG_SIZE)
        handles->cache = env->cache;
    else
        handles->most_size = MOST_LOG_SIZE;
    pthread_rwlock_init(&handles->lock, NULL);
    handles->logs[1] = cache_open_log(env->cache, handles->slots[1], false);
    open_current(handles, true);
    return handles;
}

void handles_close(struct handles *handles)
{
    if (!handles)
        return;
    for (size_t i = 0; i < COUNT_OF(handles->logs); i++)
        if (handles->logs[i] >= 0)
            close(handles->logs[i]);
    pthread_rwlock_destroy(&handles->lock);
    free(handles);
}

/* Begins a new log, unless another thread has done so since `generation`. */
static void rotate(struct handles *handles, uint64_t generation, bool in_cache)
{
    pthread_rwlock_wrlock(&handles->lock);
    if (handles->generation == generation) {
        if (handles->named && in_cache)
            cache_retire_log(handles->cache, handles->logs[0], handles->slots[0],
                             handles->slots[1]);
        if (handles->logs[1] >= 0)
            close(handles->logs[1]);
        handles->logs[1] = handles->logs[0];
        open_current(handles, in_cache);
    }
    pthread_rwlock_unlock(&handles->lock);
}

/* A log is also over once it has lost its name: to another daemon, or to a trim of the cache. */
static void make_room(struct handles *handles, size_t size)
{
    struct stat st;
    pthread_rwlock_rdlock(&handles->lock);
    const uint64_t generation = handles->generation;
    const bool over =
        (fstat(handles->logs[0], &st) == 0 && (uint64_t)st.st_size + size > handles->most_size) ||
        (handles->named && !cache_has_log(handles->cache, handles->logs[0], handles->slots[0]));
    pthread_rwlock_unlock(&handles->lock);
    if (over)
        rotate(handles, generation, true);
}

static void make_key(char key[static NUMBER_ROOM], uint64_t id)
{
    key[0] = '\0';
    put_hex64(key + 1, id);
}

/* Gives the generation of the log that it went to, or that refused it. */
static bool append(struct handles *handles, struct str record, uint64_t *generation)
{
    pthread_rwlock_rdlock(&handles->lock);
    *generation = handles->generation;
    const int result = write_all(handles->logs[0], record.data, record.size);
    pthread_rwlock_unlock(&handles->lock);
    return result == 0;
}

void handles_record(struct handles *handles, uint64_t id, const char *path,
                    atomic_uint_fast64_t *recorded)
{
    if (!handles)
        return;
    const int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (*recorded == handles->generation && now - handles->checked_at < CHECK_EVERY)
        return;
    const size_t size = KEY_SIZE + strlen(path) + 1;
    handles->checked_at = now;
    make_room(handles, size);
    if (*recorded == handles->generation || size > LONGEST_ENTRY)
        return;

    char record[LONGEST_ENTRY];
    make_key(record, id);
    memcpy(record + KEY_SIZE, path, size - KEY_SIZE);
    uint64_t generation;
    if (!append(handles, (struct str){record, size}, &generation) && handles->named) {
        rotate(handles, generation, false); /* the cache is full */
        append(handles, (struct str){record, size}, &generation);
    }
    *recorded = generation;
}

static bool search_log(int fd, const char *key, char *chunk, char path[static PATH_MAX])
{
    for (uint64_t offset = 0;; offset += CHUNK - LONGEST_ENTRY) {
        const ssize_t got = read_at(fd, chunk, CHUNK, offset);
        const char *hit = got > 0 ? memmem(chunk, (size_t)got, key, KEY_SIZE) : NULL;
        if (hit) {
            const size_t room = MIN((size_t)(chunk + got - hit) - KEY_SIZE, PATH_MAX);
            if (memccpy(path, hit + KEY_SIZE, '\0', room))
                return true;
        }
        if (got < CHUNK)
            return false;
    }
}

bool handles_recall(struct handles *handles, uint64_t id, char path[static PATH_MAX])
{
    char *chunk = handles ? malloc(CHUNK) : NULL;
    if (!chunk)
        return false;
    char key[NUMBER_ROOM];
    make_key(key, id);
    pthread_rwlock_rdlock(&handles->lock);
    const bool found = search_log(handles->logs[0], key, chunk, path) ||
                       search_log(handles->logs[1], key, chunk, path);
    pthread_rwlock_unlock(&handles->lock);
    free(chunk);
    return found;
}
