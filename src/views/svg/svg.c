#include "views/svg/svg.h"

#include "base/array.h"
#include "base/escape.h"

#include <math.h>

enum {
    LONGEST_NAME = 400 /* bytes: a name can be megabytes long */
};

/* The bytes of the first character; an invalid byte counts as one. */
static size_t character_size(struct str text)
{
    const size_t size = utf8_size(text);
    return size ? size : 1;
}

/* In units of the font's size. */
static double character_width(struct str text)
{
    const unsigned char first = (unsigned char)text.data[0];
    if (first < ' ' || utf8_size(text) == 0)
        return 2.4; /* shown as \xHH */
    if (first >= 0xe0)
        return 1;
    if (strchr(" .,:;'|!()[]ijlftrI", first))
        return 0.38;
    return strchr("mwMW%@", first) ? 0.92 : 0.64;
}

/* Appends as much as is at most `room` font sizes wide and `most` bytes long. */
static void add_cut(struct buf *out, struct str text, double room, size_t most)
{
    size_t used = 0;
    size_t with_ellipsis = 0;
    for (double width = 0; used < text.size;) {
        const struct str rest = str_from(text, used);
        width += character_width(rest);
        used += character_size(rest);
        if (width > room || used > most) {
            escape_xml(out, (struct str){text.data, with_ellipsis});
            buf_text(out, "\u2026");
            return;
        }
        if (width + 1 <= room)
            with_ellipsis = used;
    }
    escape_xml(out, text);
}

void svg_escape(struct buf *out, struct str name)
{
    add_cut(out, name, INFINITY, LONGEST_NAME);
}

void svg_open(struct buf *out, double width, double height, const char *title)
{
    buf_printf(out,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
               "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica,Arial,sans-serif\" "
               "font-size=\"%d\" fill=\"" SVG_INK "\" role=\"img\" aria-label=\"",
               width, height, width, height, SVG_FONT_SIZE);
    escape_xml(out, str_of(title));
    buf_text(out, "\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
}

void svg_close(struct buf *out)
{
    buf_text(out, "</svg>\n");
}

void svg_heading(struct buf *out, double width, const char *title, struct str subtitle)
{
    const double room = width - 2 * SVG_MARGIN;
    svg_text(out, SVG_MARGIN, 28, (struct svg_font){.size = 16, .bold = true, .room = room},
             str_of(title));
    svg_text(out, SVG_MARGIN, 46, (struct svg_font){.color = SVG_MUTED, .room = room}, subtitle);
}

void svg_text(struct buf *out, double x, double y, struct svg_font font, struct str text)
{
    if (font.upright)
        buf_printf(out, "<text transform=\"translate(%.1f %.1f) rotate(-90)\"", x, y);
    else
        buf_printf(out, "<text x=\"%.1f\" y=\"%.1f\"", x, y);
    if (font.anchor != SVG_START)
        buf_printf(out, " text-anchor=\"%s\"", font.anchor == SVG_END ? "end" : "middle");
    if (font.color)
        buf_printf(out, " fill=\"%s\"", font.color);
    if (font.size)
        buf_printf(out, " font-size=\"%d\"", font.size);
    buf_text(out, font.bold ? " font-weight=\"bold\">" : ">");
    const int size = font.size ? font.size : SVG_FONT_SIZE;
    add_cut(out, text, font.room > 0 ? font.room / size : INFINITY, SIZE_MAX);
    buf_text(out, "</text>\n");
}

void svg_textf(struct buf *out, double x, double y, struct svg_font font, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    svg_text(out, x, y, font, buf_str(&text));
    out->failed |= text.failed;
    buf_release(&text);
}

void svg_rect(struct buf *out, struct svg_box box, const char *fill, struct str tooltip)
{
    buf_printf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"", box.x,
               box.y, box.width, box.height, fill);
    if (tooltip.size == 0) {
        buf_text(out, "/>\n");
        return;
    }
    buf_text(out, "><title>");
    svg_escape(out, tooltip);
    buf_text(out, "</title></rect>\n");
}

void svg_line(struct buf *out, double x1, double y1, double x2, double y2, const char *color)
{
    buf_printf(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2, color);
}

double svg_tick_step(double span, double most)
{
    const double least = span / most;
    if (!(least > 0) || isinf(least))
        return 1;
    const double power = pow(10, floor(log10(least)));
    static const double factors[] = {1, 2, 5};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        if (factors[i] * power >= least)
            return factors[i] * power;
    return 10 * power;
}
