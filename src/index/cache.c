#include "index/cache.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"
#include "index/cache_state.h"
#include "index/page_cache.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define MAGIC UINT64_C(0x000a73666b6e6172) /* "rankfs\n"; it also tells the byte order */
#define TOUCH_AFTER (60 * SECOND)

#define EPOCH_SLOT 0
#define PAGES_SHARE 64 /* of memory= */

struct trailer {
    uint64_t magic, format, slot, version, body_size, record_size;
    uint64_t checksum; /* of the record and the fields above */
};

static struct cache_name name_of(uint64_t slot)
{
    struct cache_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".rankfs", slot);
    return name;
}

static bool choose_path(char path[static PATH_MAX], const struct options *options)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (options->cache)
        return path_join(path, options->cache, "");
    if (xdg && xdg[0] == '/')
        return path_join(path, xdg, "rankfs");
    return home && home[0] == '/' && path_join(path, home, ".cache/rankfs");
}

static int open_directory(char *path)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

struct cache *cache_open(const struct options *options, struct env *env)
{
    struct cache *cache = calloc(1, sizeof *cache);
    struct page_cache *pages = page_cache_new(options->memory / PAGES_SHARE);
    if (!cache || !pages) {
        free(cache);
        page_cache_free(pages);
        return NULL;
    }
    cache->env = env;
    cache->pages = pages;
    pthread_mutex_init(&cache->held_lock, NULL);
    cache->most_bytes = options->cache_max;
    errno = ENOENT;
    cache->fd = choose_path(cache->path, options) ? open_directory(cache->path) : -1;
    cache->open_error = errno;
    /* A directory that is set up for a group is the way to ask for a shared cache. */
    struct stat st;
    const mode_t for_group = S_ISGID | S_IWGRP;
    const bool shared =
        cache->fd >= 0 && fstat(cache->fd, &st) == 0 && (st.st_mode & for_group) == for_group;
    cache->mode = shared ? 0660 : 0600;

    struct buf record = {0};
    if (cache_load(cache, EPOCH_SLOT, 0, &record))
        cache->epoch = unpack_u64(&(struct unpacker){.rest = buf_str(&record)});
    buf_release(&record);
    return cache;
}

void cache_close(struct cache *cache)
{
    if (!cache)
        return;
    assert(LIST_EMPTY(&cache->held));
    if (cache->fd >= 0)
        close(cache->fd);
    pthread_mutex_destroy(&cache->held_lock);
    page_cache_free(cache->pages);
    free(cache);
}

static bool lacks_descriptors(int code)
{
    return code == EMFILE || code == ENFILE;
}

static void warn(struct cache *cache, int code)
{
    struct error why;
    error_set_errno(&why, cache->fd < 0 ? cache->open_error : code, "cannot write to the cache %s",
                    cache->path[0] ? cache->path : "(HOME is not set)");
    if (cache->env && !lacks_descriptors(why.code) && !atomic_exchange(&cache->warned, true))
        env_log(cache->env, "warning: %s; going on without it (see -o cache=DIR)", why.message);
}

static uint64_t checksum_of(const struct trailer *trailer, const struct buf *record)
{
    return hash_bytes(hash_bytes(0, trailer, offsetof(struct trailer, checksum)), record->data,
                      record->size);
}

static bool read_record(int fd, uint64_t slot, uint64_t version, struct buf *record,
                        uint64_t *body_size)
{
    struct stat st;
    struct trailer trailer;
    if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || (uint64_t)st.st_size < sizeof trailer)
        return false;
    const uint64_t end = (uint64_t)st.st_size - sizeof trailer;
    if (read_at(fd, &trailer, sizeof trailer, end) != sizeof trailer || trailer.magic != MAGIC ||
        trailer.format != CACHE_FORMAT || trailer.slot != slot || trailer.version != version ||
        trailer.record_size > end || trailer.body_size != end - trailer.record_size)
        return false;
    char *room = buf_room(record, trailer.record_size);
    if (!room)
        return false;
    array_prefault(room, trailer.record_size);
    if (read_at(fd, room, trailer.record_size, trailer.body_size) != (ssize_t)trailer.record_size)
        return false;
    record->size = trailer.record_size;
    *body_size = trailer.body_size;
    if (clock_ns(CLOCK_REALTIME) - TOUCH_AFTER > timespec_ns(st.st_mtim))
        futimens(fd, NULL); /* trimming goes by the time of last use */
    return checksum_of(&trailer, record) == trailer.checksum;
}

