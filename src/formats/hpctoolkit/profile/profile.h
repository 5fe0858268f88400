/* The merged profile of an HPCToolkit run. A memo value for each selection. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_PROFILE_PROFILE_H
#define RANKFS_FORMATS_HPCTOOLKIT_PROFILE_PROFILE_H

#include "formats/hpctoolkit/naming/symbols.h"
#include "model/profile/profile.h"

struct hpc_profile {
    struct profile profile;
    const struct hpc_symbols *symbols; /* pinned */
    const struct metric *main_metric;  /* the first that has values, or NULL */
    struct strtab modules;             /* those that have functions */
    ARRAY(double) shares;              /* each one's part of the main metric, from 0 to 1 */
};

const struct hpc_profile *hpc_profile_get(const struct scope *scope, struct error *err);

double hpc_module_share(const struct hpc_profile *profile, const char *module);

/* Appends what a summary should say about modules and formulas. */
void hpc_remarks(const struct hpc_profile *profile, const struct env *env, struct buf *out);

#endif
