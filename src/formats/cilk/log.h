/* One worker's replay log, as read. */
#ifndef RANKFS_FORMATS_CILK_LOG_H
#define RANKFS_FORMATS_CILK_LOG_H

#include "formats/cilk/line.h"
#include "run/memory_limit.h"

/* What a problem means for replay. */
enum cilk_effect {
    CILK_FATAL, /* the set cannot replay */
    CILK_RISKY, /* replay/ loads, but may hang */
    CILK_FIXED, /* it stops the original files, but not replay/ */
    CILK_HARMLESS,
    CILK_EFFECTS
};

struct cilk_record {
    const char *key; /* see cilk_put_key; it lives in its log's arena */
    /* Of a Steal: the Orphaned that stands for the same spawn, in any log; or NULL. */
    const struct cilk_record *orphan;
    uint32_t worker, line;
    uint32_t victim;      /* of a Steal */
    uint32_t victim_line; /* of a Steal: the Orphaned that the runtime marks for it, or 0 */
    enum cilk_type type;
    bool matched; /* of an Orphaned: the runtime marks it, and so replays it */
    bool paired;  /* of an Orphaned: it is some Steal's `orphan` */
};

/* A zeroed one is that of a missing file. */
struct cilk_log {
    const struct input *input; /* borrowed */
    ARRAY(struct cilk_record) records;
    size_t records_before; /* in the logs of lower workers */
    struct arena keys;
    struct cilk_line header; /* its first, if header_line is not 0; without the pedigree */
    uint32_t header_line;
    struct problems problems[CILK_EFFECTS];
};

enum {
    CILK_SORTING_COST = 32 /* bytes for each record, while cilk_sort is at work */
};

/* Fills a log that has only its `input`, and claims what its records will need at most. */
int cilk_log_read(struct cilk_log *log, uint32_t worker, struct memory_limit *limit,
                  struct error *err);
size_t cilk_log_cost(const struct cilk_log *log);
void cilk_log_release(struct cilk_log *log);

#endif
