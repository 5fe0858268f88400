/* Per-rank traces in Chrome's JSON format. */
#include "formats/format.h"

#include "formats/chrome/chrome.h"

const struct format chrome_format = {
    .name = "chrome",
    .title = "Chrome JSON",
    .looks_for = "*.json traces of PyTorch, JAX, viztracer and the like",
    .find = chrome_find,
    .traits = TRAIT_TRACE | TRAIT_STEPS,
    .trace = chrome_trace,
    .records_waits = true,
    .workers = chrome_files_table,
};
