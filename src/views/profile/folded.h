/*
 * stacks.folded: a line for each stack, for flame graph tools. Each line repeats all its callers'
 * names, so the file may be far larger than the tree, and is rendered a page at a time.
 */
#ifndef RANKFS_VIEWS_PROFILE_FOLDED_H
#define RANKFS_VIEWS_PROFILE_FOLDED_H

#include "merge/content.h"
#include "model/profile/profile.h"

/* It keeps nothing of the profile. `env` must outlive it. */
struct content *folded_open(struct env *env, const struct profile *profile,
                            const struct metric *metric, struct error *err);

#endif
