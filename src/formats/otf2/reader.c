#include "formats/otf2/reader.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10,
    CANCEL_CHECK_MS = 100
};

static const uint8_t least_words[RECORD_KINDS] = {[RECORD_FAILED] = 2,
                                                  [RECORD_CLOCK] = 3,
                                                  [RECORD_STRING] = 2,
                                                  [RECORD_PROCESS] = 2,
                                                  [RECORD_LOCATION] = 6,
                                                  [RECORD_REGION] = 3,
                                                  [RECORD_CONTEXT] = 3,
                                                  [RECORD_GROUP] = 2,
                                                  [RECORD_COMMUNICATOR] = 3,
                                                  [RECORD_WINDOW] = 2,
                                                  [RECORD_NODE] = 2,
                                                  [RECORD_COUNTER] = 4,
                                                  [RECORD_COUNTER_SET] = 1,
                                                  [RECORD_COUNTER_SET_USE] = 4,
                                                  [RECORD_ENTER] = 2,
                                                  [RECORD_LEAVE] = 2,
                                                  [RECORD_ENTER_CONTEXT] = 2,
                                                  [RECORD_LEAVE_CONTEXT] = 2,
                                                  [RECORD_SAMPLE] = 2,
                                                  [RECORD_TASK_CREATE] = 2,
                                                  [RECORD_TASK_SWITCH] = 2,
                                                  [RECORD_TASK_COMPLETE] = 2,
                                                  [RECORD_SEND] = 5,
                                                  [RECORD_RECV] = 5,
                                                  [RECORD_RECV_POSTED] = 2,
                                                  [RECORD_SEND_DONE] = 2,
                                                  [RECORD_CANCELLED] = 2,
                                                  [RECORD_COLLECTIVE_END] = 4,
                                                  [RECORD_WINDOW_COLLECTIVE_END] = 4,
                                                  [RECORD_JOIN] = 2,
                                                  [RECORD_JOIN_DONE] = 6,
                                                  [RECORD_PARTNERS] = 2,
                                                  [RECORD_FLUSH] = 2,
                                                  [RECORD_VALUES] = 2,
                                                  [RECORD_MARK] = 2};

#if RANKFS_HAVE_OTF2
/* child/, linked as a program. The build generates these. */
extern const unsigned char otf2_child[];
extern const size_t otf2_child_size;
#define CHILD_IMAGE ((struct str){(const char *)otf2_child, otf2_child_size})
#else
#define CHILD_IMAGE STR("") /* no archive is read, so nothing runs it */
#endif

/* Returns a descriptor. */
static int write_order(const char *anchor, struct order order, struct error *err)
{
    struct order_head head = {order.definitions, order.location_count};
    snprintf(head.anchor, sizeof head.anchor, "%s", anchor);
    struct buf bytes = {0};
    buf_add(&bytes, &head, sizeof head);
    if (order.location_count)
        buf_add(&bytes, order.locations, order.location_count * sizeof *order.locations);
    int fd = buf_check(&bytes, err);
    if (fd == 0 && (fd = open_in_memory("order", buf_str(&bytes))) < 0)
        fd = FAIL_ERRNO(err, "%s: cannot start libotf2", anchor);
    buf_release(&bytes);
    return fd;
}

static int start_child(struct reader *reader, const char *anchor, int order, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return FAIL_ERRNO(err, "%s: cannot make a pipe", anchor);
    const int fds[CHILD_FDS_END - FIRST_PASSED_FD] = {order, ends[1], reader->env->files.root.fd};
    const pid_t child = spawn_image(CHILD_NAME, CHILD_IMAGE, fds, COUNT_OF(fds));
    int status = 0;
    if (child >= 0) {
        reader->child = child;
        reader->fd = ends[0];
    } else {
        /* EACCES would pass for an input that cannot be read. */
        status = errno == EACCES || errno == EPERM
                     ? FAIL(err, EIO,
                            "%s: reading OTF2 runs a program from memory, which this "
                            "system forbids (see vm.memfd_noexec)",
                            anchor)
                     : FAIL_ERRNO(err, "%s: cannot start libotf2", anchor);
        close(ends[0]);
    }
    close(ends[1]);
    return status;
}

/* Returns how the child ended, as waitpid gives it. */
static int reap(struct reader *reader)
{
    int status = 0;
    close(reader->fd);
    while (waitpid(reader->child, &status, 0) < 0 && errno == EINTR)
        continue;
    reader->child = 0;
    return status;
}

