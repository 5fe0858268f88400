/*
 * Two features of the kernel that libfuse knows only since 3.17. New kernels often come with an
 * older one, as in Ubuntu 24.04 or in a container. There, this speaks to the kernel itself.
 */
#ifndef RANKFS_FUSE_PROTOCOL_H
#define RANKFS_FUSE_PROTOCOL_H

#include <fuse_lowlevel.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Set those that are wanted. By the first request, those that the kernel lacks are cleared. */
struct features {
    atomic_bool maps_direct;   /* a file that bypasses the page cache can be mapped; Linux 6.6 */
    atomic_bool backing_files; /* the kernel can read a file of ours by itself; Linux 6.9 */
};

/* Call both: the first after mounting and before serving, the second in the handler of init. */
void protocol_begin(struct fuse_session *fuse, struct features *features);
void protocol_init(struct fuse_conn_info *connection, struct features *features);

/* Registers an open file with the kernel, which takes root. Its id, or a negative errno. */
int backing_open(struct fuse_session *fuse, int fd);
void backing_close(struct fuse_session *fuse, int backing);

/* As fuse_reply_open. With direct_io, the backing file serves only mmap. */
int backing_reply_open(fuse_req_t request, const struct fuse_file_info *info, int backing);

#endif
