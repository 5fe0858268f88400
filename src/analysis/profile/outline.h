/* A profile's call tree in one metric, laid out for reading from top to bottom. */
#ifndef RANKFS_ANALYSIS_PROFILE_OUTLINE_H
#define RANKFS_ANALYSIS_PROFILE_OUTLINE_H

#include "model/profile/profile.h"

struct outline_row {
    uint32_t function;
    uint32_t depth; /* from 0 to DEEPEST_NODE */
    double calls, exclusive, inclusive;
};

/*
 * Each node comes before its children, and siblings come largest first. Nodes with nothing in or
 * below them are left out.
 */
struct outline {
    struct outline_row *rows;
    size_t count;
    double total;
};

/* On failure there is nothing to release. */
int outline_build(struct outline *outline, const struct profile *profile,
                  const struct metric *metric, struct error *err);

/* True if there are several functions, and none is known to call another. */
bool outline_is_flat(const struct outline *outline);

void outline_release(struct outline *outline);

#endif
