/* One rank while it is being derived, and its recorded calls. Not thread-safe. */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_SLICES_H
#define RANKFS_FORMATS_CHROME_DERIVE_SLICES_H

#include "base/map.h"
#include "formats/chrome/derive/job.h"

/* What is known of a name that the rank has recorded. */
struct draft_name {
    struct str text; /* borrowed from the recorded trace */
    enum role role;
    enum category category;
    bool has_operations;

    /* Set by draft_name_functions, as ids in `functions`: */
    uint32_t function;
    uint32_t wait; /* in which a thread awaits the operations of this name, on another thread */
};

/* Zero it, and set the first three. The rank must have no steps or operations yet. */
struct rank_draft {
    struct env *env;
    const struct job *job;
    struct job_rank rank;

    uint32_t main_track;
    ARRAY(struct draft_name) names; /* as they appear, so that no other rank has a say in it */
    struct trace functions;         /* has only names: those of the derived events */
    uint32_t starts[PATTERN_NONE];  /* the calls that begin operations, by pattern */
    uint32_t pause;                 /* stands for the time between two recordings */

    /* Private: */
    struct map name_at; /* from a name of the recorded trace to an index + 1 */
};

/* A call with both its ends. */
struct slice {
    int64_t start, end;
    uint64_t correlation; /* of a launch or what it launched; unique within the rank */
    uint32_t name;        /* an index into the draft's */
    uint32_t track;
    enum category category;
};

/* `args` is empty unless the slice is, or describes, an operation. */
typedef int slice_visitor(void *arg, const struct slice *slice, struct str args, struct error *err);
/* The slice of a counter's value takes no time. */
typedef int value_visitor(void *arg, const struct slice *slice, double value, struct error *err);

/*
 * Gives the slices but for overlays, lane by lane and as they end; and the values of counters,
 * unless `take_value` is NULL. The first reading fills in the draft's names.
 */
int draft_read(struct rank_draft *draft, slice_visitor *take_slice, value_visitor *take_value,
               void *arg, struct error *err);

/* Call it once the names' categories and operations are known. */
int draft_name_functions(struct rank_draft *draft, struct error *err);

void draft_release(struct rank_draft *draft);

#endif
