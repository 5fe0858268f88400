/* Who, besides the mounting user, may read something. */
#ifndef RANKFS_BASE_AUDIENCE_H
#define RANKFS_BASE_AUDIENCE_H

#include "base/root.h"

struct audience {
    enum {
        AUDIENCE_OWNER,
        AUDIENCE_GROUP,
        AUDIENCE_EVERYONE
    } kind;
    gid_t group;
};

/* Those who are in both. */
struct audience audience_meet(struct audience a, struct audience b);

/* Who may read this file, or enter this folder, once they have reached it. */
struct audience audience_of(const struct root *root, const char *real, const struct stat *st);

/* Who may reach `real`, from RESULTS or, if it is outside, from "/". */
struct audience audience_of_way_to(const struct root *root, const char *real);

#endif
