/* The lines of calls.tsv. Like those of events.tsv, they are put together from prepared text. */
#ifndef RANKFS_VIEWS_TRACE_CALLS_TSV_H
#define RANKFS_VIEWS_TRACE_CALLS_TSV_H

#include "analysis/trace/call_rows.h"
#include "merge/items.h"
#include "views/trace/writer.h"

enum {
    CALL_TYPICAL_SIZE = 36 /* without its two names */
};

extern const struct column call_columns[];

struct call_writing {
    struct writing tsv; /* as for events.tsv */
    const struct calls *calls;
    const struct snippet *categories;
};

int calls_tsv_write(const struct call_writing *writing, const struct ended_call *calls,
                    size_t count, struct items *items, struct error *err);

/* How many bytes that would write. */
uint64_t calls_tsv_measure(const struct call_writing *writing, const struct ended_call *calls,
                           size_t count);

#endif
