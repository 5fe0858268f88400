/* Mount points. */
#ifndef RANKFS_CLI_MOUNTPOINT_H
#define RANKFS_CLI_MOUNTPOINT_H

#include <limits.h>
#include <stdbool.h>

/* Makes sure that `path` can be mounted on, or complains. Clears away a killed daemon's remains. */
bool mountpoint_prepare(const char *path, char absolute[static PATH_MAX]);

/* True if the topmost mount there is one of rankfs. */
bool mountpoint_is_ours(const char *absolute);

/* False also if that cannot be told. */
bool mountpoint_has_files(const char *path);

#endif
