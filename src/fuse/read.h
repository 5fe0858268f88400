/* Answers reads, with no copy in the daemon where that can be avoided. */
#ifndef RANKFS_FUSE_READ_H
#define RANKFS_FUSE_READ_H

#include "fuse/session.h"

/* Hold the handle: its release may come as soon as the reply is out. */
void reply_read(fuse_req_t request, const struct handle *handle, size_t size, off_t offset);

#endif