void otf2_reader_close(struct reader *reader)
{
    if (reader->child) {
        /* Where the application ignores SIGCHLD, a child that has ended no longer owns its id. */
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)reader->child, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(reader->child, SIGKILL);
        reap(reader);
    }
    buf_release(&reader->bytes);
}

/* 1 once so many bytes lie unread, or 0 if the child ends first. */
static int fill(struct reader *reader, size_t size, struct error *err)
{
    struct buf *bytes = &reader->bytes;
    if (bytes->size - reader->used >= size)
        return 1;
    if (reader->used)
        memmove(bytes->data, bytes->data + reader->used, bytes->size - reader->used);
    bytes->size -= reader->used;
    reader->used = 0;
    while (bytes->size < size) {
        char *room = buf_room(bytes, READ_SIZE);
        if (!room)
            return FAIL_MEMORY(err);
        if (pool_check(reader->env->cpus, err) < 0)
            return error_code(err);
        if (poll(&(struct pollfd){reader->fd, POLLIN}, 1, CANCEL_CHECK_MS) <= 0)
            continue;
        const ssize_t got = read(reader->fd, room, READ_SIZE);
        if (got <= 0)
            return got < 0 ? FAIL_ERRNO(err, "cannot read from libotf2") : 0;
        bytes->size += (size_t)got;
    }
    return 1;
}

int otf2_reader_open(struct reader *reader, const struct scope *scope, struct order order,
                     struct error *err)
{
    const char *anchor = scope->run->inputs[0].file.path;
    *reader = (struct reader){.env = scope->env};
    if (access("/proc/self/fd", X_OK) < 0)
        return FAIL(err, EIO, "%s: reading OTF2 needs /proc", anchor);
    const int fd = write_order(anchor, order, err);
    if (fd < 0)
        return fd;
    int status = start_child(reader, anchor, fd, err);
    close(fd);
    if (status < 0)
        return status;

    /* An end before the first word is no fault of the archive, and must not be cached as one. */
    status = fill(reader, sizeof(uint64_t), err);
    if (status == 0)
        return FAIL(err, EIO, "%s: the process that runs libotf2 could not start", anchor);
    reader->used = sizeof(uint64_t);
    return MIN(status, 0);
}

static int report_crash(struct reader *reader, struct record *record, bool has_ended,
                        struct error *err)
{
    const int status = has_ended ? reap(reader) : 0;
    if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM ||
                                WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGHUP))
        return FAIL(err, EIO, "the process that runs libotf2 was killed");
    snprintf(reader->failure, sizeof reader->failure, "it crashes or hangs on the data");
    *record = (struct record){.kind = RECORD_FAILED};
    return 0;
}

int otf2_reader_next(struct reader *reader, struct record *record, struct error *err)
{
    uint64_t head;
    int status = fill(reader, sizeof head, err);
    if (status <= 0)
        return status < 0 ? status : report_crash(reader, record, true, err);
    memcpy(&head, reader->bytes.data + reader->used, sizeof head);
    const uint64_t kind = head & 0xff, count = head >> 8;
    if (kind >= RECORD_KINDS || count < least_words[kind] || count > MOST_RECORD_WORDS)
        return report_crash(reader, record, false, err);
    status = fill(reader, (1 + count) * sizeof head, err);
    if (status <= 0)
        return status < 0 ? status : report_crash(reader, record, true, err);

    const uint64_t *words = (const void *)(reader->bytes.data + reader->used);
    *record = (struct record){(enum record_kind)kind, words + 1, count};
    reader->used += (1 + count) * sizeof head;
    if (kind != RECORD_FAILED)
        return 0;
    snprintf(reader->failure, sizeof reader->failure, "%.*s", STR_ARG(record_text(record)));
    return record->words[0] ? FAIL(err, (int)record->words[0], "libotf2: %s", reader->failure) : 0;
}

struct str record_text(const struct record *record)
{
    const char *text = (const char *)(record->words + 1);
    return (struct str){text, strnlen(text, (record->count - 1) * sizeof *record->words)};
}

int check_unchanged(struct env *env, const struct input *input, struct error *err)
{
    struct input now = {.path = input->path};
    int status = input_stat(&env->files, &now, err);
    if (status == 0 && (input_hash(0, &now) != input_hash(0, input) || now.inode != input->inode))
        status = FAIL(err, ESTALE, "%s changed while it was being read", input->path);
    input_release(&now);
    return status;
}
