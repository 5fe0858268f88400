/* Reads one worker's trace in bounded memory, and gives its records in the order of time. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_TRACE_SAMPLES_H
#define RANKFS_FORMATS_HPCTOOLKIT_TRACE_SAMPLES_H

#include "base/byte_reader.h"
#include "base/clock.h"
#include "formats/hpctoolkit/measurements/cct.h"
#include "run/env.h"

#define MOST_DISORDER ((uint64_t)1 << 20)

/* By how much a record that came out of order may follow the one that was written last. */
#define DISORDER_SLACK (60 * SECOND)

struct sample {
    int64_t time; /* in nanoseconds since 1970; never falls */
    uint64_t offset;
    uint32_t id; /* of its call path */
};

/* Set the first four, and for anything but an .hpctrace file `read` too. Zero the rest. */
struct samples {
    struct env *env;
    const struct input *input;
    const struct cct_header *profile; /* zeroed if there is none */
    struct problems *problems;

    /* Passes up to `most` records to samples_add, with room made, and sets `exhausted`. */
    int (*read)(struct samples *samples, uint64_t most, struct error *err);
    void *source; /* for `read` */
    bool exhausted;
    struct buf bytes; /* scratch */

    ARRAY(struct sample) batch; /* the first `ready` are the current ones */
    size_t ready;
    bool intervals; /* each record starts an operation of its own, as on a GPU stream */
    bool cut_short;

    /* Private: */
    struct byte_reader reader;
    uint64_t record_size, late;
    int64_t floor;
};

/* 1 with a batch, which may be empty, or 0 at the end. Damage is added to the problems. */
int samples_next(struct samples *samples, struct error *err);

/* For `read`: appends it to the batch, or reports the `recorded` time as impossible. */
void samples_add(struct samples *samples, struct sample sample, uint64_t recorded, bool plausible);

void samples_release(struct samples *samples);

#endif
