#include "base/input.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The memo counts in bytes; this makes its own overhead negligible. */
#define DESCRIPTOR_COST ((size_t)1 << 16)

enum {
    /* A read from the page cache takes a twentieth of this. */
    SLOW_CALL_NS = 200 * 1000,
    SLOW_BYTE_NS = 2,
    MOST_LAG = 16
};

int files_init(struct files *files, const char *results, struct error *err)
{
    files->descriptors = NULL;
    files->lag = 0;
    const int result = root_init(&files->root, results, err);
    if (result < 0)
        return result;
    const size_t kept = MIN(descriptor_limit() / 4, 4096);
    /* Once there are threads, each doubling of the kernel's table of descriptors takes many ms. */
    const int highest = fcntl(files->root.fd, F_DUPFD_CLOEXEC, (int)kept + 64);
    if (highest >= 0)
        close(highest);
    files->descriptors = memo_new(kept * DESCRIPTOR_COST, 0);
    return files->descriptors ? 0 : FAIL_MEMORY(err);
}

void files_release(struct files *files)
{
    memo_free(files->descriptors);
    root_release(&files->root);
}

bool files_are_slow(const struct files *files)
{
    return files->lag >= MOST_LAG / 2;
}

/* Threads may lose each other's steps, which does no harm to a hint. */
void files_time_read(struct files *files, int64_t began, size_t size)
{
    const int64_t taken = clock_ns(CLOCK_MONOTONIC) - began;
    const int lag = files->lag;
    if (taken > SLOW_CALL_NS + (int64_t)size * SLOW_BYTE_NS)
        files->lag = MIN(lag + 2, MOST_LAG);
    else if (lag > 0)
        files->lag = lag - 1;
}

static const char *real_path(const struct input *input)
{
    return input->resolved ? input->resolved : input->path;
}

/* Fails if the fault is ours, and none of the file's. */
static int fill(const struct files *files, struct input *input, int result, const struct stat *st,
                struct error *err)
{
    if (result == -EMFILE || result == -ENFILE || result == -ENOMEM)
        return error_code(error_set_errno(err, -result, "%s", input->path));
    input->error = result < 0             ? -result
                   : S_ISREG(st->st_mode) ? 0
                   : S_ISDIR(st->st_mode) ? EISDIR
                                          : ENODEV;
    if (input->error) {
        input->visibility.kind = VISIBLE_TO_EVERYONE; /* nothing of it is shown */
        return 0;
    }
    input->size = (uint64_t)st->st_size;
    input->sparse = (uint64_t)st->st_blocks * S_BLKSIZE + LEAST_HOLE <= input->size;
    input->inode = st->st_ino;
    input->mtime = timespec_ns(st->st_mtim);
    input->ctime = timespec_ns(st->st_ctim);
    input->visibility = visibility_of(&files->root, real_path(input), st);
    return 0;
}

int input_resolve(const struct files *files, struct input *input, struct error *err)
{
    *input = (struct input){.path = input->path};
    char real[PATH_MAX];
    struct stat st = {0};
    int result = root_resolve(&files->root, input->path, real);
    if (result == 0) {
        input->resolved = strdup(real);
        if (!input->resolved)
            return FAIL_MEMORY(err);
        result = root_lstat(&files->root, real, &st);
    }
    if (fill(files, input, result, &st, err) < 0)
        return error_code(err);
    if (!input->error)
        input->visibility =
            visibility_intersect(input->visibility, visibility_of_way_to(&files->root, real));
    return 0;
}

int input_stat(const struct files *files, struct input *input, struct error *err)
{
    *input = (struct input){.path = input->path};
    struct stat st = {0};
    const int result = root_lstat(&files->root, input->path, &st);
    if (result == 0 && S_ISLNK(st.st_mode))
        return input_resolve(files, input, err);
    return fill(files, input, result, &st, err);
}

void input_release(struct input *input)
{
    free(input->resolved);
    input->resolved = NULL;
}

uint64_t input_hash(uint64_t hash, const struct input *input)
{
    const int64_t facts[] = {input->error, (int64_t)input->size, input->mtime, input->ctime};
    return hash_bytes(hash_text(hash, input->path), facts, sizeof facts);
}

const char *input_trouble(int code)
{
    switch (code) {
    case EISDIR:
        return "is a directory, not a file";
    case ENODEV:
        return "is no regular file";
    case ELOOP:
        return "is a loop of symbolic links";
    case EXDEV:
        return "lies outside the results directory, which a shared mount leaves only with -o "
               "outside";
    case EDEADLK:
        return "leads into the mount itself";
    case EACCES:
    case EPERM:
        return "cannot be read: permission denied";
    case ENOENT:
    case ENOTDIR:
        return "is missing, or is a link to nothing";
    default:
        return "cannot be read";
    }
}

