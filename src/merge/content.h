/* The bytes of one version of one merged file. Thread-safe. */
#ifndef RANKFS_MERGE_CONTENT_H
#define RANKFS_MERGE_CONTENT_H

#include "base/input.h"

/* Some of those bytes, lent without a copy. */
struct chunk {
    struct str bytes; /* empty only at the end of the file */
    const void *pin;  /* a memo value to put when done, or NULL */
};

/* Takes a file's bytes in order. */
struct sink {
    int (*write)(void *arg, const void *bytes, size_t size); /* 0, 1 to end early, or -errno */
    void *arg;
    uint64_t sent;
    bool done; /* it has all bytes, or wants no more */
};

/* Accepts no bytes. */
int sink_write(struct sink *sink, struct str bytes, struct error *err);

struct content;

struct content_ops {
    /* Exact. The first call may take a pass over the inputs. */
    int (*size)(struct content *content, uint64_t *size, struct error *err);
    /* As many bytes from `offset` on as lie together. Reading in order never needs the size. */
    int (*chunk)(struct content *content, uint64_t offset, struct chunk *chunk, struct error *err);
    void (*close)(struct content *content);
    /* Optional: the long work that reading needs and the size does not. Called at each open. */
    int (*prepare)(struct content *content, struct error *err);
};

/* The first member of each kind of content. */
struct content {
    const struct content_ops *ops;
    /*
     * Stands for the bytes. If a content is dropped and built again from an input that was
     * rewritten meanwhile, this differs, and a reader gets an error instead of a mixture.
     */
    uint64_t fingerprint;
    size_t cost; /* about how much memory it holds */
};

/* Takes over the buffer's memory, also on failure. */
struct content *content_from_buf(struct buf *bytes, struct error *err);

void content_close(struct content *content); /* accepts NULL */

#endif
