/* The trace that chrome_trace gives, with what the format's other parts need to know of it. */
#ifndef RANKFS_FORMATS_CHROME_MODEL_H
#define RANKFS_FORMATS_CHROME_MODEL_H

#include "formats/chrome/workers.h"
#include "model/spooled_trace.h"

struct chrome_model {
    struct trace trace;
    struct streams streams;
    struct chrome_file *files; /* by input */
    size_t file_count;
    struct chrome_worker *workers; /* as the trace's */
    struct arena labels;
};

#endif
