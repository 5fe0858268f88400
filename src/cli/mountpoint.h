/* Mount points. Each function complains before it returns false. */
#ifndef RANKFS_CLI_MOUNTPOINT_H
#define RANKFS_CLI_MOUNTPOINT_H

#include <limits.h>
#include <stdbool.h>

/* Makes sure that `path` can be mounted on, clearing away the remains of a killed daemon. */
bool mountpoint_prepare(const char *path, char absolute[static PATH_MAX]);

#endif
