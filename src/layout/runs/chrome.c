/* merged/chrome/ */
#include "formats/chrome/chrome.h"

#include "layout/folders/report.h"
#include "layout/folders/trace.h"

static int find(struct finder *finder, struct error *err)
{
    struct found *run;
    const int result = chrome_find(finder, &run, err);
    if (result == 0 && run) {
        run->traits = TRAIT_TRACE;
        run->selectors = TRACE_SELECTORS;
    }
    return result;
}

static int render_files(const struct place *place, struct buf *out, struct error *err)
{
    return chrome_files_table(&place->scope, out, err);
}

static int render_tracks(const struct place *place, struct buf *out, struct error *err)
{
    return chrome_tracks_table(&place->scope, out, err);
}

/* A folder of its own, since listing the run's folder must not read the events. */
static const struct entry track_entries[] = {
    {"tracks.tsv", "each thread of trace/, with its process, ids and name in its file",
     .render = render_tracks},
    {0}};

static const struct entry entries[] = {
    {.splice = trace_entries},
    {"tracks", "where the threads of trace/ come from", .children = track_entries},
    {.splice = report_entries},
    {0}};

const struct run_type chrome_run_type = {
    .name = "chrome",
    .title = "Chrome JSON",
    .looks_for = "*.json and *.json.gz traces of PyTorch, JAX, viztracer and the like",
    .find = find,
    .entries = entries,
    .workers = render_files,
    .problems = trace_problems,
    .trace = chrome_trace,
};
