/* A finished worker's profile as bytes, for the cache. */
#ifndef RANKFS_MODEL_PROFILE_WORKER_PACK_H
#define RANKFS_MODEL_PROFILE_WORKER_PACK_H

#include "model/profile/worker_profile.h"

/* Call worker_profile_finish first. Every number keeps all its bits. */
void worker_profile_pack(const struct worker_profile *profile, struct buf *out);

/*
 * Into an empty or cleared profile, which is then finished. Its `file` lives as long as its other
 * texts. Fails `in` if an id is out of range or memory is out.
 */
void worker_profile_unpack(struct worker_profile *profile, struct unpacker *in);

#endif
