/* The options of a mount: which there are, and what becomes of each. */
#ifndef RANKFS_FUSE_OPTIONS_H
#define RANKFS_FUSE_OPTIONS_H

#include "fuse/server.h"

#include <fuse_lowlevel.h>

/* What libfuse takes in other ways than as an argument, or not at all. */
struct mount_choices {
    bool clone_fd, nosymfollow;
    unsigned idle_threads, threads, max_read;
};

/* False if memory is out. Free the arguments either way. */
bool mount_options_sort(const struct server_setup *setup, struct fuse_args *arguments,
                        struct mount_choices *choices);

#endif
