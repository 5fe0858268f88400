/*
 * What the GPUs spent their time on. A memo value. Times are in nanoseconds.
 *
 * A GPU runs several streams at once, so its times are unions and not sums:
 *
 *     stream 7     gemm 0..6              gemm 9..10
 *     stream 20          all_reduce 4..8
 *
 *     span 10, idle 1, compute 7, communication 4, of which 2 are overlapped
 */
#ifndef RANKFS_ANALYSIS_GPU_USAGE_H
#define RANKFS_ANALYSIS_GPU_USAGE_H

#include "analysis/trace/timeline.h"

enum kernel_kind {
    KERNEL_COMPUTE,
    KERNEL_COMMUNICATION,
    KERNEL_MEMORY, /* a copy or a memset */
    KERNEL_KINDS
};

struct device_time {
    uint32_t rank, device;
    int64_t span, idle; /* from its first kernel's start to its last one's end */
    int64_t busy[KERNEL_KINDS];
    int64_t overlapped; /* both communication and compute */
};

/* Over the ranks that have used a GPU; one without this kernel counts as 0. */
struct kernel_time {
    uint32_t name;
    enum kernel_kind kind;
    uint64_t calls;
    int64_t total, least, most;
    uint32_t busiest_rank; /* the first that has `most` */
    size_t rank_count;     /* how many have it */
};

struct gpu_usage {
    const struct timeline *timeline;   /* pinned */
    size_t rank_count;                 /* that have used a GPU */
    ARRAY(struct device_time) devices; /* by rank and device */
    ARRAY(struct kernel_time) kernels; /* the largest total first */
};

/* Of a run that has a trace. Pinned, or NULL. */
const struct gpu_usage *gpu_usage_get(const struct scope *scope, struct error *err);

/* The share of its communication that compute covers; NaN if it has none. */
double device_overlap(const struct device_time *device);

const char *kernel_kind_name(enum kernel_kind kind);

#endif
