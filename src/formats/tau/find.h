/* Which files are TAU's. */
#ifndef RANKFS_FORMATS_TAU_FIND_H
#define RANKFS_FORMATS_TAU_FIND_H

#include "run/finder.h"
#include "run/worker.h"

/* The roles of a run's inputs. Those of one role are in bytewise order. */
enum tau_role {
    TAU_TRACE,        /* tautrace.N.C.T.trc */
    TAU_EDF,          /* events.N.edf */
    TAU_MERGED_TRACE, /* tau.trc, only if there is no TAU_TRACE */
    TAU_MERGED_EDF,
    TAU_PROFILE,    /* profile.N.C.T, also in MULTI__METRIC/ */
    TAU_PROFILE_XML /* tauprofile.xml */
};

/* Of the folder that TAU makes for each metric, if there are several. */
#define TAU_METRIC_PREFIX "MULTI__"

int tau_find(struct finder *finder, struct error *err);

/* Reads a file's name of the form PREFIX N.C.T SUFFIX. The context becomes the worker's twin. */
bool tau_parse_name(const char *name, const char *prefix, const char *suffix,
                    struct worker *worker);

/* Reads events.N.edf. */
bool tau_parse_edf_name(const char *name, uint32_t *node);

#endif
