/* The files that SuperPMI's parallel mode leaves. */
#include "formats/format.h"

#include "formats/superpmi/files.h"
#include "formats/superpmi/findings.h"

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct spmi_findings *findings = spmi_findings_get(scope, err);
    if (!findings)
        return error_code(err);
    problems_join(out, &findings->problems);
    memo_put(findings);
    return problems_check(out, err);
}

const struct format superpmi_format = {
    .name = "superpmi",
    .title = "SuperPMI",
    .looks_for = "ParallelSuperPMI-*, which superpmi -p keeps with -skipCleanup",
    .find = spmi_find,
    .problems = list_problems,
};
