/* The source files that an HPCToolkit run refers to. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_PROFILE_SOURCES_H
#define RANKFS_FORMATS_HPCTOOLKIT_PROFILE_SOURCES_H

#include "symbols/sources.h"

const struct sources *hpc_sources_get(const struct scope *scope, struct error *err); /* pinned */

#endif
