/* Puts "[RANKS] " in front of a line. */
#ifndef RANKFS_VIEWS_LOGS_LABEL_H
#define RANKFS_VIEWS_LOGS_LABEL_H

#include "base/number.h"
#include "base/ranges.h"

/* For lines that are shown as they were written. */
enum {
    LONGEST_LINE_LABEL = 16
};

struct line_label {
    char text[1 + NUMBER_ROOM];
    size_t size;
};

struct line_label line_label(uint32_t rank);

/* Writes the label, the bytes and a line end if they lack one, and returns their end. It needs room
 * for LONGEST_LINE_LABEL bytes more than `bytes` has. */
static inline char *put_labelled_bytes(char *out, const struct line_label *label, struct str bytes)
{
    memcpy(out, label->text, LONGEST_LINE_LABEL); /* a fixed size needs no call */
    out = mempcpy(out + label->size, bytes.data, bytes.size);
    if (!bytes.size || bytes.data[bytes.size - 1] != '\n')
        *out++ = '\n';
    return out;
}

/* Appends the label, the text and a line end, with control bytes and invalid UTF-8 as \xHH. */
void add_labelled_text(struct buf *out, const struct ranges *ranks, struct str text);

#endif