/* A descriptor to read the body by, or -1. */
static int load(struct cache *cache, uint64_t slot, uint64_t version, struct buf *record,
                uint64_t *body_size)
{
    if (cache->bypassed)
        return -1;
    const int fd =
        openat(cache->fd, name_of(slot).text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || read_record(fd, slot, version, record, body_size))
        return fd;
    close(fd);
    buf_release(record);
    return -1;
}

bool cache_load(struct cache *cache, uint64_t slot, uint64_t version, struct buf *record)
{
    uint64_t body_size;
    const int fd = load(cache, slot, version, record, &body_size);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool create_in_cache(struct cache *cache, struct temp_file *temp)
{
    /* The time keeps apart processes with one pid on different hosts. */
    const int64_t unique[] = {getpid(), clock_ns(CLOCK_REALTIME), (int64_t)cache->temp_count++};
    snprintf(temp->name, sizeof temp->name, "%016" PRIx64 ".draft",
             hash_bytes(0, unique, sizeof unique));
    temp->fd = openat(cache->fd, temp->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (temp->fd < 0) {
        warn(cache, errno);
        temp->name[0] = '\0';
    } else if (cache->mode != 0600) {
        fchmod(temp->fd, cache->mode);
    }
    return temp->fd >= 0;
}

static int fail_no_room(struct error *err)
{
    if (lacks_descriptors(errno))
        return FAIL_ERRNO(err, "cannot make a temporary file (see ulimit -n)");
    return FAIL(err, ENOSPC,
                "this file needs disk space, and neither the cache nor $TMPDIR has it");
}

int cache_create_temp(struct cache *cache, struct temp_file *temp, struct error *err)
{
    if (!create_in_cache(cache, temp))
        temp->fd = open_unlinked();
    return temp->fd < 0 ? fail_no_room(err) : 0;
}

void cache_discard(struct cache *cache, struct temp_file *temp)
{
    if (temp->name[0])
        unlinkat(cache->fd, temp->name, 0);
    temp->name[0] = '\0';
}

int cache_move_to_tmpdir(struct cache *cache, struct temp_file *temp, uint64_t size,
                         struct error *err)
{
    if (!temp->name[0])
        return fail_no_room(err);
    warn(cache, errno);
    cache_discard(cache, temp);
    const int fd = open_unlinked();
    if (fd < 0)
        return fail_no_room(err);
    off_t done = 0;
    while ((uint64_t)done < size && sendfile(fd, temp->fd, &done, size - (uint64_t)done) > 0)
        continue;
    const bool moved = (uint64_t)done == size && dup3(fd, temp->fd, O_CLOEXEC) >= 0;
    close(fd);
    return moved ? 0 : fail_no_room(err);
}

void cache_recount(struct held_file *file)
{
    struct stat st;
    if (fstat(file->fd, &st) < 0)
        return;
    pthread_mutex_lock(&file->cache->held_lock);
    file->made = timespec_ns(st.st_mtim);
    file->size = st.st_nlink ? (uint64_t)st.st_size : 0;
    pthread_mutex_unlock(&file->cache->held_lock);
}

struct held_file *cache_hold(struct cache *cache, int fd, uint64_t slot)
{
    struct held_file *file = malloc(sizeof *file);
    if (!file) {
        close(fd);
        return NULL;
    }
    *file = (struct held_file){.fd = fd,
                               .serial = cache->held_count++,
                               .pages = cache->pages,
                               .cost = cache->env->descriptor_cost,
                               .holders = 1,
                               .cache = cache,
                               .slot = slot};
    cache_recount(file);
    pthread_mutex_lock(&cache->held_lock);
    LIST_INSERT_HEAD(&cache->held, file, link);
    pthread_mutex_unlock(&cache->held_lock);
    return file;
}

struct held_file *cache_load_held(struct cache *cache, uint64_t slot, uint64_t version,
                                  struct buf *record)
{
    uint64_t body_size;
    const int fd = load(cache, slot, version, record, &body_size);
    struct held_file *file = fd < 0 ? NULL : cache_hold(cache, fd, slot);
    if (file)
        file->body_size = body_size;
    else
        buf_release(record);
    return file;
}

struct held_file *cache_share(struct held_file *file)
{
    if (file)
        file->holders++;
    return file;
}

void cache_let_go(struct held_file *file)
{
    if (!file || --file->holders)
        return;
    pthread_mutex_lock(&file->cache->held_lock);
    LIST_REMOVE(file, link);
    pthread_mutex_unlock(&file->cache->held_lock);
    close(file->fd);
    free(file);
}

void cache_report_damage(struct held_file *file)
{
    if (!atomic_exchange(&file->damaged, true))
        cache_invalidate(file->cache, file->slot);
}

void cache_publish(struct cache *cache, struct temp_file *temp, uint64_t slot, uint64_t version,
                   uint64_t body_size, const struct buf *record)
{
    struct trailer trailer = {MAGIC, CACHE_FORMAT, slot, version, body_size, record->size, 0};
    const uint64_t end = body_size + record->size;
    if (!temp->name[0] || record->failed || end + sizeof trailer > cache_room_for_files(cache)) {
        cache_discard(cache, temp);
        return;
    }
    /* No fsync: what a crash tears fails its checksum, and is rebuilt. */
    trailer.checksum = checksum_of(&trailer, record);
    if (write_at(temp->fd, record->data, record->size, body_size) < 0 ||
        write_at(temp->fd, &trailer, sizeof trailer, end) < 0 ||
        renameat(cache->fd, temp->name, cache->fd, name_of(slot).text) < 0) {
        warn(cache, errno);
        cache_discard(cache, temp);
        return;
    }
    temp->name[0] = '\0';
    cache_keep_within_limit(cache, end + sizeof trailer);
}

void cache_store(struct cache *cache, uint64_t slot, uint64_t version, const struct buf *record)
{
    struct temp_file temp;
    if (!create_in_cache(cache, &temp))
        return;
    cache_publish(cache, &temp, slot, version, 0, record);
    close(temp.fd);
}

void cache_remove(struct cache *cache, uint64_t slot)
{
    unlinkat(cache->fd, name_of(slot).text, 0);
}

void cache_invalidate(struct cache *cache, uint64_t slot)
{
    cache_remove(cache, slot);
    cache->epoch = (uint64_t)clock_ns(CLOCK_REALTIME);
    struct buf record = {0};
    pack_u64(&record, cache->epoch);
    cache_store(cache, EPOCH_SLOT, 0, &record);
    buf_release(&record);
}

uint64_t cache_epoch(const struct cache *cache)
{
    return cache->epoch;
}

void cache_bypass(struct cache *cache, bool on)
{
    cache->bypassed = on;
}

int cache_open_log(struct cache *cache, uint64_t slot, bool create)
{
    const int flags = O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    const int fd = openat(cache->fd, name_of(slot).text, flags | (create ? O_CREAT : 0), 0600);
    struct stat st;
    if (fd < 0 || (fstat(fd, &st) == 0 && S_ISREG(st.st_mode)))
        return fd;
    close(fd);
    return -1;
}

bool cache_has_log(struct cache *cache, int fd, uint64_t slot)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 &&
           fstatat(cache->fd, name_of(slot).text, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           opened.st_ino == named.st_ino;
}

void cache_retire_log(struct cache *cache, int fd, uint64_t slot, uint64_t older)
{
    if (cache_has_log(cache, fd, slot))
        renameat(cache->fd, name_of(slot).text, cache->fd, name_of(older).text);
}
