/* A series of OTF-CPT's reports. */
#include "formats/format.h"

#include "formats/otfcpt/find.h"
#include "formats/otfcpt/report.h"

/* Rank 0 writes each report. */
static int write_workers(const struct scope *scope, struct table *out, struct error *err)
{
    (void)err;
    const struct run *run = scope->run;
    table_worker_columns(out, NULL);
    for (size_t i = 0; i < run->input_count; i++) {
        table_worker(out, (struct worker){0, NO_THREAD, (uint32_t)i}, run->inputs[i].file.path);
        table_end_row(out);
    }
    return 0;
}

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct otfcpt_reports *reports = otfcpt_reports_get(scope, err);
    if (!reports)
        return error_code(err);
    problems_join(out, &reports->problems);
    memo_put(reports);
    return problems_check(out, err);
}

const struct format otfcpt_format = {
    .name = "pop",
    .title = "OTF-CPT",
    .looks_for = "PREFIX-PxT.txt, or a job's output that ends in a report",
    .find = otfcpt_find,
    .workers = write_workers,
    .problems = list_problems,
};
