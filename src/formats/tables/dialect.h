/* How a table was written, as told by its first lines. */
#ifndef RANKFS_FORMATS_TABLES_DIALECT_H
#define RANKFS_FORMATS_TABLES_DIALECT_H

#include "base/str.h"

struct dialect {
    enum {
        DIALECT_UNKNOWN,
        DIALECT_JSON, /* an object on each line */
        DIALECT_CSV
    } kind;
    char separator;  /* as for csv_take_cell */
    bool has_header; /* otherwise the columns have no names */
    bool has_rows;   /* one with numbers was seen */
    uint64_t line;   /* from 1: the header, or else the first row. Those before it are a title */
};

/* `head` may end in the middle of a line, unless it `is_whole`. */
struct dialect dialect_guess(struct str head, bool is_whole);

/* Takes the mark off a comment, which is how some programs write their header. */
bool take_comment_mark(struct str *line);

#endif
