/* The lines that a worker prints, in the forms of every era. */
#ifndef RANKFS_FORMATS_SUPERPMI_MESSAGE_H
#define RANKFS_FORMATS_SUPERPMI_MESSAGE_H

#include "base/buf.h"

/* Contexts count from 1. */
#define SPMI_NO_CONTEXT 0

enum spmi_kind {
    SPMI_OTHER,
    SPMI_MISSING,
    SPMI_ASM_DIFF,
    SPMI_ASSERT,
    SPMI_EXCLUDED,
    SPMI_WARNING,
    SPMI_FAILURE,   /* an error: a method did not compile */
    SPMI_EXCEPTION, /* an error that names no method, and comes just before its failure */
    SPMI_LIMIT,     /* an error: -failureLimit was reached */
    SPMI_ERROR,     /* any other error */
    SPMI_USAGE,     /* the first line of the help text */
    SPMI_KINDS
};

/* Its class in messages.tsv, or NULL for a line that is no message. */
const char *spmi_kind_name(enum spmi_kind kind);

struct spmi_message {
    enum spmi_kind kind;
    uint32_t context;
    uint64_t il_size; /* of a failure or an assert */
    bool cut;         /* it starts like a known form and lacks that form's end */
    bool old;         /* a form from when workers always printed a summary */
};

/* The line without a terminal's escape sequences. If it has any, the result lies in `room`. */
struct str spmi_without_colours(struct str line, struct buf *room);

struct spmi_message spmi_classify(struct str line);

/* Its texts are borrowed from the line. Those that it does not have are empty. */
struct spmi_assert {
    uint32_t context;
    uint64_t line, il_size; /* the size may be SPMI_UNKNOWN */
    struct str file, expression, method, phase;
};

bool spmi_parse_assert(struct str line, struct spmi_assert *out);

/* The map that a MISSING line found lacking; empty if it names none. */
struct str spmi_missing_map(struct str line);

enum {
    SPMI_MOST_COUNTERS = 12
};

/* A summary line, or a sum of them. Plain data; a zeroed one has no counters. */
struct spmi_counts {
    size_t count;
    struct spmi_counter {
        char name[24];
        uint64_t value;
    } counters[SPMI_MOST_COUNTERS];
};

#define SPMI_UNKNOWN UINT64_MAX

/* False, with `out` unchanged, unless this is a summary line. */
bool spmi_parse_counts(struct str line, struct spmi_counts *out);
uint64_t spmi_counts_get(const struct spmi_counts *counts, const char *name); /* or SPMI_UNKNOWN */
/* Adding SPMI_UNKNOWN makes the counter unknown. False if there is no room for a new one. */
bool spmi_counts_add(struct spmi_counts *counts, const char *name, uint64_t value);
/* As SuperPMI spaces it, with "?" for what is unknown, and no line end. */
void spmi_counts_format(const struct spmi_counts *counts, struct buf *out);

#endif
