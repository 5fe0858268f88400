/* merged/otf2/NAME/ */
#include "formats/otf2/otf2.h"
#include "layout/folders/efficiency.h"
#include "layout/folders/report.h"
#include "layout/folders/trace.h"

static int find(struct finder *finder, struct error *err)
{
    return otf2_find(finder, TRACE_SELECTORS, err);
}

static int render_workers(const struct place *place, struct buf *out, struct error *err)
{
    return otf2_workers(&place->scope, out, err);
}

/* A trace's problems begin with those of the definitions. */
static int problems(const struct scope *scope, struct problems *out, struct error *err)
{
    return scope->run->traits & TRAIT_TRACE ? trace_problems(scope, out, err)
                                            : otf2_definition_problems(scope, out, err);
}

static const struct entry entries[] = {
    {.splice = trace_entries}, {.splice = efficiency_entries}, {.splice = report_entries}, {0}};

const struct run_type otf2_run_type = {
    .name = "otf2",
    .title = "OTF2",
    .looks_for = RANKFS_HAVE_OTF2 ? "NAME.otf2"
                                  : "NAME.otf2 (not read: this rankfs was built without libotf2)",
    .find = find,
    .entries = entries,
    .workers = render_workers,
    .problems = problems,
    .trace = otf2_trace,
};
