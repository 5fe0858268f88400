/* One worker's replay log, as read. */
#ifndef RANKFS_FORMATS_CILK_LOG_H
#define RANKFS_FORMATS_CILK_LOG_H

#include "formats/cilk/spill.h"

/* What a problem means for replay. */
enum cilk_effect {
    CILK_FATAL, /* the set cannot replay */
    CILK_RISKY, /* replay/ loads, but may hang */
    CILK_FIXED, /* it stops the original files, but not replay/ */
    CILK_HARMLESS,
    CILK_EFFECTS
};

/* A zeroed one is that of a missing file. */
struct cilk_log {
    const struct input *input; /* borrowed */
    struct cilk_batch held;    /* its records, unless the recording has spilled */
    size_t record_count;
    size_t records_before; /* in the logs of lower workers */
    enum cilk_type first_type;
    uint32_t highest_victim; /* of those that have a file */
    struct cilk_line header; /* its first, if header_line is not 0; without the pedigree */
    uint32_t header_line;
    struct problems problems[CILK_EFFECTS];
};

/* Fills a log that has only its `input`. `files` is one more than the highest file's number. */
int cilk_log_read(struct cilk_log *log, uint32_t worker, uint32_t files, struct cilk_spill *spill,
                  struct error *err);
size_t cilk_log_cost(const struct cilk_log *log);
void cilk_log_release(struct cilk_log *log);

#endif
