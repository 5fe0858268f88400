/* A profile's call tree as a flame graph. */
#ifndef RANKFS_VIEWS_PROFILE_FLAMEGRAPH_H
#define RANKFS_VIEWS_PROFILE_FLAMEGRAPH_H

#include "model/profile/profile.h"

/* Appends one <svg> element. It has no script, id or style sheet, so a page can hold it as is. */
int flamegraph_render(const struct profile *profile, const struct metric *metric, struct buf *out,
                      struct error *err);

#endif
