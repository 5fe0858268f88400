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

void add_labelled_text(struct buf *out, const struct ranges *ranks, struct str text)
{
    buf_char(out, '[');
    if (ranges_contain(ranks, LAUNCHER_RANK))
        buf_text(out, LAUNCHER);
    else
        ranges_format(ranks, out);
    buf_text(out, "] ");
    /* This is no table: tabs and backslashes can stay as they are. */
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\t' || text.data[i] == '\\') {
            escape_plain(out, (struct str){text.data + start, i - start});
            buf_char(out, text.data[i]);
            start = i + 1;
        }
    escape_plain(out, str_from(text, start));
    buf_char(out, '\n');
}
