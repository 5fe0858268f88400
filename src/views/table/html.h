/* Tables as HTML, for the report's style sheet. It is used as views/table/text.h is. */
#ifndef RANKFS_VIEWS_TABLE_HTML_H
#define RANKFS_VIEWS_TABLE_HTML_H

#include "views/text/human.h"

struct html_column {
    struct column column;
    enum {
        HTML_WORD,
        HTML_NUMBER, /* aligned right */
        HTML_NAME,   /* one line, cut to the room that is left */
        HTML_PATH,   /* it may wrap */
        HTML_PROSE,  /* sentences, which may wrap */
        HTML_BAR     /* a real from 0 to 1, as a bar and a percentage */
    } look;
    struct unit unit;    /* of reals */
    const char *unknown; /* NULL for nothing */
};

/* What sets one cell apart in its column. Each is markup, or NULL. */
struct html_accent {
    const char *style; /* its class; of a bar "good", "fair", "poor", "work" or "mpi" */
    const char *tooltip;
    const char *mark; /* behind a number */
};

struct html_table {
    struct table table;
    const struct html_column *columns; /* borrowed */
    struct buf *out;
    struct html_accent next; /* may be set before a cell, and holds for that one alone */
};

struct table *html_table_begin(struct html_table *html, const struct html_column *columns,
                               size_t count, struct buf *out);
void html_table_end(struct html_table *html);

/* Sentences that may quote users' names, cut if they are very long. */
void html_prose(struct buf *out, struct str text);

#endif
