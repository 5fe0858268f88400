/* Each name and each worker's place, as each format writes it. A memo value. */
#ifndef RANKFS_VIEWS_TRACE_SNIPPETS_H
#define RANKFS_VIEWS_TRACE_SNIPPETS_H

#include "views/trace/view.h"
#include "views/trace/writer.h"

#define EVENT_FORMATS TRACE_CALLS /* those before it have a trace_writer */

extern const struct trace_writer *const event_writers[EVENT_FORMATS];

struct snippets {
    struct snippet *names[EVENT_FORMATS], *places[EVENT_FORMATS];
    struct snippet *categories; /* as cells of TSV */
    struct buf text[EVENT_FORMATS];
};

const struct snippets *snippets_get(const struct timeline *timeline, struct error *err);

#endif
