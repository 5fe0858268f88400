/*
 * Chooses how the kernel gets at an open file's bytes. Thread-safe.
 *
 *   backing file  It reads the file in RESULTS by itself, at the bare speed. That takes root.
 *   direct        Each read is a request. Large reads cost half as much as through the page cache,
 *                 most of whose cost is fresh memory. Reads of 4 KiB cost twice as much.
 *   page cache    It reads ahead, and keeps the pages. When a file grows, the kernel notes the new
 *                 size before it drops the last page, so a second reader can get that page's zeros.
 *
 * So a large file gets a backing file if it can. Else it is direct, unless it is lines of text,
 * which tools such as awk read 4 KiB at a time. A file that may be growing is direct at any size.
 * No choice takes mmap away from a reader.
 */
#ifndef RANKFS_FUSE_CACHING_H
#define RANKFS_FUSE_CACHING_H

#include "fuse/session.h"

/* Before mounting. */
void caching_want_features(struct session *session);

/* Each sets the flags in `info`. The second is for a file of RESULTS, which is open as `fd`. */
void caching_choose_merged(struct session *session, struct rankfs_node *node,
                           struct fuse_file_info *info);
void caching_choose_real(struct session *session, fuse_ino_t id, int fd,
                         struct fuse_file_info *info);

/* When a handle is freed. */
void caching_release(struct session *session, const struct handle *handle);

/*
 * How long the kernel may trust the attributes of a file that changes in place. Only the page cache
 * ends a read at the size that the kernel knows, and tail -f takes a size below what it has read
 * for a truncation. So this is 0 while the file is read in another way.
 */
double caching_attr_timeout(struct session *session, fuse_ino_t id);

/* Raises st_blksize of a huge file, since cat and cp choose the size of their reads by it. */
void caching_advise(struct stat *st);

#endif
