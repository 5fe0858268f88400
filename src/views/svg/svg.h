/*
 * What the pictures share. A picture has no prolog, script, style sheet or id, so the same bytes
 * serve as a file and inside an HTML page. Lengths are pixels; y grows downwards.
 */
#ifndef RANKFS_VIEWS_SVG_SVG_H
#define RANKFS_VIEWS_SVG_SVG_H

#include "base/buf.h"

#define SVG_INK "#1f2933"
#define SVG_MUTED "#616e7c"
#define SVG_RULE "#d9dee4"
#define SVG_GROUND "#f4f6f8"

enum {
    SVG_FONT_SIZE = 12,
    SVG_MARGIN = 16,
    SVG_HEADING_HEIGHT = 60 /* what svg_heading takes, from the top */
};

struct svg_box {
    double x, y, width, height;
};

/* A zeroed one is plain text that starts at its x. */
struct svg_font {
    enum {
        SVG_START,
        SVG_MIDDLE,
        SVG_END
    } anchor;
    const char *color; /* NULL for SVG_INK */
    int size;          /* 0 for SVG_FONT_SIZE */
    bool bold;
    bool upright; /* it reads from bottom to top */
    double room;  /* if not 0, longer text is cut to this width and ends in an ellipsis */
};

/* `title` is what a screen reader calls the picture. */
void svg_open(struct buf *out, double width, double height, const char *title);
void svg_close(struct buf *out);
void svg_heading(struct buf *out, double width, const char *title, struct str subtitle);

/* `y` is the baseline. Any bytes will do for `text`, and for a tooltip, which may be empty. */
void svg_text(struct buf *out, double x, double y, struct svg_font font, struct str text);
void svg_textf(struct buf *out, double x, double y, struct svg_font font, const char *format, ...)
    PRINTF_LIKE(5, 6);
void svg_rect(struct buf *out, struct svg_box box, const char *fill, struct str tooltip);
void svg_line(struct buf *out, double x1, double y1, double x2, double y2, const char *color);

/* As escape_xml, but a very long name is cut, so that it cannot swell a picture or a page. */
void svg_escape(struct buf *out, struct str name);

/* The least of 1, 2, 5, 10, 20, ... (or 0.5, 0.2, ...) that cuts `span` into at most `most`. */
double svg_tick_step(double span, double most);

#endif
