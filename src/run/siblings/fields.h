/*
 * Takes a name apart into fields, which may differ between workers, and the text between them.
 *
 *     exp_node12_2025-03-04_gpu1_4711.log
 *             ^^ ^^^^^^^^^^    ^ ^^^^        a host, a date, a device and a bare number
 */
#ifndef RANKFS_RUN_SIBLINGS_FIELDS_H
#define RANKFS_RUN_SIBLINGS_FIELDS_H

#include "base/buf.h"

enum {
    MOST_NAME_FIELDS = 24 /* what follows them is text */
};

/* Set in the value of a hexadecimal id, a word or an overlong number. The rest is a hash. */
#define HASHED_VALUE ((uint64_t)1 << 63)

/* For a number, the word before it tells. */
enum field_meaning {
    MEANS_NOTHING,
    MEANS_RANK,
    MEANS_WORKER,
    MEANS_DEVICE, /* or any other number that counts within a node or a group */
    MEANS_HOST,
    MEANS_PID,
    MEANS_JOB, /* or a step, a seed or the like */
    MEANS_DATE,
    MEANS_WORD
};

struct name_field {
    size_t start, end;
    enum field_meaning meaning;
    uint64_t value;
};

struct name_fields {
    struct name_field items[MOST_NAME_FIELDS];
    size_t count;
};

/* `word` is empty, or a part of `name` that is to be one field whatever it holds. */
void name_fields_parse(struct str name, struct str word, struct name_fields *fields);

/* Appends the name with a mark for each field: what the names of siblings have in common. */
void name_shape(struct str name, const struct name_fields *fields, struct buf *out);

/* The last field that is labelled as a rank, or NULL. */
const struct name_field *rank_field(const struct name_fields *fields);

/* Consumes the letters at the end of *text. */
struct str take_last_letters(struct str *text);

/* Consumes a "." or the like at the end of *text. */
bool take_last_separator(struct str *text);

#endif
