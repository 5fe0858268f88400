/* merged/pop/PREFIX/: a series of OTF-CPT's reports. */
#include "base/table.h"
#include "formats/otfcpt/find.h"
#include "layout/folders/scaling.h"
#include "run/worker.h"

/* Rank 0 writes each report. */
static int render_workers(const struct place *place, struct buf *out, struct error *err)
{
    (void)err;
    const struct run *run = place->scope.run;
    buf_text(out, WORKER_COLUMNS "\n");
    for (size_t i = 0; i < run->input_count; i++) {
        worker_cells(out, (struct worker){0, NO_THREAD, (uint32_t)i}, run->inputs[i].file.path);
        row_end(out);
    }
    return 0;
}

const struct run_type pop_run_type = {
    .name = "pop",
    .title = "OTF-CPT",
    .looks_for = "PREFIX-PxT.txt, or a job's output that ends in a report",
    .find = otfcpt_find,
    .entries = scaling_entries,
    .workers = render_workers,
    .problems = scaling_problems,
};
