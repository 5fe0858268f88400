/*
 * The first of two passes over a run's profiles: which addresses need a name. Each is then named
 * once, however many workers have it. A memo value, which depends on the profiles alone.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_SCAN_H
#define RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_SCAN_H

#include "formats/hpctoolkit/inputs.h"

struct hpc_module {
    const char *path;    /* as recorded */
    struct map places;   /* from an address to its index */
    uint64_t *addresses; /* ascending; as many as `places` has, so none if no sample came here */
};

struct hpc_operand {
    uint64_t index;
    const char *metric;
};

struct hpc_formula {
    const char *name, *text;
    size_t worker; /* the first that has it */
    bool understood;
    ARRAY(struct hpc_operand) operands;
};

struct hpc_scan {
    const struct hpc_inputs *inputs;  /* pinned */
    ARRAY(struct hpc_module) modules; /* in the order of their paths */
    struct hpc_module placeholders;
    ARRAY(struct hpc_formula) formulas; /* in the order of their names */
    bool several_programs;
    bool old_versions; /* some profile is from before 04.00 */
    int64_t ended;     /* the last sample's time, or else the newest profile's mtime */

    /* Private: */
    struct strtab paths, texts;
};

const struct hpc_scan *hpc_scan_get(const struct scope *scope, struct error *err);

/* NULL if no profile has this path. */
const struct hpc_module *hpc_scan_module(const struct hpc_scan *scan, struct str path);

#endif
