/* A log's text from start to end, whether it is plain, gzipped, or UTF-16 or UTF-32. */
#ifndef RANKFS_FORMATS_LOGS_SOURCE_H
#define RANKFS_FORMATS_LOGS_SOURCE_H

#include "base/gunzip.h"
#include "base/lines.h"

/* How many of a file's first bytes needs_decoding looks at. */
enum {
    ENCODING_PEEK = 32
};

/* True if a file that starts with `head` cannot be read in place. */
bool needs_decoding(struct str head);

/* Zero it, then set the first two. */
struct log_source {
    struct files *files;
    const struct input *input;
    bool exhausted;
    struct gunzip gunzip; /* its `end` says what was wrong */

    /* Private: */
    bool started, wide;
    struct lines lines;
};

/* Appends at least `size` more bytes, or sets `exhausted`. */
int source_read(struct log_source *source, size_t size, struct buf *out, struct error *err);
void source_close(struct log_source *source);

/* Appends about the first `size` bytes of the text, or nothing if the file cannot be read. */
int source_head(struct files *files, const struct input *input, size_t size, struct buf *out,
                struct error *err);

#endif
