/* rankfs export: copies a file or folder out of the tree. */
#include "cli/cli.h"

#include "base/io.h"
#include "base/root.h"
#include "cli/destination.h"
#include "cli/progress.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct exporter {
    struct rankfs *fs;
    struct progress progress;
    int fd;                      /* of the file being written */
    struct rankfs_node *unsized; /* that file, until its first bytes come, if there is a bar */
    bool growing;                /* its size is not known, and counts as it comes */
};

static _Atomic(struct rankfs *) interruptible;
static atomic_int interruption;

static void interrupt(int signal_number)
{
    interruption = signal_number;
    if (interruptible)
        rankfs_cancel(interruptible); /* NOLINT(bugprone-signal-handler,cert-sig30-c): atomics */
}

/* The size may take a pass of its own, so the bar does without while it has a pass to show. */
static void add_size_to_bar(struct exporter *exporter)
{
    uint64_t done, planned;
    struct rankfs_error err;
    struct stat st;
    rankfs_progress(exporter->fs, &done, &planned);
    if (done >= planned && rankfs_node_stat(exporter->unsized, &st, &err) == 0)
        exporter->progress.to_copy += (uint64_t)st.st_size;
    else
        exporter->growing = true;
    exporter->unsized = NULL;
}

static int write_chunk(void *arg, const void *bytes, size_t size)
{
    struct exporter *exporter = arg;
    if (interruption)
        return -EINTR;
    if (exporter->unsized)
        add_size_to_bar(exporter);
    exporter->progress.to_copy += exporter->growing ? size : 0;
    exporter->progress.copied += size;
    return write_all(exporter->fd, bytes, size) < 0 ? -errno : 0;
}

static bool refuse(const char *path, const char *why)
{
    if (!interruption)
        complain("%s: %s", path, why);
    return false;
}

static bool copy_file(struct exporter *exporter, struct rankfs_node *node, mode_t mode,
                      const char *to)
{
    const char *path = rankfs_node_path(node);
    struct rankfs_error err;
    exporter->fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (exporter->fd < 0)
        return refuse(path, strerror(errno));
    exporter->growing = false;
    exporter->unsized = exporter->progress.running ? node : NULL;
    const bool sent = rankfs_node_send(node, write_chunk, exporter, &err) >= 0;
    if (close(exporter->fd) < 0 && sent)
        return refuse(path, strerror(errno));
    return sent || refuse(path, err.message);
}

static bool copy(struct exporter *exporter, struct rankfs_node *node, const char *to, bool top);

static bool copy_folder(struct exporter *exporter, struct rankfs_node *folder, mode_t mode,
                        const char *to)
{
    if (mkdir(to, mode | S_IRWXU) < 0)
        return refuse(rankfs_node_path(folder), strerror(errno));
    struct names names = {0};
    bool copied = list_names(folder, &names);
    for (size_t i = 0; copied && i < names.count; i++) {
        char from[PATH_MAX], below[PATH_MAX];
        struct rankfs_error err = {.message = "the path is too long"};
        const bool fits = path_join(from, rankfs_node_path(folder), names.items[i]) &&
                          path_join(below, to, names.items[i]);
        struct rankfs_node *node = fits ? rankfs_lookup(exporter->fs, from, &err) : NULL;
        copied = node ? copy(exporter, node, below, false) : refuse(names.items[i], err.message);
        rankfs_node_release(node);
    }
    names_release(&names);
    return copied;
}

/* As cp -r does, it keeps symlinks, except one that is asked for by name. */
static bool copy(struct exporter *exporter, struct rankfs_node *node, const char *to, bool top)
{
    const char *path = rankfs_node_path(node);
    struct rankfs_error err;
    struct stat st;
    char target[PATH_MAX];
    if (rankfs_node_peek(node, &st, &err) < 0)
        return refuse(path, err.message);
    if (S_ISDIR(st.st_mode))
        return copy_folder(exporter, node, st.st_mode & 0777, to);
    if (S_ISREG(st.st_mode) || top)
        return copy_file(exporter, node, S_ISREG(st.st_mode) ? st.st_mode & 0777 : 0600, to);
    if (!S_ISLNK(st.st_mode)) {
        complain("%s is no regular file, and is left out", path);
        return true;
    }
    if (rankfs_node_readlink(node, target, sizeof target, &err) < 0)
        return refuse(path, err.message);
    return symlink(target, to) == 0 || refuse(path, strerror(errno));
}

int command_export(const struct invocation *invocation)
{
    char *const *operands = invocation->operands.items;
    struct exporter exporter = {.fs = open_results(invocation, LOG_ALL)};
    if (!exporter.fs)
        return EXIT_USAGE;
    struct rankfs_error err;
    struct rankfs_node *node = rankfs_lookup(exporter.fs, operands[1], &err);
    if (!node)
        complain("%s", err.message);

    interruptible = exporter.fs;
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], interrupt) == SIG_IGN)
            signal(signals[i], SIG_IGN); /* as under nohup */
    struct destination destination;
    bool done = node && destination_begin(&destination, operands[0], node, operands[2]);
    if (done) {
        progress_start(&exporter.progress, exporter.fs);
        done = copy(&exporter, node, destination.draft, true);
        progress_stop(&exporter.progress);
        done = destination_end(&destination, done && !interruption);
    }
    interruptible = NULL;
    rankfs_node_release(node);
    rankfs_close(exporter.fs);
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
    return done ? 0 : EXIT_TROUBLE;
}
