#include "tree/mirror.h"

#include <fcntl.h>
#include <unistd.h>

int mirror_stat(struct rankfs *fs, const char *path, struct stat *st, struct error *err)
{
    const struct root *root = &fs->env.files.root;
    int result;
    if (strchr(path, '/')) {
        /* A folder on the way may have become a symlink since it was looked up. */
        const int fd = root_open(root, path, O_PATH);
        result = fd < 0 ? fd : fstat(fd, st) < 0 ? -errno : 0;
        if (fd >= 0)
            close(fd);
    } else {
        result = root_lstat(root, path, st);
    }
    if (result < 0) /* our own mount point is left out of the mirror */
        return error_code(error_set_errno(err, result == -EDEADLK ? ENOENT : -result, "%s", path));

    /* With an ACL the group bits are only a mask, and the kernel would take them for a grant. */
    if (root->shared && !S_ISLNK(st->st_mode) && root_has_acl(root, path))
        st->st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    st->st_mode &= ~(mode_t)(S_ISUID | (S_ISDIR(st->st_mode) ? 0 : S_ISGID));
    st->st_nlink = 1; /* which also tells find that it cannot count subfolders by it */
    return 0;
}
