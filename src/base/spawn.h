/*
 * Runs a program whose bytes are in memory, so that nothing has to be installed beside the library.
 * A bare fork would not do: another thread may hold a lock, which stays locked in the child.
 * Thread-safe. On failure each returns -1 and sets errno.
 */
#ifndef RANKFS_BASE_SPAWN_H
#define RANKFS_BASE_SPAWN_H

#include "base/str.h"

#include <sys/types.h>

enum {
    FIRST_PASSED_FD = 3,
    MOST_PASSED_FDS = 4
};

/*
 * The child has `fds` as its descriptors from FIRST_PASSED_FD on. It inherits others too, and
 * closes them itself. Needs /proc. The caller waits for the process, whose id is returned.
 */
pid_t spawn_image(const char *name, struct str image, const int *fds, size_t count);

/* A descriptor for a file in memory that holds these bytes, at offset 0. */
int open_in_memory(const char *name, struct str bytes);

#endif
