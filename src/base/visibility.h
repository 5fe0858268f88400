/* Who, besides the mounting user, may read something. */
#ifndef RANKFS_BASE_VISIBILITY_H
#define RANKFS_BASE_VISIBILITY_H

#include "base/root.h"

struct visibility {
    enum {
        VISIBLE_TO_OWNER,
        VISIBLE_TO_GROUP,
        VISIBLE_TO_EVERYONE
    } kind;
    gid_t group;
};

/* Those who are in both. */
struct visibility visibility_intersect(struct visibility a, struct visibility b);

/* Who may read this file, or enter this folder, once they have reached it. */
struct visibility visibility_of(const struct root *root, const char *real, const struct stat *st);

/* Who may reach `real`, from RESULTS or, if it is outside, from "/". */
struct visibility visibility_of_way_to(const struct root *root, const char *real);

#endif
