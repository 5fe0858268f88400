#include "base/audience.h"

#include <string.h>

struct audience audience_meet(struct audience a, struct audience b)
{
    if (a.kind == AUDIENCE_GROUP && b.kind == AUDIENCE_GROUP && a.group != b.group)
        return (struct audience){AUDIENCE_OWNER, 0};
    return a.kind <= b.kind ? a : b;
}

struct audience audience_of(const struct root *root, const char *real, const struct stat *st)
{
    /* A merged file gives away its inputs' names too, so a folder must also be readable. */
    const mode_t others = S_ISDIR(st->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    const mode_t group = others << 3;
    if ((st->st_mode & group) != group || (root->shared && root_has_acl(root, real)))
        return (struct audience){AUDIENCE_OWNER, 0};
    if ((st->st_mode & others) != others)
        return (struct audience){AUDIENCE_GROUP, st->st_gid};
    return (struct audience){AUDIENCE_EVERYONE, 0};
}

struct audience audience_of_way_to(const struct root *root, const char *real)
{
    struct audience all = {AUDIENCE_EVERYONE, 0};
    char folder[PATH_MAX];
    if (!path_join(folder, real, ""))
        return (struct audience){AUDIENCE_OWNER, 0};
    while (folder[0] && strcmp(folder, "/") != 0) {
        char *slash = strrchr(folder, '/');
        *(slash ? slash + (slash == folder) : folder) = '\0';
        struct stat st;
        if (root_lstat(root, folder, &st) < 0)
            return (struct audience){AUDIENCE_OWNER, 0};
        all = audience_meet(all, audience_of(root, folder, &st));
    }
    return all;
}
