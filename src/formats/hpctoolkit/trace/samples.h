/* Reads an .hpctrace file in bounded memory, and gives its records in the order of time. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_TRACE_SAMPLES_H
#define RANKFS_FORMATS_HPCTOOLKIT_TRACE_SAMPLES_H

#include "base/byte_reader.h"
#include "formats/hpctoolkit/measurements/cct.h"
#include "run/env.h"

#define MOST_DISORDER ((uint64_t)1 << 20)

struct sample {
    int64_t time; /* in nanoseconds since 1970; never falls */
    uint64_t offset;
    uint32_t id; /* of its call path */
};

/* Set the first four, and zero the rest. */
struct samples {
    struct env *env;
    const struct input *input;
    const struct cct_header *profile; /* zeroed if there is none */
    struct problems *problems;

    ARRAY(struct sample) batch; /* the first `ready` are the current ones */
    size_t ready;
    bool intervals; /* each record starts an operation of its own, as on a GPU stream */
    bool cut_short;

    /* Private: */
    struct byte_reader reader;
    bool exhausted;
    uint64_t record_size, late;
    int64_t floor;
    struct buf bytes;
};

/* 1 with a batch, which may be empty, or 0 at the end. Damage is added to the problems. */
int samples_next(struct samples *samples, struct error *err);
void samples_release(struct samples *samples);

#endif
