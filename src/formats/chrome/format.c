/* Per-rank traces in Chrome's JSON format. */
#include "formats/format.h"

#include "formats/chrome/chrome.h"

static int find(struct finder *finder, struct error *err)
{
    struct found *run;
    return chrome_find(finder, &run, err);
}

const struct format chrome_format = {
    .name = "chrome",
    .title = "Chrome JSON",
    .looks_for = "*.json and *.json.gz traces of PyTorch, JAX, viztracer and the like",
    .find = find,
    .traits = TRAIT_TRACE,
    .trace = chrome_trace,
    .workers = chrome_files_table,
};
