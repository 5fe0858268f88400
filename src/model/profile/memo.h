/* What a format's `profile` function has to do, beyond reading its workers. */
#ifndef RANKFS_MODEL_PROFILE_MEMO_H
#define RANKFS_MODEL_PROFILE_MEMO_H

#include "model/profile/profile.h"
#include "run/run.h"

/* Adds the selected workers to the empty `profile`. A run always has the same one. */
typedef int profile_filler(struct profile *profile, const struct scope *scope, struct error *err);

/* The scope's sealed profile, pinned; or NULL. Its problems are reported when it is built. */
const struct profile *profile_memo(const struct scope *scope, profile_filler *fill,
                                   struct error *err);

#endif
