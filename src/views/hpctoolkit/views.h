/* The tables that only an HPCToolkit run has. */
#ifndef RANKFS_VIEWS_HPCTOOLKIT_VIEWS_H
#define RANKFS_VIEWS_HPCTOOLKIT_VIEWS_H

#include "formats/hpctoolkit/profile/profile.h"

/* workers.tsv */
void hpc_workers_table(const struct hpc_inputs *inputs, const struct selection *selection,
                       struct buf *out);

/* profile/modules.tsv */
void hpc_modules_table(const struct hpc_profile *profile, struct buf *out);

/* profile/formulas.tsv */
int hpc_formulas_table(const struct hpc_profile *profile, struct buf *out, struct error *err);

#endif
