/*
 * Reads workers' profiles by way of the cache, where each is one part (index/parts.h). Processes
 * can then share the reading (index/share.h), and a changed input is the only one that is read
 * again. The merge that follows is the same as without the cache, and so is every sum.
 */
#ifndef RANKFS_MODEL_PROFILE_PARTS_H
#define RANKFS_MODEL_PROFILE_PARTS_H

#include "index/parts.h"
#include "model/profile/profile.h"
#include "run/run.h"

struct profile_recipe {
    const char *name; /* tells the profiles of one run apart */
    uint64_t version; /* covers what all workers depend on, besides the options */
    size_t count;
    const void *arg;
    struct part_source (*source)(const void *arg, size_t index);
    worker_profile_reader *read;
    /* Optional. The plain data that `read` fills besides the profile, which is kept with it. */
    void *(*extra)(const void *arg, size_t index, size_t *size);
    /* A process that works alone makes parts too. Otherwise it uses them only if it finds some. */
    bool keep;
};

/* As profile_read. */
int profile_read_parts(struct profile *profile, const struct scope *scope,
                       const struct profile_recipe *recipe, struct error *err);

#endif
