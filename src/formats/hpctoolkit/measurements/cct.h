/*
 * One worker's calling context tree, as its file has it: addresses, not yet names. Every version of
 * profile, and a flat one, is read into this one form.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_CCT_H
#define RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_CCT_H

#include "base/array.h"
#include "base/input.h"
#include "base/map.h"
#include "run/problem.h"

#define LARGEST_PROFILE ((uint64_t)2 << 30)

/* The `module` of a node that is in none. Its address is then a placeholder. */
#define NO_MODULE UINT32_MAX

/* Placeholders are eight ASCII characters. The older versions' few are translated to these. */
#define PLACEHOLDER_ROOT UINT64_C(0x5e5072696d617279)    /* ^Primary */
#define PLACEHOLDER_PARTIAL UINT64_C(0x5e5061727469616c) /* ^Partial */
#define PLACEHOLDER_OUTSIDE UINT64_C(0x2a556e6e6f726d20) /* *Unnorm */

struct cct_node {
    uint32_t parent;  /* an earlier node's index + 1, or 0 */
    uint32_t module;  /* an index into `modules`, or NO_MODULE */
    uint64_t address; /* of a call, inside the instruction */
};

struct cct_metric {
    struct str name;
    struct str formula; /* empty, unless it has no values but is computed from the others */
    uint64_t period;
    bool real;         /* stored as a double */
    bool per_function; /* its values belong to a whole GPU kernel, not to a line */
};

struct cct_value {
    uint32_t node, metric;
    double amount; /* scaled by the period; finite and not 0 */
};

struct cct_header {
    unsigned version;   /* like 400; 0 if nothing could be read */
    struct str program; /* its name, without a folder */
    uint64_t rank, thread;
    uint64_t last_time; /* of its trace, in the trace's unit; 0 if unknown */
    uint64_t disorder;  /* by how many places trace records may be out of order */
    enum {
        DEVICE_UNKNOWN,
        DEVICE_CPU,
        DEVICE_GPU
    } device;
    uint64_t gpu_context, gpu_stream;
};

/* A zeroed one is empty. Its strings point into `bytes`. */
struct cct {
    struct buf bytes;
    struct cct_header header;
    ARRAY(struct str) modules;        /* their paths; those of all epochs, so with repeats */
    ARRAY(struct cct_metric) metrics; /* likewise; a formula's #n counts from the first */
    ARRAY(struct cct_node) nodes;
    ARRAY(struct cct_value) values;
    struct map ids; /* from the id that a trace uses to the node's index + 1 */
    bool whole;     /* it was read to its end */
};

/* Fills the empty `cct` with all that comes before any damage, which is added to `problems`. */
int cct_read(struct cct *cct, struct files *files, const struct input *input,
             struct problems *problems, struct error *err);

/* Only the header, as far as its pairs go; silently nothing if there is none. */
int cct_read_header(struct cct *cct, struct files *files, const struct input *input,
                    struct error *err);

void cct_release(struct cct *cct);

/*
 * A trace's time in nanoseconds, or -1 if it is too large. No trace gives its unit: the version of
 * its profile does, or if that is 0, the size of the number.
 */
int64_t trace_time_ns(uint64_t time, unsigned profile_version);

#endif
