/* Where an export goes. It is written under a draft's name beside it, and renamed when complete. */
#ifndef RANKFS_CLI_DESTINATION_H
#define RANKFS_CLI_DESTINATION_H

#include "rankfs/rankfs.h"

#include <limits.h>
#include <stdbool.h>

struct destination {
    char path[PATH_MAX];
    char folder[PATH_MAX]; /* hidden, beside `path` */
    char draft[PATH_MAX];  /* in that folder; the caller makes it, as a file or a folder */
};

/*
 * As with cp, a `wanted` that is a folder receives the export under the last name of `source`.
 * Both functions return false after complaining.
 */
bool destination_begin(struct destination *destination, const char *results,
                       struct rankfs_node *source, const char *wanted);

/* Renames the draft if it is `complete`, and leaves nothing else behind. */
bool destination_end(const struct destination *destination, bool complete);

#endif
