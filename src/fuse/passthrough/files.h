/* Open files and folders of RESULTS. */
#ifndef RANKFS_FUSE_PASSTHROUGH_FILES_H
#define RANKFS_FUSE_PASSTHROUGH_FILES_H

#include "fuse/passthrough/call.h"

/*
 * Makes a handle for a pinned inode that is open as `fd`, and puts it into `info`. It takes over
 * `fd`, also on failure, which becomes the call's error.
 */
struct handle *real_file_open(struct call *call, struct inode *inode, int fd,
                              struct fuse_file_info *info);

#endif
