#include "tree/handles.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/number.h"
#include "index/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * A record is a NUL, the id in hex, the path and a NUL, appended in one write. So daemons can
 * share the log, and a torn record spoils no other.
 */
enum {
    KEY_SIZE = 17,
    LONGEST_ENTRY = KEY_SIZE + PATH_MAX,
    CHUNK = 256 * 1024,
    LEAST_LOG_SIZE = 16 * 1024,
    MOST_LOG_SIZE = 32 * 1024 * 1024
};

struct handles {
    struct cache *cache;
    uint64_t slot, most_size;
    pthread_rwlock_t lock; /* taken for writing to change the descriptors */
    int logs[2];           /* the current one, and the one before; -1 if absent */
    atomic_uint_fast64_t size;
};

static int open_scratch_log(void)
{
    const int fd = open_unlinked();
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static int open_log(struct handles *handles)
{
    const int fd = cache_open_log(handles->cache, handles->slot);
    struct stat st;
    const bool usable = fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode);
    handles->size = usable ? (uint64_t)st.st_size : 0;
    if (fd >= 0 && !usable)
        close(fd);
    return usable ? fd : open_scratch_log();
}

struct handles *handles_open(struct env *env)
{
    struct handles *handles = calloc(1, sizeof *handles);
    if (!handles)
        return NULL;
    handles->cache = env->cache;
    handles->slot = hash_text(hash_text(getuid(), env->files.root.path), "handles");
    handles->most_size = MIN(env->options->cache_max / 16, MOST_LOG_SIZE);
    pthread_rwlock_init(&handles->lock, NULL);
    handles->logs[1] = -1;
    if (handles->most_size < LEAST_LOG_SIZE) {
        handles->cache = NULL;
        handles->most_size = MOST_LOG_SIZE;
    }
    handles->logs[0] = handles->cache ? open_log(handles) : open_scratch_log();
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

/* The full log loses its name, and this daemon goes on reading it until the next one is full. */
static void rotate(struct handles *handles, bool to_cache)
{
    pthread_rwlock_wrlock(&handles->lock);
    if (handles->logs[1] >= 0)
        close(handles->logs[1]);
    handles->logs[1] = handles->logs[0];
    handles->size = 0;
    to_cache = to_cache && handles->cache;
    if (to_cache)
        cache_remove(handles->cache, handles->slot);
    handles->logs[0] = to_cache ? open_log(handles) : open_scratch_log();
    pthread_rwlock_unlock(&handles->lock);
}

static void make_key(char key[static NUMBER_ROOM], uint64_t id)
{
    key[0] = '\0';
    put_hex64(key + 1, id);
}

void handles_record(struct handles *handles, uint64_t id, const char *path)
{
    const size_t size = KEY_SIZE + strlen(path) + 1;
    if (!handles || size > LONGEST_ENTRY)
        return;
    char record[LONGEST_ENTRY];
    make_key(record, id);
    memcpy(record + KEY_SIZE, path, size - KEY_SIZE);
    if ((handles->size += size) > handles->most_size)
        rotate(handles, true);
    for (int tries = 0; tries < 2; tries++) {
        pthread_rwlock_rdlock(&handles->lock);
        const int result = write_all(handles->logs[0], record, size);
        pthread_rwlock_unlock(&handles->lock);
        if (result == 0)
            break;
        if (tries == 0)
            rotate(handles, false);
    }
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
