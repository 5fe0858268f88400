/* The look at both ends of each trace file that completes a catalog. */
#ifndef RANKFS_FORMATS_TAU_TRACE_INSPECT_H
#define RANKFS_FORMATS_TAU_TRACE_INSPECT_H

#include "formats/tau/trace/catalog.h"

/*
 * Once the edfs are read: sets each file's layout and state, reports what is wrong with it, and
 * gives a placeholder name to each id that it sees and no edf defines.
 */
int tau_inspect_files(struct tau_catalog *catalog, struct env *env, struct error *err);

#endif
