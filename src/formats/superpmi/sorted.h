/* A finished list of contexts in ascending order, which need not fit in memory. */
#ifndef RANKFS_FORMATS_SUPERPMI_SORTED_H
#define RANKFS_FORMATS_SUPERPMI_SORTED_H

#include "base/scratch.h"
#include "formats/superpmi/contexts.h"

#include <sys/types.h>

enum {
    SPMI_MOST_DIGITS = 10
};

/* A zeroed one is empty. Any number of threads may read it once it is filled. */
struct spmi_sorted {
    struct scratch numbers; /* set its `room` to keep more of them in memory */
    size_t count;
    bool irregular; /* it has repeats or a 0, which `superpmi -c` refuses */
    uint64_t hash;

    /* Private: */
    uint32_t last;
    size_t by_digits[SPMI_MOST_DIGITS]; /* how many have 1, 2, ... digits */
};

/* Appends sorted contexts, of which none is below its last one. */
int spmi_sorted_add(struct spmi_sorted *sorted, const struct spmi_contexts *more,
                    struct error *err);
/* Fills an empty one, by taking over the memory of sorted contexts. Those are left empty. */
void spmi_sorted_adopt(struct spmi_sorted *sorted, struct spmi_contexts *contexts);

/* Replaces `out` by up to `most` contexts from the index `first` on. */
int spmi_sorted_read(const struct spmi_sorted *sorted, size_t first, size_t most,
                     struct spmi_contexts *out, struct error *err);
/* How often it has the context. */
ssize_t spmi_sorted_count(const struct spmi_sorted *sorted, uint64_t context, struct error *err);

/* Where a line starts in its .mcl file. That of line `count` is the file's size. */
uint64_t spmi_sorted_offset(const struct spmi_sorted *sorted, size_t line);
/* The line that holds this byte of the file, or the count. */
size_t spmi_sorted_line(const struct spmi_sorted *sorted, uint64_t offset);

#endif
