/* merged/chrome/tracks/, which README.txt lists behind the trace/ that it explains. */
#include "formats/chrome/chrome.h"

#include "layout/folders/trace.h"

/* A folder of its own, since listing the run's folder must not read the events. */
static const struct entry track_entries[] = {
    {"tracks.tsv", "each thread of trace/, with its process, ids and name in its file",
     .table = chrome_tracks_table},
    {0}};

static const struct entry entries[] = {
    {.splice = trace_entries},
    {"tracks", "where the threads of trace/ come from", .children = track_entries},
    {0}};

const struct layout chrome_layout = {.entries = entries};
