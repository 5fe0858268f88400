#include "fuse/read.h"

#include "base/array.h"
#include "fuse/passthrough/call.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_CHUNKS = 4
};

/* The answer to a read, in chunks that the library lends. Beyond a few, they are copied. */
struct reply {
    fuse_req_t request;
    struct rankfs_file *file;
    uint64_t offset;
    size_t left;
    struct iovec chunks[MOST_CHUNKS + 1];
    int count;
};

static void answer(struct reply *reply);

/* A chunk is lent only for this call, so the rest of the answer is gathered and sent within it. */
static int take_chunk(void *arg, const void *bytes, size_t size)
{
    struct reply *reply = arg;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an iovec has no const, but is only read */
    reply->chunks[reply->count++] = (struct iovec){(void *)(uintptr_t)bytes, size};
    reply->offset += size;
    reply->left -= size;
    answer(reply);
    return 1;
}

static void answer(struct reply *reply)
{
    struct rankfs_error err = {ENOMEM, "out of memory"};
    char *rest = NULL;
    int64_t got = 0;
    if (reply->left && reply->count < MOST_CHUNKS) {
        got = rankfs_file_send(reply->file, reply->offset, reply->left, take_chunk, reply, &err);
        if (got > 0)
            return;
    } else if (reply->left) {
        rest = malloc(reply->left);
        got = rest ? rankfs_file_read(reply->file, rest, reply->left, reply->offset, &err) : -1;
        reply->chunks[reply->count++] = (struct iovec){rest, (size_t)MAX(got, 0)};
    }
    if (got < 0)
        reply_error(reply->request, &err);
    else
        fuse_reply_iov(reply->request, reply->chunks, reply->count);
    free(rest);
}

/* By splice, if that is on. */
static void reply_from_file(fuse_req_t request, int fd, size_t size, off_t offset)
{
    struct fuse_bufvec source = FUSE_BUFVEC_INIT(size);
    source.buf[0].flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK | FUSE_BUF_FD_RETRY;
    source.buf[0].fd = fd;
    source.buf[0].pos = offset;
    fuse_reply_data(request, &source, 0);
}

static void read_mirrored(fuse_req_t request, struct rankfs_file *file, size_t size, off_t offset)
{
    struct rankfs_error err;
    const int fd = rankfs_file_descriptor(file, &err);
    if (fd < 0) {
        reply_error(request, &err);
        return;
    }
    reply_from_file(request, fd, size, offset);
    close(fd);
}

void reply_read(fuse_req_t request, const struct handle *handle, size_t size, off_t offset)
{
    if (handle->real)
        reply_from_file(request, handle->real->fd, size, offset);
    else if (handle->mirrored)
        read_mirrored(request, handle->file, size, offset);
    else
        answer(&(struct reply){request, handle->file, (uint64_t)offset, size});
}
