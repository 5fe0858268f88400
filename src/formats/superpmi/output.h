/*
 * All that the workers wrote: each line of their logs and each row of their details, with the
 * context that it is about. The lines live in a spool, a stream for each file, keyed by context.
 */
#ifndef RANKFS_FORMATS_SUPERPMI_OUTPUT_H
#define RANKFS_FORMATS_SUPERPMI_OUTPUT_H

#include "formats/superpmi/files.h"
#include "formats/superpmi/message.h"
#include "index/stream.h"

/* What one worker's logs and details say of the worker itself. Plain data. */
struct spmi_facts {
    struct spmi_counts counts;  /* its summary line */
    uint64_t lines[SPMI_KINDS]; /* how many of each kind */
    uint64_t detailed;          /* how many contexts have rows */
    uint64_t mentions;          /* how many lines and rows name a context */
    uint32_t last_context;      /* the highest of those */
    uint32_t last_compiled;     /* the highest that a log says was compiled, well or not */
    uint32_t last_detailed;     /* the highest that has a row */
    uint32_t stride;            /* the most workers that those contexts fit; 0 for any */
    bool cut;                   /* one of its files ends in the middle of a line */
    bool counts_unended;        /* its summary line has no line end */
    bool old;                   /* see struct spmi_message */
    bool unordered;             /* somewhere a context follows a higher one */
};

struct spmi_output {
    struct spmi_worker_list worker_list;
    struct spmi_facts *facts; /* for each worker of the worker list */
    struct streams streams;   /* by worker, then by role */
    /* For the roles of tables: */
    struct strtab columns[SPMI_ROLES]; /* the merged header of details and of diffs */
    struct buf sums[SPMI_ROLES];       /* the merged metrics */
    struct problems problems;
};

/* Pinned, or NULL. */
const struct spmi_output *spmi_output_get(const struct scope *scope, struct error *err);

/* True if any worker printed a summary line. */
bool spmi_has_summaries(const struct spmi_output *output);

/* The number of workers that the run had: more than left files, if their contexts prove it. */
uint32_t spmi_stride(const struct spmi_output *output);

/* A record in a stream is this head, unaligned, and then its text. */
struct spmi_head {
    uint64_t line;
    uint32_t size, context;
    uint32_t kind;     /* an enum spmi_kind */
    uint32_t inferred; /* 1 if the line itself does not name its context */
};

struct spmi_record {
    struct spmi_head head;
    struct str text;
};

/* For a table's column: how the context is known, or NULL if it is not. */
static inline const char *spmi_basis(uint32_t context, bool inferred)
{
    return context == SPMI_NO_CONTEXT ? NULL : inferred ? "inferred" : "stated";
}

/* Takes the next record from the bytes of a span. False at their end. */
bool spmi_take_record(struct str *bytes, struct spmi_record *record);

static inline size_t spmi_stream_worker(const struct stream *stream) /* in the worker list */
{
    return (size_t)stream->scan.own[0];
}

static inline enum spmi_role spmi_stream_role(const struct stream *stream)
{
    return (enum spmi_role)stream->scan.own[1];
}

typedef int spmi_visitor(void *arg, const struct stream *stream, const struct spmi_record *record,
                         struct error *err);

/* Visits, in order, the records of the files with this role that the scope's context= allows. */
int spmi_visit(const struct scope *scope, const struct spmi_output *output, enum spmi_role role,
               spmi_visitor *visitor, void *arg, struct error *err);

static inline bool spmi_is_selected(const struct selection *selection, uint32_t context)
{
    return !(selection->given & SELECT_CONTEXT) ||
           (context == selection->context && context != SPMI_NO_CONTEXT);
}

#endif
