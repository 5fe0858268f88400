#include "cli/mountpoint.h"

#include "base/root.h"
#include "cli/cli.h"

#include <dirent.h>
#include <libgen.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* As realpath, but it also works on a mount whose daemon is dead. */
static bool locate(const char *path, char absolute[static PATH_MAX], const char *if_absent)
{
    char for_folder[PATH_MAX], for_name[PATH_MAX];
    if (realpath(path, absolute) ||
        (errno == ENOTCONN && path_join(for_folder, path, "") && path_join(for_name, path, "") &&
         realpath(dirname(for_folder), absolute) &&
         path_join(absolute, absolute, basename(for_name))))
        return true;
    complain("%s: %s%s", path, strerror(errno), errno == ENOENT ? if_absent : "");
    return false;
}

bool mountpoint_is_ours(const char *absolute)
{
    bool ours = false;
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; table && (mount = getmntent(table));)
        if (strcmp(mount->mnt_dir, absolute) == 0)
            ours = strcmp(mount->mnt_type, "fuse.rankfs") == 0;
    if (table)
        endmntent(table);
    return ours;
}

/* Only root can unmount; for the rest there is a setuid helper, which says why if it fails. */
static bool unmount_by_helper(char *absolute, bool lazily)
{
    char program[] = "fusermount3", now[] = "-u", when_unused[] = "-uz";
    char *const arguments[] = {program, lazily ? when_unused : now, absolute, NULL};
    pid_t child;
    int status;
    const int reason = posix_spawnp(&child, program, NULL, NULL, arguments, environ);
    if (reason != 0)
        complain("cannot run %s: %s", program, strerror(reason));
    return reason == 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool unmount(char *absolute, bool lazily)
{
    if (umount2(absolute, UMOUNT_NOFOLLOW | (lazily ? MNT_DETACH : 0)) == 0)
        return true;
    if (errno == EPERM)
        return unmount_by_helper(absolute, lazily);
    complain("cannot unmount %s: %s", absolute,
             errno == EBUSY ? "a program, a shell or an NFS server is still using it"
                            : strerror(errno));
    return false;
}

bool mountpoint_prepare(const char *path, char absolute[static PATH_MAX])
{
    if (!locate(path, absolute, "; make it with mkdir"))
        return false;
    /* Unlike stat, this always reaches the daemon. */
    struct statfs ignored;
    const bool dead = statfs(absolute, &ignored) < 0 && errno == ENOTCONN;
    const bool ours = mountpoint_is_ours(absolute);
    if (dead && ours && unmount(absolute, true)) {
        complain("removed the remains of a killed mount at %s", path);
        return mountpoint_prepare(path, absolute);
    }
    struct stat st;
    if (dead)
        complain("%s is a mount whose daemon is gone; remove it with: fusermount3 -uz %s", path,
                 path);
    else if (ours)
        complain("%s is already mounted; see rankfs unmount", path);
    else if (stat(absolute, &st) < 0 || !S_ISDIR(st.st_mode))
        complain("%s is not a directory", path);
    else
        return true;
    return false;
}

bool mountpoint_has_files(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(folder);
    return found;
}

int command_unmount(const struct invocation *invocation)
{
    const char *path = invocation->operands.items[0];
    char absolute[PATH_MAX];
    struct rankfs_options *options = parse_options(&invocation->options);
    rankfs_options_free(options);
    if (!options || !locate(path, absolute, ""))
        return EXIT_USAGE;
    if (mountpoint_is_ours(absolute))
        return unmount(absolute, false) ? 0 : EXIT_TROUBLE;
    complain("%s is not a rankfs mount", path);
    return EXIT_TROUBLE;
}
