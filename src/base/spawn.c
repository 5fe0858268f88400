#include "base/spawn.h"

#include "base/io.h"

#include <assert.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* Returns -1, with errno as it was. */
static int abandon(int fd)
{
    const int reason = errno;
    close(fd);
    errno = reason;
    return -1;
}

static int new_memfd(const char *name, unsigned flags, struct str bytes)
{
    const int fd = memfd_create(name, MFD_CLOEXEC | flags);
    return fd < 0 || write_at(fd, bytes.data, bytes.size, 0) == 0 ? fd : abandon(fd);
}

int open_in_memory(const char *name, struct str bytes)
{
    return new_memfd(name, 0, bytes);
}

/* Under vm.memfd_noexec=1 the flag is needed, and before Linux 6.3 it is refused. */
static int open_executable(const char *name, struct str image)
{
    const int fd = new_memfd(name, MFD_EXEC, image);
    return fd < 0 && errno == EINVAL ? new_memfd(name, 0, image) : fd;
}

static bool is_among(int fd, const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] == fd)
            return true;
    return false;
}

/* Each goes by way of a spare number, since its target may be one that is still to be passed. */
static int add_renumbering(posix_spawn_file_actions_t *actions, const int *fds, size_t count)
{
    int spares[MOST_PASSED_FDS + 1], next = FIRST_PASSED_FD + (int)count, reason = 0;
    for (size_t i = 0; i < count && !reason; i++) {
        while (is_among(next, fds, count))
            next++;
        spares[i] = next++;
        reason = posix_spawn_file_actions_adddup2(actions, fds[i], spares[i]);
    }
    for (size_t i = 0; i < count && !reason; i++)
        reason = posix_spawn_file_actions_adddup2(actions, spares[i], FIRST_PASSED_FD + (int)i);
    return reason;
}

/* Runs the last of `fds`. */
static pid_t spawn_last(const char *name, const int *fds, size_t count)
{
    char path[32], title[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", FIRST_PASSED_FD + (int)count - 1);
    snprintf(title, sizeof title, "%s", name);
    posix_spawn_file_actions_t actions;
    pid_t child = -1;
    int reason = posix_spawn_file_actions_init(&actions);
    if (!reason) {
        reason = add_renumbering(&actions, fds, count);
        if (!reason)
            reason = posix_spawn(&child, path, &actions, NULL, (char *[]){title, NULL}, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    errno = reason;
    return reason ? -1 : child;
}

pid_t spawn_image(const char *name, struct str image, const int *fds, size_t count)
{
    assert(count <= MOST_PASSED_FDS);
    int all[MOST_PASSED_FDS + 1];
    memcpy(all, fds, count * sizeof *fds);
    all[count] = open_executable(name, image);
    if (all[count] < 0)
        return -1;
    const pid_t child = spawn_last(name, all, count + 1);
    if (child < 0)
        return abandon(all[count]);
    close(all[count]);
    return child;
}
