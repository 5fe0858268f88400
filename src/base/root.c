#include "base/root.h"

#include "base/str.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>
#ifdef SYS_openat2
#include <linux/openat2.h>
#endif

enum {
    MOST_SYMLINKS = 40 /* as the kernel */
};

bool path_join(char out[static PATH_MAX], const char *folder, const char *name)
{
    const size_t folder_size = strlen(folder), name_size = strlen(name);
    const size_t slash = folder_size && name_size && folder[folder_size - 1] != '/';
    if (folder_size + slash + name_size >= PATH_MAX)
        return false;
    memmove(out + folder_size + slash, name, name_size + 1);
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the name, already in place, ends it */
    memmove(out, folder, folder_size);
    if (slash)
        out[folder_size] = '/';
    return true;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* What follows `folder` in `path`, or NULL if `path` is neither it nor under it. */
static const char *below(const char *path, const char *folder)
{
    const size_t size = strlen(folder);
    if (size == 0 || strncmp(path, folder, size) != 0)
        return NULL;
    if (path[size] == '\0' || folder[size - 1] == '/')
        return path + size;
    return path[size] == '/' ? path + size + 1 : NULL;
}

int root_init(struct root *root, const char *results, struct error *err)
{
    *root = (struct root){.fd = -1};
    if (!realpath(results, root->path))
        return FAIL_ERRNO(err, "%s", results);
    root->fd = open(root->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return root->fd < 0 ? FAIL_ERRNO(err, "%s", results) : 0;
}

int root_allow(struct root *root, const char *path, struct error *err)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return 0; /* there is nothing to read there */
    char **allowed = realloc(root->allowed, (root->allowed_count + 1) * sizeof *allowed);
    if (!allowed)
        return FAIL_MEMORY(err);
    root->allowed = allowed;
    allowed[root->allowed_count] = strdup(real);
    if (!allowed[root->allowed_count])
        return FAIL_MEMORY(err);
    root->allowed_count++;
    return 0;
}

void root_release(struct root *root)
{
    if (root->fd >= 0)
        close(root->fd);
    for (size_t i = 0; i < root->allowed_count; i++)
        free(root->allowed[i]);
    free(root->allowed);
}

bool root_is_own_mount(const struct root *root, const char *real)
{
    if (real[0] == '/')
        return below(real, root->mountpoint) != NULL;
    const char *inside = below(root->mountpoint, root->path);
    return inside && below(real, inside);
}

static const char *real_of(const struct root *root, const char *absolute)
{
    const char *inside = below(absolute, root->path);
    return inside ? inside : absolute;
}

static bool may_read(const struct root *root, const char *real)
{
    if (real[0] != '/' || !root->confined)
        return true;
    for (size_t i = 0; i < root->allowed_count; i++)
        if (below(real, root->allowed[i]))
            return true;
    return false;
}

static void drop_last_name(char *absolute)
{
    char *slash = strrchr(absolute, '/');
    slash[slash == absolute] = '\0';
}

int root_resolve(const struct root *root, const char *path, char real[static PATH_MAX])
{
    char done[PATH_MAX], todo[PATH_MAX], target[PATH_MAX];
    if (!path_join(done, path[0] == '/' ? "/" : root->path, "") || !path_join(todo, path, ""))
        return -ENAMETOOLONG;
    unsigned links = 0;
    for (char *rest = todo, *name; (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0)
            drop_last_name(done);
        if (!name[0] || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (!path_join(done, done, name))
            return -ENAMETOOLONG;
        if (below(root->path, done))
            continue; /* RESULTS and the folders above it are known to be no links */
        const int result = root_readlink(root, real_of(root, done), target);
        if (result == -EINVAL)
            continue;
        if (result < 0)
            return may_read(root, real_of(root, done)) ? result : -EXDEV;
        if (++links > MOST_SYMLINKS)
            return -ELOOP;
        if (!path_join(todo, target, rest ? rest : ""))
            return -ENAMETOOLONG;
        rest = todo;
        drop_last_name(done);
        if (target[0] == '/')
            done[1] = '\0';
    }
    path_join(real, real_of(root, done), "");
    return may_read(root, real) ? 0 : -EXDEV;
}

/* For kernels before 5.6, which have no openat2. */
static int open_stepwise(const struct root *root, const char *real, int flags)
{
    char path[PATH_MAX];
    if (!path_join(path, real, ""))
        return -ENAMETOOLONG;
    int folder = real[0] == '/' ? open("/", O_PATH | O_CLOEXEC) : root->fd;
    for (char *rest = path + (real[0] == '/'); rest && folder >= 0;) {
        const char *name = strsep(&rest, "/");
        const int how = rest ? O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC : flags;
        const int next = openat(folder, name[0] ? name : ".", how);
        const int reason = errno;
        if (folder != root->fd)
            close(folder);
        folder = next;
        errno = reason;
    }
    return folder < 0 ? -errno : folder;
}

int root_open(const struct root *root, const char *real, int flags)
{
    if (root_is_own_mount(root, real))
        return -EDEADLK;
    flags |= O_NOFOLLOW | O_CLOEXEC;
    if (!(flags & O_PATH))
        flags |= O_NONBLOCK | O_NOCTTY; /* in case a FIFO or a terminal has taken the name */
#ifdef SYS_openat2
    if (strchr(real, '/')) {
        struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
        const long fd = syscall(SYS_openat2, root->fd, real, &how, sizeof how);
        if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
            return fd < 0 ? -errno : (int)fd;
    }
#endif
    return open_stepwise(root, real, flags);
}

int root_lstat(const struct root *root, const char *real, struct stat *st)
{
    if (root_is_own_mount(root, real))
        return -EDEADLK;
    return fstatat(root->fd, real, st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0 ? -errno : 0;
}

int root_readlink(const struct root *root, const char *real, char target[static PATH_MAX])
{
    if (root_is_own_mount(root, real))
        return -EDEADLK;
    const ssize_t size = readlinkat(root->fd, real, target, PATH_MAX - 1);
    target[size < 0 ? 0 : size] = '\0';
    return size < 0 ? -errno : 0;
}

bool root_has_acl(const struct root *root, const char *real)
{
    /* The xattr calls have no form relative to a descriptor, but /proc gives one. */
    char path[PATH_MAX + 32];
    if (real[0] == '/')
        snprintf(path, sizeof path, "%s", real);
    else
        snprintf(path, sizeof path, "/proc/self/fd/%d/%s", root->fd, real[0] ? real : ".");
    if (lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0)
        return true;
    return errno != ENODATA && errno != ENOTSUP; /* if in doubt, share nothing */
}
