/*
 * The files that every run with a profile has. A layout that has files of its own to add there
 * builds its own profile/ from the parts:
 *
 *     metric[]  = {{.splice = profile_metric_files}, {.name = "src", ...}, {0}};
 *     profile[] = {{.splice = profile_files}, {.name = "modules.tsv", ...},
 *                  {.name = "METRIC", .list = profile_list_metrics, .children = metric}, {0}};
 *
 * Lines for the summary go into the profile's `remarks`.
 */
#ifndef RANKFS_LAYOUT_FOLDERS_PROFILE_H
#define RANKFS_LAYOUT_FOLDERS_PROFILE_H

#include "layout/entry.h"
#include "model/profile/profile.h"

/* profile/, from the format's profile, for runs with TRAIT_PROFILE. It is absent under time=. */
extern const struct entry profile_entries[];

/* What profile/ and profile/METRIC/ hold. The metric's folder is the place's first name. */
extern const struct entry profile_files[], profile_metric_files[];
int profile_list_metrics(const struct place *place, struct strtab *names, struct error *err);
model_function profile_model;

/* profile/, computed from the format's trace, for trace/ to splice in. */
extern const struct entry trace_profile_entries[];

/*
 * The pinned profile that describes a run with TRAIT_PROFILE or TRAIT_TRACE best: that of its
 * profile files if it has some and they can obey the selectors, else that of its trace. Or NULL.
 */
const struct profile *scope_profile(const struct scope *scope, struct error *err);

/* Appends the problems of the run's profile files, if it has any. */
int profile_problems(const struct scope *scope, struct problems *out, struct error *err);

#endif
