/* One line of a Cilk Plus replay log. */
#ifndef RANKFS_FORMATS_CILK_LINE_H
#define RANKFS_FORMATS_CILK_LINE_H

#include "base/buf.h"

enum {
    CILK_MOST_WORKERS = 65536,
    CILK_MOST_FILES = 3 * CILK_MOST_WORKERS,
    CILK_VERSION = 1
};

enum __attribute__((packed)) cilk_type {
    CILK_STEAL,
    CILK_ORPHANED,
    CILK_SYNC,
    CILK_HEADER,
    CILK_TYPES /* no known type */
};

extern const char *const cilk_type_names[CILK_TYPES];

struct cilk_line {
    enum cilk_type type;
    struct str pedigree; /* borrowed */
    int64_t values[2];   /* a Steal's victim; a header's worker count and version */
    bool numbered;       /* it has a fifth field, a sequence number */
};

/* NULL, or what is wrong with it. `type` is set either way. */
const char *cilk_parse_line(struct str text, struct cilk_line *line);

/* The worker count of a header, or 0 if it is out of range. */
uint32_t cilk_header_workers(const struct cilk_line *line);

/* How many files a run of so many workers writes, unless CILK_MAX_USER_WORKERS is set. */
uint32_t cilk_usual_files(uint32_t workers);

/*
 * A key is a pedigree in a form that strcmp orders term by term, numerically, shorter first: each
 * term is a byte with its count of digits, and then those digits.
 *
 * This writes at most pedigree.size + 2 bytes, and returns their end, behind the NUL; or NULL if
 * the text is no pedigree.
 */
char *cilk_put_key(char *out, struct str pedigree);
void cilk_add_pedigree(struct buf *out, const char *key);

#endif
