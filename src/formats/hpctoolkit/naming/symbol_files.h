/*
 * Where the names of each module come from. These files are no inputs of the run, so this is
 * looked up again and again, and all that is made from them is keyed by `identity`. A memo value.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_SYMBOL_FILES_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_SYMBOL_FILES_H

#include "formats/hpctoolkit/measurements/scan.h"
#include "symbols/fingerprint.h"

enum module_kind {
    MODULE_UNUSED, /* no sample came here, so nothing was looked for */
    MODULE_MISSING,
    MODULE_STRUCTURE,
    MODULE_BINARY,
    MODULE_KERNEL,
    MODULE_LOGICAL
};

struct module_files {
    enum module_kind kind;
    size_t first, count; /* in `files`; only a binary has more than one */
    bool by_name;        /* a binary that is not at its path */
    bool newer;          /* a binary that was changed after the run */
};

struct hpc_symbol_files {
    struct fingerprint fingerprint;
    const struct hpc_scan *scan;  /* pinned */
    struct module_files *modules; /* as the scan's */
    ARRAY(struct input) files;    /* all that have a part in the answer */
    uint64_t identity;            /* covers the run's version and those files */
    struct problems problems;
    struct arena arena;
};

const struct hpc_symbol_files *hpc_symbol_files_get(const struct scope *scope, struct error *err);

/* All that the names of a worker's calls depend on, besides its own files. */
uint64_t hpc_naming_hash(const struct hpc_symbol_files *symbol_files,
                         const struct options *options);

bool is_kernel_module(const char *path);
/* hpcrun itself saves the vDSO and GPU code among the measurements, some after the last sample. */
bool is_saved_module(const char *path);

#endif
