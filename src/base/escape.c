#include "base/escape.h"

size_t utf8_size(struct str s)
{
    const unsigned char *b = (const unsigned char *)s.data;
    if (s.size == 0 || b[0] < 0x80)
        return s.size != 0;
    const size_t size = b[0] >= 0xf0 ? 4 : b[0] >= 0xe0 ? 3 : 2;
    if (b[0] < 0xc2 || b[0] > 0xf4 || s.size < size)
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    const unsigned least = b[0] == 0xe0 ? 0xa0 : b[0] == 0xf0 ? 0x90 : 0x80;
    const unsigned most = b[0] == 0xed ? 0x9f : b[0] == 0xf4 ? 0x8f : 0xbf;
    if (b[1] < least || b[1] > most)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((b[i] & 0xc0) != 0x80)
            return 0;
    return size;
}

struct dialect {
    const char *ascii[128];  /* replacements */
    const char *byte_prefix; /* before the two digits of a byte that cannot stand */
    enum {
        CONTROLS_KEPT,
        CONTROLS_AS_BYTES,
        CONTROLS_AS_JSON
    } controls;
};

/* C0, DEL, C1, and the two characters that XML forbids. */
static bool is_control(struct str c)
{
    const unsigned char *b = (const unsigned char *)c.data;
    if (c.size == 1)
        return b[0] < 0x20 || b[0] == 0x7f;
    if (c.size == 2)
        return b[0] == 0xc2 && b[1] < 0xa0;
    return b[0] == 0xef && b[1] == 0xbf && b[2] >= 0xbe;
}

static void add_bytes(struct buf *out, const char *prefix, struct str bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        buf_printf(out, "%s%02X", prefix, (unsigned char)bytes.data[i]);
}

static void escape(struct buf *out, struct str text, const struct dialect *dialect)
{
    while (text.size) {
        size_t clean = 0;
        while (clean < text.size && text.data[clean] >= ' ' && text.data[clean] <= '~' &&
               !dialect->ascii[(unsigned char)text.data[clean]])
            clean++;
        buf_add(out, text.data, clean);
        text = str_from(text, clean);
        if (text.size == 0)
            break;

        const size_t size = utf8_size(text);
        const struct str c = {text.data, size ? size : 1};
        if (size == 1 && dialect->ascii[(unsigned char)c.data[0]])
            buf_text(out, dialect->ascii[(unsigned char)c.data[0]]);
        else if (size == 0 || (dialect->controls == CONTROLS_AS_BYTES && is_control(c)))
            add_bytes(out, dialect->byte_prefix, c);
        else if (size == 1 && dialect->controls == CONTROLS_AS_JSON)
            add_bytes(out, "\\u00", c);
        else
            buf_str_add(out, c);
        text = str_from(text, c.size);
    }
}

void escape_plain(struct buf *out, struct str text)
{
    static const struct dialect plain = {
        {['\t'] = "\\t", ['\n'] = "\\n", ['\\'] = "\\\\"}, "\\x", CONTROLS_AS_BYTES};
    escape(out, text, &plain);
}

void escape_cell(struct buf *out, struct str text)
{
    if (text.size && text.data[0] && strchr("=+-@\"", text.data[0]))
        buf_char(out, '\\');
    escape_plain(out, text);
}

void escape_utf8(struct buf *out, struct str text)
{
    static const struct dialect utf8 = {{0}, "\\x", CONTROLS_KEPT};
    escape(out, text, &utf8);
}

void escape_json(struct buf *out, struct str text)
{
    static const struct dialect json = {
        {['\t'] = "\\t", ['\n'] = "\\n", ['\\'] = "\\\\", ['"'] = "\\\""},
        "\\\\x",
        CONTROLS_AS_JSON};
    escape(out, text, &json);
}

void escape_xml(struct buf *out, struct str text)
{
    static const struct dialect xml = {
        {['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;"},
        "\\x",
        CONTROLS_AS_BYTES};
    escape(out, text, &xml);
}
