/*
 * The progress of a rank that has a GPU. The CPU runs ahead, so what holds the rank up is:
 *
 *     while a kernel or a copy runs        that, within the calls that launched it
 *     else, until an operation has ended   the wait for that
 *     else, if the next one is launched    the calls that launched it
 *     else                                 whatever the main thread is doing
 *
 * Not thread-safe. Lack of memory fails the paths.
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_DEVICE_H
#define RANKFS_FORMATS_CHROME_DERIVE_DEVICE_H

#include "formats/chrome/derive/writer.h"

/* Where in the program the host is. */
struct origin {
    uint32_t path, step;
};

struct kernel {
    int64_t start, end;
    uint64_t correlation;
    uint32_t function;
};

/* Zero it, and set the first three. */
struct device {
    struct job_rank *rank; /* its steps get the times at which the GPU works on them */
    struct paths *paths;
    struct writer *writer;

    /* Private: */
    ARRAY(struct kernel) kernels; /* and copies, but not NCCL's */
    size_t next;
    struct map launches; /* from a correlation to its origin */
    uint32_t steps_begun;
};

/* First add all kernels, in any order; then start. */
void device_add(struct device *device, struct kernel kernel);
void device_start(struct device *device);

/* Then these, in the order of time. The main thread has been at `host` since the last call. */
void device_advance(struct device *device, int64_t until, struct origin host);
void device_launch(struct device *device, uint64_t correlation, struct origin origin);

/* Goes on until the GPU is done. */
void device_finish(struct device *device);
void device_release(struct device *device);

#endif
