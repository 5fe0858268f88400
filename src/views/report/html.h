/* The parts that the report's page is built from. It has no script, and may load nothing. */
#ifndef RANKFS_VIEWS_REPORT_HTML_H
#define RANKFS_VIEWS_REPORT_HTML_H

#include "base/buf.h"

/* Parameters of type `struct str` are users' text, which is escaped; `const char *` is markup. */

void html_open(struct buf *out, struct str title);
void html_close(struct buf *out);

/* `about` follows the heading in smaller type. */
void html_section(struct buf *out, const char *id, const char *heading, const char *about);
void html_section_end(struct buf *out);

void html_tile(struct buf *out, const char *value, const char *label);

#endif
