/* Messages with one cause: asserts by their place and expression, and misses by their map. */
#ifndef RANKFS_FORMATS_SUPERPMI_GROUPS_H
#define RANKFS_FORMATS_SUPERPMI_GROUPS_H

#include "formats/superpmi/transcript.h"

/* One message. For a miss, `said.expression` is the map, and the other texts are empty. */
struct spmi_sighting {
    struct spmi_assert said;
    uint32_t worker, cause; /* causes are numbered in order of first appearance */
    bool inferred;          /* see struct spmi_head */
    size_t serial;
};

struct spmi_cause {
    const struct spmi_sighting *sightings; /* the smallest method first, then by context */
    size_t count;
    size_t methods; /* fewer, where two JITs or repeats say the same of one method */
};

/* A zeroed one is empty. */
struct spmi_groups {
    ARRAY(struct spmi_cause) causes; /* those with most methods first */
    ARRAY(struct spmi_sighting) sightings;
    struct strtab texts, keys;
};

/* Each leaves out a line that it cannot parse. */
int spmi_groups_add_assert(struct spmi_groups *groups, uint32_t worker,
                           const struct spmi_record *record, struct error *err);
int spmi_groups_add_miss(struct spmi_groups *groups, uint32_t worker,
                         const struct spmi_record *record, struct error *err);

/* Fills `causes`. Nothing may be added afterwards. */
int spmi_groups_finish(struct spmi_groups *groups, struct error *err);

size_t spmi_groups_cost(const struct spmi_groups *groups);
void spmi_groups_release(struct spmi_groups *groups);

#endif
