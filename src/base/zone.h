/*
 * Time zones: a fixed offset, or a place such as Europe/Berlin with its daylight saving. A zone is
 * a table that is made once, so any number of threads may use it, and TZ plays no part.
 */
#ifndef RANKFS_BASE_ZONE_H
#define RANKFS_BASE_ZONE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* From `time` on, clocks are `offset` ahead of UTC. Both are in nanoseconds. */
enum {
    MOST_ZONE_CHANGES = 1024
};

struct zone_change {
    int64_t time, offset;
};

/* A zeroed one is UTC, and has no changes; one that was loaded has at least one. */
struct zone {
    struct zone_change *changes; /* owned; in order, and the first holds for all time before it */
    size_t count;
};

/* Replaces *zone by +HH:MM, -HH:MM or a name from the system's database. EINVAL for other text. */
int zone_load(struct zone *zone, const char *name, struct error *err);
void zone_release(struct zone *zone);
uint64_t zone_hash(const struct zone *zone);

/* How far the zone's clocks are ahead of UTC at `time`. */
int64_t zone_offset(const struct zone *zone, int64_t time);

/*
 * The time at which the zone's clocks show `local`. In the hour that they show twice it is the
 * first, unless that lies well before `before`, a time that is known to have passed.
 */
int64_t zone_to_utc(const struct zone *zone, int64_t local, int64_t before);

#endif
