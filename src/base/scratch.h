/*
 * Bytes that are appended and later read back: in memory while they are few, and then in a file
 * without a name in $TMPDIR. Reading is thread-safe once the appending is over.
 */
#ifndef RANKFS_BASE_SCRATCH_H
#define RANKFS_BASE_SCRATCH_H

#include "base/buf.h"

/* A zeroed one is empty. */
struct scratch {
    struct buf tail;  /* the bytes behind those in the file */
    uint64_t written; /* bytes in the file */
    int fd;
    bool has_file;
    size_t room; /* optional: so many bytes count as few */
};

static inline uint64_t scratch_size(const struct scratch *scratch)
{
    return scratch->written + scratch->tail.size;
}

int scratch_add(struct scratch *scratch, const void *bytes, size_t size, struct error *err);
/* Makes an empty one take over these bytes, and hold them in memory however many they are. */
void scratch_adopt(struct scratch *scratch, struct buf bytes);
/* Empties it, and keeps its memory and its file. */
static inline void scratch_clear(struct scratch *scratch)
{
    scratch->written = scratch->tail.size = 0;
}

/* All of the range must have been added. */
int scratch_read(const struct scratch *scratch, void *bytes, size_t size, uint64_t offset,
                 struct error *err);

/* For a memo. A descriptor counts as several megabytes, so that few stay open. */
size_t scratch_cost(const struct scratch *scratch);
void scratch_release(struct scratch *scratch);

#endif
