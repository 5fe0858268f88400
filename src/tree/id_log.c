#include "tree/id_log.h"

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

struct id_log {
    struct cache *cache; /* NULL if it is too small to hold a log */
    uint64_t slots[2], most_size;
    pthread_rwlock_t lock; /* taken for writing to change these three: */
    int fds[2];            /* the current one, and the one before; -1 if absent */
    atomic_bool named;     /* the current one is in the cache */
    atomic_uint_fast64_t generation;
    atomic_int_fast64_t checked_at;
};

static void open_current(struct id_log *id_log, bool in_cache)
{
    const int fd =
        in_cache && id_log->cache ? cache_open_log(id_log->cache, id_log->slots[0], true) : -1;
    id_log->named = fd >= 0;
    id_log->fds[0] = fd >= 0 ? fd : open_unlinked();
    if (fd < 0 && id_log->fds[0] >= 0)
        fcntl(id_log->fds[0], F_SETFL, O_APPEND);
    id_log->generation++;
}

struct id_log *id_log_open(struct env *env)
{
    struct id_log *id_log = calloc(1, sizeof *id_log);
    if (!id_log)
        return NULL;
    id_log->slots[0] = hash_text(hash_text(getuid(), env->files.root.path), "handles");
    id_log->slots[1] = hash_text(id_log->slots[0], "older");
    id_log->most_size = MIN(env->options->cache_max / CACHE_LOG_SHARE / 2, MOST_LOG_SIZE);
    if (id_log->most_size >= LEAST_LOG_SIZE)
        id_log->cache = env->cache;
    else
        id_log->most_size = MOST_LOG_SIZE;
    pthread_rwlock_init(&id_log->lock, NULL);
    id_log->fds[1] = cache_open_log(env->cache, id_log->slots[1], false);
    open_current(id_log, true);
    return id_log;
}

void id_log_close(struct id_log *id_log)
{
    if (!id_log)
        return;
    for (size_t i = 0; i < COUNT_OF(id_log->fds); i++)
        if (id_log->fds[i] >= 0)
            close(id_log->fds[i]);
    pthread_rwlock_destroy(&id_log->lock);
    free(id_log);
}

/* Begins a new log, unless another thread has done so since `generation`. */
static void rotate(struct id_log *id_log, uint64_t generation, bool in_cache)
{
    pthread_rwlock_wrlock(&id_log->lock);
    if (id_log->generation == generation) {
        if (id_log->named && in_cache)
            cache_retire_log(id_log->cache, id_log->fds[0], id_log->slots[0], id_log->slots[1]);
        if (id_log->fds[1] >= 0)
            close(id_log->fds[1]);
        id_log->fds[1] = id_log->fds[0];
        open_current(id_log, in_cache);
    }
    pthread_rwlock_unlock(&id_log->lock);
}

/* A log is also over once it has lost its name: to another daemon, or to a trim of the cache. */
static void make_room(struct id_log *id_log, size_t size)
{
    struct stat st;
    pthread_rwlock_rdlock(&id_log->lock);
    const uint64_t generation = id_log->generation;
    const bool over =
        (fstat(id_log->fds[0], &st) == 0 && (uint64_t)st.st_size + size > id_log->most_size) ||
        (id_log->named && !cache_has_log(id_log->cache, id_log->fds[0], id_log->slots[0]));
    pthread_rwlock_unlock(&id_log->lock);
    if (over)
        rotate(id_log, generation, true);
}

static void make_key(char key[static NUMBER_ROOM], uint64_t id)
{
    key[0] = '\0';
    put_hex64(key + 1, id);
}

/* Gives the generation of the log that it went to, or that refused it. */
static bool append(struct id_log *id_log, struct str record, uint64_t *generation)
{
    pthread_rwlock_rdlock(&id_log->lock);
    *generation = id_log->generation;
    const int result = write_all(id_log->fds[0], record.data, record.size);
    pthread_rwlock_unlock(&id_log->lock);
    return result == 0;
}

void id_log_record(struct id_log *id_log, uint64_t id, const char *path,
                   atomic_uint_fast64_t *recorded)
{
    if (!id_log)
        return;
    const int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (*recorded == id_log->generation && now - id_log->checked_at < CHECK_EVERY)
        return;
    const size_t size = KEY_SIZE + strlen(path) + 1;
    id_log->checked_at = now;
    make_room(id_log, size);
    if (*recorded == id_log->generation || size > LONGEST_ENTRY)
        return;

    char record[LONGEST_ENTRY];
    make_key(record, id);
    memcpy(record + KEY_SIZE, path, size - KEY_SIZE);
    uint64_t generation;
    if (!append(id_log, (struct str){record, size}, &generation) && id_log->named) {
        rotate(id_log, generation, false); /* the cache is full */
        append(id_log, (struct str){record, size}, &generation);
    }
    *recorded = generation;
}

/* The last record counts, since a file of a writable mount keeps its id when it is renamed. */
static bool search_log(int fd, const char *key, char *chunk, char path[static PATH_MAX])
{
    bool found = false;
    for (uint64_t offset = 0;; offset += CHUNK - LONGEST_ENTRY) {
        const ssize_t got = read_at(fd, chunk, CHUNK, offset);
        const char *end = chunk + MAX(got, 0);
        for (const char *at = chunk; (at = memmem(at, (size_t)(end - at), key, KEY_SIZE));) {
            at += KEY_SIZE;
            if (memchr(at, '\0', MIN((size_t)(end - at), PATH_MAX)))
                found = path_join(path, at, "");
        }
        if (got < CHUNK)
            return found;
    }
}

bool id_log_find(struct id_log *id_log, uint64_t id, char path[static PATH_MAX])
{
    char *chunk = id_log ? malloc(CHUNK) : NULL;
    if (!chunk)
        return false;
    char key[NUMBER_ROOM];
    make_key(key, id);
    pthread_rwlock_rdlock(&id_log->lock);
    const bool found = search_log(id_log->fds[0], key, chunk, path) ||
                       search_log(id_log->fds[1], key, chunk, path);
    pthread_rwlock_unlock(&id_log->lock);
    free(chunk);
    return found;
}
