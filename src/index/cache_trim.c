/* Keeps the cache within cache_max, by removing the files that were used longest ago. */
#include "index/cache_state.h"

#include "base/clock.h"
#include "base/io.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define ABANDONED_AFTER (3600 * SECOND) /* a temporary file this old has lost its writer */
#define RECOUNT_AFTER (10 * SECOND)     /* other processes add files too */

struct cache_file {
    struct cache_name name;
    int64_t used_at;
    uint64_t size;
};

struct inventory {
    struct cache_file *items;
    size_t count, capacity;
};

static int compare_use(const void *a, const void *b)
{
    return COMPARE(((const struct cache_file *)a)->used_at,
                   ((const struct cache_file *)b)->used_at);
}

/* The directory may hold the user's own files too, so only names of our making count. */
static bool is_ours(const char *name, const char *suffix)
{
    return strspn(name, "0123456789abcdef") == 16 && strcmp(name + 16, suffix) == 0;
}

static int take_inventory(struct cache *cache, bool tidy, struct inventory *inventory,
                          struct error *err)
{
    const int fd = openat(cache->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir) {
        error_set_errno(err, cache->fd < 0 ? cache->open_error : errno, "cannot read the cache %s",
                        cache->path[0] ? cache->path : "(HOME is not set)");
        if (fd >= 0)
            close(fd);
        return error_code(err);
    }
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(dir));) {
        const bool is_temp = is_ours(entry->d_name, ".draft");
        struct stat st;
        if (!(is_temp || is_ours(entry->d_name, ".rankfs")) ||
            fstatat(fd, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        struct cache_file file = {.used_at = timespec_ns(st.st_mtim), .size = (uint64_t)st.st_size};
        memcpy(file.name.text, entry->d_name, strlen(entry->d_name) + 1);
        if (tidy && is_temp && file.used_at < clock_ns(CLOCK_REALTIME) - ABANDONED_AFTER)
            unlinkat(fd, entry->d_name, 0);
        else if (!ARRAY_PUSH(inventory, file))
            result = FAIL_MEMORY(err);
    }
    closedir(dir);
    return result;
}

int cache_trim(struct cache *cache, uint64_t most_bytes, struct cache_usage *left,
               struct error *err)
{
    struct inventory inventory = {0};
    const int result = take_inventory(cache, most_bytes != UINT64_MAX, &inventory, err);
    *left = (struct cache_usage){cache->path, inventory.count, 0, cache->most_bytes};
    for (size_t i = 0; i < inventory.count; i++)
        left->bytes += inventory.items[i].size;
    array_sort(inventory.items, inventory.count, sizeof *inventory.items, compare_use);
    for (size_t i = 0; result == 0 && i < inventory.count && left->bytes > most_bytes; i++) {
        if (unlinkat(cache->fd, inventory.items[i].name.text, 0) == 0 || errno == ENOENT) {
            left->bytes -= inventory.items[i].size;
            left->files--;
        }
    }
    free(inventory.items);
    return result;
}

/* The disk space of the files that only their holders keep in being. */
static uint64_t unlisted_bytes(struct cache *cache)
{
    struct map seen = {0};
    uint64_t bytes = 0;
    pthread_mutex_lock(&cache->held_lock);
    for (const struct held_file *file = LIST_FIRST(&cache->held); file;
         file = LIST_NEXT(file, link)) {
        struct stat st;
        if (file->size && fstat(file->fd, &st) == 0 && st.st_nlink == 0) {
            uint64_t *times = map_put(&seen, st.st_ino);
            bytes += times && (*times)++ ? 0 : file->size;
        }
    }
    pthread_mutex_unlock(&cache->held_lock);
    map_release(&seen);
    return bytes;
}

bool cache_is_overheld(struct cache *cache)
{
    return unlisted_bytes(cache) > cache->most_bytes / 2;
}

uint64_t cache_room_for_files(const struct cache *cache)
{
    return cache->most_bytes - cache->most_bytes / CACHE_LOG_SHARE;
}

void cache_keep_within_limit(struct cache *cache, uint64_t added)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC), counted_at = cache->counted_at;
    const uint64_t room = cache_room_for_files(cache);
    const uint64_t counted = cache->counted, since = atomic_fetch_add(&cache->added, added) + added;
    /* Others may add as much as we do, so the count is renewed well before the room is used up. */
    if (counted_at && now - counted_at < RECOUNT_AFTER && since <= (room - counted) / 4)
        return;
    cache->counted_at = now;
    cache->added = 0;
    struct cache_usage left;
    struct error ignored;
    /* Trimming further than needed spares the next files a count each. */
    const uint64_t unlisted = MIN(unlisted_bytes(cache), room / 2);
    if (cache_trim(cache, MAX(room - room / 8 - unlisted, added), &left, &ignored) == 0)
        cache->counted = MIN(left.bytes + unlisted, room);
}
