/* OTF2 archives. */
#include "formats/format.h"

#include "formats/otf2/otf2.h"

/* A trace's problems begin with those of the definitions, so these are for a run without one. */
static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    return scope->run->traits & TRAIT_TRACE ? 0 : otf2_definition_problems(scope, out, err);
}

const struct format otf2_format = {
    .name = "otf2",
    .title = "OTF2",
    .looks_for = RANKFS_HAVE_OTF2 ? "NAME.otf2"
                                  : "NAME.otf2 (not read: this rankfs was built without libotf2)",
    .find = otf2_find,
    .traits = RANKFS_HAVE_OTF2 ? TRAIT_TRACE : 0,
    .trace = otf2_trace,
    .records_waits = true,
    .workers = otf2_workers,
    .problems = list_problems,
};
