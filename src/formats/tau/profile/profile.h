/* TAU's profiles: profile.N.C.T, the same in MULTI__METRIC folders, or tauprofile.xml. */
#ifndef RANKFS_FORMATS_TAU_PROFILE_PROFILE_H
#define RANKFS_FORMATS_TAU_PROFILE_PROFILE_H

#include "model/profile/profile.h"
#include "run/run.h"

/* The pinned profile of the selected ranks, or NULL. */
const struct profile *tau_profile_get(const struct scope *scope, struct error *err);

#endif