bool input_is_unreadable(const struct error *err)
{
    static const int lasting[] = {EISDIR, ENODEV, ELOOP,   EXDEV,        EDEADLK,
                                  EACCES, EPERM,  ENOTDIR, ENAMETOOLONG, ENOENT};
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (err->code == lasting[i])
            return true;
    return false;
}

static int fail_changed(const struct input *input, struct error *err)
{
    return FAIL(err, ESTALE, "%s changed while it was being read", input->path);
}

static bool looks_rewritten(const struct files *files, const struct input *input)
{
    struct stat st;
    return root_lstat(&files->root, real_path(input), &st) == 0 && st.st_ino == input->inode &&
           timespec_ns(st.st_ctim) != input->ctime && (uint64_t)st.st_size <= input->size;
}

int input_check(const struct files *files, const struct input *input, struct error *err)
{
    if (!looks_rewritten(files, input))
        return 0;
    /* An append changes the times a moment before the size. */
    const struct timespec moment = ns_timespec(50 * MILLISECOND);
    nanosleep(&moment, NULL);
    return looks_rewritten(files, input) ? fail_changed(input, err) : 0;
}

bool input_is_gone(const struct files *files, const struct input *input)
{
    if (input->error)
        return false;
    struct stat st;
    const int result = root_lstat(&files->root, real_path(input), &st);
    if (result < 0)
        return result == -ENOENT || result == -ENOTDIR;
    return st.st_ino != input->inode || (uint64_t)st.st_size < input->size;
}

int input_open(const struct files *files, const struct input *input, struct error *err)
{
    if (input->error)
        return FAIL(err, input->error, "%s %s", input->path, input_trouble(input->error));
    const int fd = root_open(&files->root, real_path(input), O_RDONLY);
    if (fd == -ENOENT || fd == -ELOOP || fd == -ENOTDIR)
        return fail_changed(input, err);
    if (fd < 0)
        return error_code(error_set_errno(err, -fd, "%s", input->path));
    struct stat st;
    if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || st.st_ino != input->inode) {
        close(fd);
        return fail_changed(input, err);
    }
    return fd;
}

struct opening {
    const struct files *files;
    const struct input *input;
};

static int open_descriptor(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct opening *opening = arg;
    int *fd = value;
    *cost = DESCRIPTOR_COST;
    *fd = input_open(opening->files, opening->input, err);
    return MIN(*fd, 0);
}

static void close_descriptor(void *value)
{
    const int *fd = value;
    if (*fd >= 0)
        close(*fd);
}

static const struct memo_type descriptor = {sizeof(int), open_descriptor, close_descriptor};

/* Each version is opened anew: only then does an NFS client drop its cached pages. */
static uint64_t descriptor_key(const struct input *input)
{
    return input_hash(input->inode, input);
}

void input_touch(struct files *files, const struct input *input)
{
    memo_put(memo_find(files->descriptors, &descriptor, descriptor_key(input)));
}

const int *input_descriptor(struct files *files, const struct input *input, struct error *err)
{
    const struct opening opening = {files, input};
    return memo_get(files->descriptors, &descriptor, descriptor_key(input), &opening, NULL, err);
}

ssize_t input_read_some(struct files *files, const struct input *input, void *bytes, size_t size,
                        uint64_t offset, struct error *err)
{
    const int64_t began = clock_ns(CLOCK_MONOTONIC);
    const int *fd = input_descriptor(files, input, err);
    if (!fd)
        return error_code(err);
    ssize_t got = read_at(*fd, bytes, size, offset);
    if (got < 0)
        got = FAIL_ERRNO(err, "%s: byte %llu", input->path, (unsigned long long)offset);
    memo_put(fd);
    files_time_read(files, began, size);
    return got;
}

int input_read(struct files *files, const struct input *input, void *bytes, size_t size,
               uint64_t offset, struct error *err)
{
    const ssize_t got = input_read_some(files, input, bytes, size, offset, err);
    if (got < 0)
        return (int)got;
    return (size_t)got == size ? 0 : fail_changed(input, err);
}

int input_load(struct files *files, const struct input *input, size_t most, struct buf *out,
               struct error *err)
{
    const size_t size = (size_t)MIN(input->size, most);
    char *room = buf_room(out, size);
    if (!room)
        return FAIL_MEMORY(err);
    const ssize_t got = input_read_some(files, input, room, size, 0, err);
    if (got < 0)
        return (int)got;
    out->size += (size_t)got;
    return 0;
}
