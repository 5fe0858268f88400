/* The parts that the report's page is built from. It has no script, and may load nothing. */
#ifndef RANKFS_VIEWS_OUTPUT_HTML_H
#define RANKFS_VIEWS_OUTPUT_HTML_H

#include "base/buf.h"

/* Parameters of type `struct str` are users' text, which is escaped; `const char *` is markup. */

void html_open(struct buf *out, struct str title);
void html_close(struct buf *out);

/* `about` follows the heading in smaller type. */
void html_section(struct buf *out, const char *id, const char *heading, const char *about);
void html_section_end(struct buf *out);

void html_tile(struct buf *out, const char *value, const char *label);

/* `heads` ends with NULL. One that starts with '>' heads numbers, which align right. */
void html_table(struct buf *out, const char *const *heads);
void html_table_end(struct buf *out);

/* Cells. A row begins with "<tr>", and needs no end. */
void html_name(struct buf *out, struct str name); /* one line, cut to the room that is left */
void html_word(struct buf *out, const char *word);
void html_number(struct buf *out, const char *number);
/* A bar of the style "good", "fair", "poor", "work" or "mpi", with `label` beside it. */
void html_bar(struct buf *out, double fraction, const char *style, const char *label);

/* Sentences that may quote users' names, cut if they are very long. */
void html_prose(struct buf *out, struct str text);

#endif
