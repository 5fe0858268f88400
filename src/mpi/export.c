/* rankfs-mpi export: each member writes its own range of each file's bytes. */
#include "mpi/team.h"

#include "base/io.h"
#include "base/root.h"
#include "cli/destination.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Where a file allows it, ranges begin on the stripes of parallel filesystems. */
    STRIPE = 1 << 20
};

/* What the leader found, and all must find. */
struct description {
    uint64_t id, size;
    mode_t mode;
};

struct range_writer {
    int fd;
    uint64_t offset;
};

static int write_chunk(void *arg, const void *bytes, size_t size)
{
    struct range_writer *writer = arg;
    if (write_at(writer->fd, bytes, size, writer->offset) < 0)
        return -errno;
    writer->offset += size;
    return 0;
}

/* A small file is computed whole by whoever writes any of it, so the leader writes all. */
static uint64_t range_start(uint64_t size, unsigned member, unsigned members)
{
    if (size < STRIPE)
        return member ? size : 0;
    const uint64_t even = size / members * member;
    return member == members ? size : size / members < 4 * STRIPE ? even : even / STRIPE * STRIPE;
}

static bool write_range(struct team *team, struct rankfs_node *node, uint64_t start,
                        uint64_t length, const char *to)
{
    struct range_writer writer = {open(to, O_WRONLY | O_CLOEXEC), start};
    if (writer.fd < 0) {
        complain("%s: %s; DEST must be on a filesystem that all ranks see", to, strerror(errno));
        return false;
    }
    struct rankfs_error err = {.message = "it is shorter here than on rank 0"};
    struct rankfs_file *file = rankfs_file_open(node, &err);
    const bool sent = file && rankfs_file_send(file, start, length, write_chunk, &writer, &err) ==
                                  (int64_t)length;
    rankfs_file_close(file);
    const bool closed = close(writer.fd) == 0; /* where a network filesystem reports its errors */
    if (!sent || !closed)
        complain("%s: %s", rankfs_node_path(node), sent ? strerror(errno) : err.message);
    team->written += length;
    return sent && closed;
}

static struct rankfs_node *look_up(const struct team *team, const char *path)
{
    struct rankfs_error err;
    struct rankfs_node *node = rankfs_lookup(team->fs, path, &err);
    if (!node)
        complain("%s", err.message);
    return node;
}

static bool write_own_range(struct team *team, const char *path, struct description file,
                            const char *to)
{
    const uint64_t start = range_start(file.size, team->member, team->members);
    const uint64_t length = range_start(file.size, team->member + 1, team->members) - start;
    if (length == 0)
        return true;
    struct rankfs_node *node = look_up(team, path);
    /* A merged file's id is the same on every host that sees the same inputs. */
    const bool same =
        node && (rankfs_node_nature(node) != RANKFS_MERGED || rankfs_node_id(node) == file.id);
    if (node && !same)
        complain("%s: rank %u sees other inputs than rank 0; is the job still writing?", path,
                 team->member);
    const bool written = same && write_range(team, node, start, length, to);
    rankfs_node_release(node);
    return written;
}

/* The leader's part: makes the folder, the link or the empty file. */
static bool create(struct rankfs_node *node, const char *to, struct description *description)
{
    struct rankfs_error err;
    struct stat st;
    char target[PATH_MAX];
    if (rankfs_node_stat(node, &st, &err) < 0 ||
        (S_ISLNK(st.st_mode) && rankfs_node_readlink(node, target, sizeof target, &err) < 0)) {
        complain("%s", err.message);
        return false;
    }
    *description = (struct description){st.st_ino, (uint64_t)st.st_size, st.st_mode};
    const mode_t mode = (st.st_mode & 0777) | S_IWUSR;
    int result = 0;
    if (S_ISDIR(st.st_mode))
        result = mkdir(to, mode | S_IRWXU);
    else if (S_ISLNK(st.st_mode))
        result = symlink(target, to);
    else if (!S_ISREG(st.st_mode))
        complain("%s is no regular file, and is left out", rankfs_node_path(node));
    else if ((result = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0)
        result = close(result);
    if (result < 0)
        complain("%s: %s", to, strerror(errno));
    return result >= 0;
}

static bool copy(struct team *team, const char *path, const char *to);

/* Only the leader has `folder`. */
static bool copy_folder(struct team *team, struct rankfs_node *folder, const char *path,
                        const char *to)
{
    struct names names = {0};
    bool copied =
        team_agrees(team->member || list_names(folder, &names)) && team_follow_names(team, &names);
    for (size_t i = 0; copied && i < names.count; i++) {
        char from[PATH_MAX], below[PATH_MAX];
        copied = path_join(from, path, names.items[i]) && path_join(below, to, names.items[i]);
        if (!copied && team->member == 0)
            complain("%s: the path is too long", names.items[i]);
        copied = copied && copy(team, from, below);
    }
    names_release(&names);
    return copied;
}

static bool copy(struct team *team, const char *path, const char *to)
{
    struct description description = {0};
    struct rankfs_node *node = team->member ? NULL : look_up(team, path);
    bool copied = team_agrees(team->member || (node && create(node, to, &description)));
    team_follow(&description, sizeof description);
    if (copied && S_ISDIR(description.mode))
        copied = copy_folder(team, node, path, to);
    else if (copied && S_ISREG(description.mode))
        copied = team_agrees(write_own_range(team, path, description, to));
    rankfs_node_release(node);
    return copied;
}

/* When one rank dies, the launcher ends the others. The leader then takes the draft away. */
static struct destination destination;
static sem_t terminated;

static void on_termination(int signal_number)
{
    (void)signal_number;
    sem_post(&terminated); /* NOLINT(bugprone-signal-handler,cert-sig30-c): POSIX allows it */
}

static void *clean_up_when_terminated(void *arg)
{
    (void)arg;
    while (sem_wait(&terminated) < 0)
        continue;
    destination_end(&destination, false);
    _exit(EXIT_TROUBLE);
}

static bool begin(struct team *team, const char *results, const char *path, const char *wanted)
{
    struct rankfs_node *node = look_up(team, path);
    const bool begun = node && destination_begin(&destination, results, node, wanted);
    rankfs_node_release(node);
    pthread_t thread;
    if (begun && sem_init(&terminated, 0, 0) == 0 &&
        pthread_create(&thread, NULL, clean_up_when_terminated, NULL) == 0) {
        pthread_detach(thread);
        signal(SIGTERM, on_termination);
        signal(SIGINT, on_termination);
    }
    return begun;
}

bool team_export(struct team *team, const char *results, const char *path, const char *wanted)
{
    if (!team_look_up(team, path) ||
        !team_agrees(team->member || begin(team, results, path, wanted)))
        return false;
    char draft[PATH_MAX];
    memcpy(draft, destination.draft, sizeof draft);
    team_follow(draft, sizeof draft);
    const bool copied = team_index_shareable(team, path) && copy(team, path, draft);
    return team_agrees(team->member ? copied : destination_end(&destination, copied));
}
