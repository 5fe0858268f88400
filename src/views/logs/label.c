#include "views/logs/label.h"

#include "base/escape.h"
#include "model/log.h"

#define LAUNCHER "launcher"

struct line_label line_label(uint32_t rank)
{
    if (rank == LAUNCHER_RANK)
        return (struct line_label){"[" LAUNCHER "] ", STR("[" LAUNCHER "] ").size};
    struct line_label label = {"["};
    const char *end = mempcpy(put_u64(label.text + 1, rank), "] ", 2);
    label.size = (size_t)(end - label.text);
    return label;
}

/* Whether all bytes are from ' ' to '~'. It looks at eight at a time. */
static bool is_printable_ascii(struct str text)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t flags = 0, bytes;
    for (size_t i = 0; i < text.size && text.size >= sizeof bytes; i += sizeof bytes) {
        memcpy(&bytes, text.data + MIN(i, text.size - sizeof bytes), sizeof bytes);
        flags |= bytes | (bytes - ones * ' ') | (bytes + ones);
    }
    for (size_t i = 0; i < text.size && text.size < sizeof bytes; i++)
        flags |= text.data[i] < ' ' || text.data[i] > '~' ? 0x80 : 0;
    return !(flags & ones * 0x80);
}

/* This is no table: tabs and backslashes can stay as they are. */
static void add_escaped(struct buf *out, struct str text)
{
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\t' || text.data[i] == '\\') {
            escape_plain(out, (struct str){text.data + start, i - start});
            buf_char(out, text.data[i]);
            start = i + 1;
        }
    escape_plain(out, str_from(text, start));
}

void add_labelled_text(struct buf *out, const struct ranges *ranks, struct str text)
{
    buf_char(out, '[');
    if (ranges_contain(ranks, LAUNCHER_RANK))
        buf_text(out, LAUNCHER);
    else
        ranges_format(ranks, out);
    buf_text(out, "] ");
    if (is_printable_ascii(text))
        buf_str_add(out, text);
    else
        add_escaped(out, text);
    buf_char(out, '\n');
}
