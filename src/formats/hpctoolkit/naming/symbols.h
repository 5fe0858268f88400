/* The frames behind each address of a run: one, and one more for each inlining. A memo value. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_SYMBOLS_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_SYMBOLS_H

#include "formats/hpctoolkit/database/database.h"
#include "formats/hpctoolkit/measurements/cct.h"
#include "formats/hpctoolkit/naming/symbol_files.h"

/* Every host has a kernel module of its own, and every process one for its interpreter's code. */
#define KERNEL_MODULE "vmlinux"
#define LOGICAL_MODULE "<logical>"

/* The module under which the functions of this one are merged: one of those two, or `path`. */
const char *hpc_merged_module(const char *path);

struct module_symbols {
    uint32_t *starts; /* where each address's chain starts, and where the last one ends */
    size_t named;     /* how many of the addresses have a name */
};

struct hpc_symbols {
    const struct hpc_symbol_files *symbol_files; /* pinned */
    const struct hpc_scan *scan;                 /* theirs */
    const struct hpc_inputs *inputs;             /* the scan's */
    const struct hpc_database *database;         /* pinned */
    const struct hpc_names *names;  /* the database's if the run is one, else `own_names` */
    struct module_symbols *modules; /* as the scan's, and then the placeholders */
    struct problems problems;       /* all that are not about one worker */

    /* Private: */
    struct hpc_names own_names;
    struct hpc_frames chains; /* each from the outermost frame on */
};

/* Both are pinned, or NULL. The first goes by the binaries and structures as they are now. */
const struct hpc_symbols *hpc_symbols_get(const struct scope *scope, struct error *err);
const struct hpc_symbols *hpc_symbols_from(const struct scope *scope,
                                           const struct hpc_symbol_files *symbol_files,
                                           struct error *err);

/* One worker's profile, with names. A zeroed one is empty. */
struct named_cct {
    struct cct cct;
    struct hpc_frames frames;
    uint32_t *frame_of; /* for each node, its innermost frame: an index + 1, or 0 for the root */
};

int named_cct_read(struct named_cct *named, const struct hpc_symbols *symbols, struct files *files,
                   const struct input *input, struct problems *problems, struct error *err);
void named_cct_release(struct named_cct *named);

#endif
