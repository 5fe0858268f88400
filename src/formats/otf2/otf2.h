/* OTF2 archives, as Score-P and EZTrace write them: NAME.otf2, NAME.def and NAME/ID.{evt,def}. */
#ifndef RANKFS_FORMATS_OTF2_OTF2_H
#define RANKFS_FORMATS_OTF2_OTF2_H

#include "model/table.h"
#include "model/trace.h"
#include "run/finder.h"
#include "run/run.h"

/* The roles of a run's inputs. The anchor is always the first. */
enum otf2_role {
    OTF2_ROLE_ANCHOR,
    OTF2_ROLE_DEFINITIONS,
    OTF2_ROLE_LOCAL_DEFINITIONS,
    OTF2_ROLE_EVENTS
};

/* Without libotf2, runs are found but have no TRAIT_TRACE. */
int otf2_find(struct finder *finder, struct error *err);

/* True for "12.evt" and "12.def". */
bool otf2_parse_location_file(const char *name, uint64_t *location, enum otf2_role *role);

/* From the definitions alone. */
table_function otf2_workers;
int otf2_definition_problems(const struct scope *scope, struct problems *out, struct error *err);

/* Pinned, or NULL. */
const struct trace *otf2_trace(const struct scope *scope, struct error *err);

#endif
