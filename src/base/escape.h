/* Users' text stays text: each function appends it in the form that one kind of output needs. */
#ifndef RANKFS_BASE_ESCAPE_H
#define RANKFS_BASE_ESCAPE_H

#include "base/buf.h"

/* The length of the valid UTF-8 character at the front of `s`, or 0. */
size_t utf8_size(struct str s);

/*
 * One line of valid UTF-8 that is safe on a terminal. Tab, newline and backslash are
 * backslash-escaped; control characters and invalid bytes become \xHH.
 */
void escape_plain(struct buf *out, struct str text);

/* A table's text cell: as above, with a backslash before what would start a formula or a quote. */
void escape_cell(struct buf *out, struct str text);

/* Valid UTF-8 and otherwise unchanged: only invalid bytes become \xHH. */
void escape_utf8(struct buf *out, struct str text);

/* The inside of a JSON string. An invalid byte reads back as the four characters \xHH. */
void escape_json(struct buf *out, struct str text);

/* Text or an attribute's value in SVG or HTML. What XML cannot hold becomes \xHH. */
void escape_xml(struct buf *out, struct str text);

#endif
