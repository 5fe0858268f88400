#include "base/visibility.h"

#include <string.h>

struct visibility visibility_intersect(struct visibility a, struct visibility b)
{
    if (a.kind == VISIBLE_TO_GROUP && b.kind == VISIBLE_TO_GROUP && a.group != b.group)
        return (struct visibility){VISIBLE_TO_OWNER, 0};
    return a.kind <= b.kind ? a : b;
}

struct visibility visibility_of(const struct root *root, const char *real, const struct stat *st)
{
    /* A merged file gives away its inputs' names too, so a folder must also be readable. */
    const mode_t others = S_ISDIR(st->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    const mode_t group = others << 3;
    if ((st->st_mode & group) != group || (root->shared && root_has_acl(root, real)))
        return (struct visibility){VISIBLE_TO_OWNER, 0};
    if ((st->st_mode & others) != others)
        return (struct visibility){VISIBLE_TO_GROUP, st->st_gid};
    return (struct visibility){VISIBLE_TO_EVERYONE, 0};
}

struct visibility visibility_of_way_to(const struct root *root, const char *real)
{
    struct visibility all = {VISIBLE_TO_EVERYONE, 0};
    char folder[PATH_MAX];
    if (!path_join(folder, real, ""))
        return (struct visibility){VISIBLE_TO_OWNER, 0};
    while (folder[0] && strcmp(folder, "/") != 0) {
        char *slash = strrchr(folder, '/');
        *(slash ? slash + (slash == folder) : folder) = '\0';
        struct stat st;
        if (root_lstat(root, folder, &st) < 0)
            return (struct visibility){VISIBLE_TO_OWNER, 0};
        all = visibility_intersect(all, visibility_of(root, folder, &st));
    }
    return all;
}
