/*
 * Input files, each as it was at one moment, read through a pool of descriptors. Thread-safe.
 * They are read with pread and never mapped, because jobs truncate them.
 */
#ifndef RANKFS_BASE_INPUT_H
#define RANKFS_BASE_INPUT_H

#include "base/buf.h"
#include "base/memo.h"
#include "base/visibility.h"

#include <stdatomic.h>
#include <sys/types.h>

struct files {
    struct root root;
    struct memo *descriptors;
    atomic_int lag; /* rises with each slow read, and falls with each quick one */
};

/* A smaller hole in a file is read like any other bytes. See base/holes.h. */
#define LEAST_HOLE ((uint64_t)16 << 20)

struct input {
    const char *path; /* borrowed; as found: relative to RESULTS, or absolute */
    char *resolved;   /* owned; the real path if a symlink leads there, else NULL */
    int error;        /* why it cannot be read, as an errno; see input_trouble. Else 0 */
    bool sparse;      /* it takes so little disk space that it may have such a hole */
    uint64_t size, inode;
    int64_t mtime, ctime;
    struct visibility
        visibility; /* of the file, and of the way to it if that is through a symlink */
};

int files_init(struct files *files, const char *results, struct error *err);
void files_release(struct files *files);

/* True while reads have mostly been waiting, as on a network filesystem: overlap them then. */
bool files_are_slow(const struct files *files);
/* For a read that does not go through input_read. `began` is on the monotonic clock. */
void files_time_read(struct files *files, int64_t began, size_t size);

/*
 * Both fill `input` from its `path`, and fail only for lack of memory or descriptors: a file that
 * is missing or no regular file gets `error` and size 0. The first costs one system call, and is
 * for a name from a listing. The second is for any path, such as one that a measurement names.
 */
int input_stat(const struct files *files, struct input *input, struct error *err);
int input_resolve(const struct files *files, struct input *input, struct error *err);
void input_release(struct input *input);

/* Extends `hash` by all that changes when the file does. */
uint64_t input_hash(uint64_t hash, const struct input *input);

/* Words an input's `error`, or the code of a failed read, for a problem's message. */
const char *input_trouble(int code);

/*
 * True for the error of a read that will fail again for as long as the input stays as it is: a
 * problem of that input. Any other error must fail the request, and must not be cached.
 */
bool input_is_unreadable(const struct error *err);

/* ESTALE if the file has been written to since, and is no longer than it was. */
int input_check(const struct files *files, const struct input *input, struct error *err);

/* True if the file has been removed, replaced or cut short since. */
bool input_is_gone(const struct files *files, const struct input *input);

/* If the file is open, counts it as just used. */
void input_touch(struct files *files, const struct input *input);

/* Exactly `size` bytes. ESTALE if the file has been replaced or cut short. */
int input_read(struct files *files, const struct input *input, void *bytes, size_t size,
               uint64_t offset, struct error *err);

/* Up to `size` bytes of the file as it is now, and how many there were. */
ssize_t input_read_some(struct files *files, const struct input *input, void *bytes, size_t size,
                        uint64_t offset, struct error *err);

/* Appends the first `most` bytes, or as many as there are. */
int input_load(struct files *files, const struct input *input, size_t most, struct buf *out,
               struct error *err);

/* The pool's descriptor, pinned; or NULL. Others share it, so its position means nothing. */
const int *input_descriptor(struct files *files, const struct input *input, struct error *err);

/* A descriptor of its own, for a library that wants one. The caller closes it. */
int input_open(const struct files *files, const struct input *input, struct error *err);

#endif
