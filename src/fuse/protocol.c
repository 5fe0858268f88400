#include "fuse/protocol.h"

#include "base/io.h"
#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* From version 7.40 of the protocol, which <linux/fuse.h> may be older than. */
struct backing_map {
    int32_t fd;
    uint32_t flags;
    uint64_t padding;
};
#define BACKING_OPEN _IOW(229, 1, struct backing_map)
#define BACKING_CLOSE _IOW(229, 2, uint32_t)

/* libfuse's own calls for these two log each refusal, and need a request. */
int backing_open(struct fuse_session *fuse, int fd)
{
    const int backing = ioctl(fuse_session_fd(fuse), BACKING_OPEN, &(struct backing_map){fd});
    return backing < 0 ? -errno : backing;
}

void backing_close(struct fuse_session *fuse, int backing)
{
    ioctl(fuse_session_fd(fuse), BACKING_CLOSE, &backing);
}

#ifdef FUSE_CAP_PASSTHROUGH

void protocol_begin(struct fuse_session *fuse, struct features *features)
{
    (void)fuse;
    (void)features;
}

static void ask(struct fuse_conn_info *connection, atomic_bool *feature, unsigned capability)
{
    *feature = *feature && connection->capable & capability;
    connection->want |= *feature ? capability : 0;
}

void protocol_init(struct fuse_conn_info *connection, struct features *features)
{
    ask(connection, &features->maps_direct, FUSE_CAP_DIRECT_IO_ALLOW_MMAP);
    ask(connection, &features->backing_files, FUSE_CAP_PASSTHROUGH);
}

int backing_reply_open(fuse_req_t request, const struct fuse_file_info *info, int backing)
{
    struct fuse_file_info backed = *info;
    backed.backing_id = backing;
    return fuse_reply_open(request, &backed);
}

#else

enum {
    HAS_FLAGS2 = 1 << 30,
    FLAGS2_DIRECT_IO_ALLOW_MMAP = 1 << 4,
    FLAGS2_PASSTHROUGH = 1 << 5,
    OPEN_PASSTHROUGH = 1 << 7
};

struct init_request {
    struct fuse_in_header header;
    uint32_t major, minor, max_readahead, flags, flags2;
};

struct init_reply {
    struct fuse_out_header header;
    uint32_t major, minor, max_readahead, flags, limits[4], flags2, max_stack_depth, unused[6];
};

struct open_reply {
    uint64_t handle;
    uint32_t flags;
    int32_t backing;
};

static uint32_t flags2_to_ask(const struct init_request *init, const struct features *features)
{
    if (init->header.opcode != FUSE_INIT || !(init->flags & HAS_FLAGS2))
        return 0;
    return init->flags2 & ((features->maps_direct ? FLAGS2_DIRECT_IO_ALLOW_MMAP : 0U) |
                           (features->backing_files ? FLAGS2_PASSTHROUGH : 0U));
}

/* Lets libfuse answer into memory, and returns the size of that. If 0, it has answered itself. */
static size_t intercept(struct fuse_session *fuse, const struct fuse_buf *request,
                        struct init_reply *reply)
{
    const int device = fuse_session_fd(fuse), saved = fcntl(device, F_DUPFD_CLOEXEC, 0);
    const int memory = open_in_memory("reply", STR(""));
    const bool diverted = saved >= 0 && memory >= 0 && dup3(memory, device, O_CLOEXEC) >= 0;
    fuse_session_process_buf(fuse, request);
    const ssize_t size = diverted ? read_at(memory, reply, sizeof *reply, 0) : 0;
    if (diverted)
        dup3(saved, device, O_CLOEXEC);
    if (saved >= 0)
        close(saved);
    if (memory >= 0)
        close(memory);
    return size > 0 ? (size_t)size : 0;
}

/* Returns those of `flags2` that the kernel was told. */
static uint32_t answer_init(struct fuse_session *fuse, const struct fuse_buf *request,
                            uint32_t flags2)
{
    struct init_reply reply = {0};
    const size_t size = intercept(fuse, request, &reply);
    reply.flags |= HAS_FLAGS2;
    reply.flags2 |= flags2;
    reply.max_stack_depth = flags2 & FLAGS2_PASSTHROUGH ? 1 : 0;
    if (size && write_all(fuse_session_fd(fuse), &reply, size) < 0)
        fuse_session_exit(fuse);
    return size == sizeof reply ? flags2 : 0;
}

void protocol_begin(struct fuse_session *fuse, struct features *features)
{
    struct fuse_buf request = {0};
    const int size = fuse_session_receive_buf(fuse, &request);
    const uint32_t wanted =
        size >= (int)sizeof(struct init_request) ? flags2_to_ask(request.mem, features) : 0;
    const uint32_t agreed = wanted ? answer_init(fuse, &request, wanted) : 0;
    if (!wanted && size > 0)
        fuse_session_process_buf(fuse, &request);
    features->maps_direct = agreed & FLAGS2_DIRECT_IO_ALLOW_MMAP;
    features->backing_files = agreed & FLAGS2_PASSTHROUGH;
    free(request.mem);
}

void protocol_init(struct fuse_conn_info *connection, struct features *features)
{
    (void)connection;
    (void)features;
}

int backing_reply_open(fuse_req_t request, const struct fuse_file_info *info, int backing)
{
    const struct open_reply reply = {
        info->fh, OPEN_PASSTHROUGH | (info->direct_io ? FOPEN_DIRECT_IO : 0), backing};
    return fuse_reply_buf(request, (const char *)&reply, sizeof reply);
}

#endif
