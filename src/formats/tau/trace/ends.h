/* Both ends of a compressed trace, and its length. It takes one pass to get them. */
#ifndef RANKFS_FORMATS_TAU_TRACE_ENDS_H
#define RANKFS_FORMATS_TAU_TRACE_ENDS_H

#include "base/byte_reader.h"

/* A zeroed one is empty. */
struct tau_ends {
    struct buf head, tail;
    uint64_t size;     /* decoded */
    struct error flaw; /* a cut, damage or limit that ended the file; its code is 0 without one */
};

/* Keeps at least `kept` bytes of each end, or all that there are. */
int tau_ends_read(struct tau_ends *ends, struct files *files, const struct input *input,
                  size_t kept, struct error *err);

/* The bytes from `offset` on, which must lie within one end. */
const char *tau_ends_at(const struct tau_ends *ends, uint64_t offset, size_t size);

void tau_ends_release(struct tau_ends *ends);

#endif
