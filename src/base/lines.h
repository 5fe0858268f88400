/*
 * Reads a text input line by line, in bounded memory, however it was saved: with LF, CRLF or (in a
 * file that starts without any LF) CR; with a byte order mark; or in UTF-16 or UTF-32, which become
 * UTF-8, with U+FFFD for a broken character. All other bytes pass as they are. Not thread-safe.
 */
#ifndef RANKFS_BASE_LINES_H
#define RANKFS_BASE_LINES_H

#include "base/input.h"

#include <iconv.h>

#define LONGEST_LINE ((size_t)64 << 20)

struct lines {
    /* The current line: */
    struct str text; /* without its end; valid until the next call */
    uint64_t number; /* from 1 */
    bool ended;      /* false for a last line that has no line end */

    /* Private: */
    struct files *files;
    const struct input *input;
    uint64_t offset;
    struct buf window, raw;
    size_t used, searched;
    iconv_t decoder;
    size_t unit; /* bytes in a code unit, if there is a decoder; else 0 */
    char separator;
    bool exhausted;
};

void lines_open(struct lines *lines, struct files *files, const struct input *input);

/* 1 with a line, or 0 at the end. EFBIG for a line over LONGEST_LINE: a problem of that input. */
int lines_next(struct lines *lines, struct error *err);

void lines_close(struct lines *lines);

#endif
