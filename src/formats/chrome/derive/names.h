/* What PyTorch's profiler means by its categories, names and args. Nothing else knows them. */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_NAMES_H
#define RANKFS_FORMATS_CHROME_DERIVE_NAMES_H

#include "base/buf.h"
#include "model/call_kind.h"

/* If one name is in several categories, the last here decides its type. */
enum category {
    CATEGORY_OVERLAY, /* on a GPU's track, but no work of it: it repeats or comments on others */
    CATEGORY_OTHER,
    CATEGORY_PYTHON,
    CATEGORY_OPERATOR,
    CATEGORY_RUNTIME, /* a call into CUDA or HIP, which may launch something */
    CATEGORY_ANNOTATION,
    CATEGORY_KERNEL,
    CATEGORY_MEMORY /* a GPU's copy or memset */
};

enum category category_named(struct str text);

static inline bool runs_on_device(enum category category)
{
    return category >= CATEGORY_KERNEL;
}

enum role {
    ROLE_PLAIN,
    ROLE_STEP,        /* ProfilerStep#N */
    ROLE_ENQUEUE,     /* c10d::allreduce_: a rank arrives at an operation */
    ROLE_GLOO,        /* gloo:all_reduce: the operation, on a thread of its group */
    ROLE_DESCRIPTION, /* record_param_comms: its args describe the operation launched within */
    ROLE_NCCL_LAUNCH, /* nccl:all_reduce: around that launch */
    ROLE_NCCL_KERNEL, /* the operation, on a GPU */
    ROLE_BLOCKING,    /* a built-in or an operator in which a thread waits for operations */
    ROLE_BUILT_IN     /* any other of Python's */
};

enum role role_of(struct str name);

/* The N of a ROLE_STEP. */
int64_t step_number(struct str name);

/* Appends the name without what differs between steps or processes: "#12", " at 0x7fc3". */
void add_function_name(struct buf *out, struct str name);

struct call_type type_of(struct str name, enum category category);

enum pattern {
    PATTERN_ALL,    /* no member is done before all have arrived */
    PATTERN_ROOTED, /* a broadcast or the like, whose root is not recorded */
    PATTERN_SEND,
    PATTERN_RECV,
    PATTERN_NONE /* it is no operation */
};

/* Of "gloo:all_reduce", "nccl:send 0->1" or a bare "broadcast". */
enum pattern pattern_of(struct str name);

#define NO_GROUP UINT64_MAX
#define NO_PEER UINT32_MAX
#define NO_SEQUENCE INT64_MIN
#define NO_CORRELATION UINT64_MAX

struct description {
    enum pattern pattern;
    uint32_t peer;  /* a world rank */
    uint64_t group; /* as group_id (reader.h) gives it */
    int64_t sequence, bytes;
};

/* What the `text` of a slice's args says about an operation of this pattern, or of the one it
 * names. */
struct description describe(struct str text, enum pattern pattern);

/* What ties a launch to its kernels, within one file. */
uint64_t correlation_of(struct str text);

#endif
