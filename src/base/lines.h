/*
 * Reads a text input from start to end, in bounded memory, however it was saved: compressed; with
 * LF, CRLF or (in a file that starts without any LF) CR; with a byte order mark; or in UTF-16 or
 * UTF-32, which become UTF-8, with U+FFFD for a broken character. All other bytes pass as they are.
 * This is the only place where bytes become text. Not thread-safe.
 *
 * A cut, damage or a limit gives an error for which is_content_error holds, but only after all the
 * text before it. run_blame makes that a problem of the input.
 */
#ifndef RANKFS_BASE_LINES_H
#define RANKFS_BASE_LINES_H

#include "base/byte_reader.h"

#include <iconv.h>

#define LONGEST_LINE ((size_t)64 << 20)
#define UTF8_BOM "\xef\xbb\xbf"

struct lines {
    /* The current line: */
    struct str text; /* without its end; valid until the next call */
    uint64_t number; /* from 1 */
    bool ended;      /* false for a last line that has no line end */

    struct byte_reader bytes; /* for its public fields */

    /* How the text was saved, known after the first lines_next: */
    size_t unit;    /* bytes in a code unit of UTF-16 or UTF-32; else 0 */
    bool marked;    /* it starts with a byte order mark */
    char separator; /* '\n' or '\r' */

    /* Private: */
    struct buf window, raw;
    size_t used, searched;
    iconv_t decoder; /* open if `unit` is not 0 */
    bool exhausted;
};

void lines_open(struct lines *lines, struct files *files, const struct input *input);

/* 1 with a line, or 0 at the end. EFBIG for a line over LONGEST_LINE. */
int lines_next(struct lines *lines, struct error *err);

/*
 * Instead of lines_next, for a caller that finds line ends itself. Appends at least `size` bytes
 * and returns 1, or appends the rest and returns 0 or the error that ends it. UTF-16 and UTF-32
 * come with LF; other text keeps its line ends and its byte order mark.
 */
int lines_append(struct lines *lines, size_t size, struct buf *out, struct error *err);

void lines_close(struct lines *lines);

/* Appends about the first `size` bytes of the text, or as many as can be read. */
int text_head(struct files *files, const struct input *input, size_t size, struct buf *out,
              struct error *err);

enum {
    TEXT_PEEK = 32
};

/* Given a file's first TEXT_PEEK bytes or more: true if its text cannot be read in place. */
bool text_needs_decoding(struct str head);

#endif
