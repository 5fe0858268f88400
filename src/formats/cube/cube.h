/*
 * A CUBE4 file without its values: what its anchor.xml defines, and where its members lie. The
 * values are a table of metric x call path x location; see values.h.
 */
#ifndef RANKFS_FORMATS_CUBE_CUBE_H
#define RANKFS_FORMATS_CUBE_CUBE_H

#include "formats/cube/archive.h"
#include "model/profile/profile.h"
#include "run/run.h"

#define CUBE_NONE UINT32_MAX

struct cube_metric {
    uint32_t id; /* names its members */
    struct str name, type, data_type, unit;
};

struct cube_region {
    struct function_spec function;
    struct str paradigm, role;
};

/* They are in document order, so each comes before its callees. */
struct cube_path {
    uint32_t parent; /* or CUBE_NONE */
    uint32_t region; /* an index into the regions */
};

/* A process, or a context on one of its GPUs. */
struct cube_group {
    uint32_t rank;
    struct str name;
    struct str creator; /* the name of the process that a GPU context belongs to */
};

struct cube_location {
    struct worker id;
    uint32_t column; /* in each row of values */
    uint32_t group;
    bool on_device;
};

/* Texts are terminated, and lie in the arena. */
struct cube {
    const struct input *input;
    struct cube_archive archive;
    ARRAY(struct cube_metric) metrics;
    ARRAY(struct cube_region) regions;
    ARRAY(struct cube_path) paths;
    ARRAY(struct cube_group) groups;
    ARRAY(struct cube_location) locations; /* by worker */
    size_t columns; /* how many values a row has; 0 if the anchor breaks off before that is known */
    struct problems problems;
    struct arena arena;
};

/* Each is pinned, or NULL. */
const struct cube *cube_get(const struct scope *scope, struct error *err);
const struct profile *cube_profile(const struct scope *scope, struct error *err);

/*
 * For cube_get: fills in what anchor.xml says, as it says it. `regions` gets each region's index +
 * 1 by its id, and a path's `region` is still such an id.
 */
int cube_read_anchor(struct cube *cube, struct env *env, struct map *regions, struct error *err);

#endif
