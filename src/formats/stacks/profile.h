/* The profile of a run of folded stacks. Its inputs are in order, and their role is their rank. */
#ifndef RANKFS_FORMATS_STACKS_PROFILE_H
#define RANKFS_FORMATS_STACKS_PROFILE_H

#include "model/profile/profile.h"
#include "run/run.h"

/* Pinned, or NULL. */
const struct profile *stacks_profile(const struct scope *scope, struct error *err);

#endif
