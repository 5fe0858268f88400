#include "formats/logs/source.h"

#include "base/array.h"

/* Whether every other byte, from `high` on, is zero and those between are not. */
static bool alternates(struct str head, size_t high)
{
    for (size_t i = 0; i < MIN(head.size, ENCODING_PEEK); i++)
        if ((head.data[i] == '\0') != (i % 2 == high))
            return false;
    return head.size >= 4;
}

static bool is_wide(struct str head)
{
    return str_starts(head, "\xff\xfe") || str_starts(head, "\xfe\xff") ||
           (head.size >= 4 && memcmp(head.data, "\0\0\xfe\xff", 4) == 0) || alternates(head, 0) ||
           alternates(head, 1);
}

bool needs_decoding(struct str head)
{
    return is_gzip(head) || is_wide(head);
}

static int start(struct log_source *source, struct error *err)
{
    char head[ENCODING_PEEK];
    const ssize_t got = input_read_some(source->files, source->input, head,
                                        (size_t)MIN(sizeof head, source->input->size), 0, err);
    if (got < 0)
        return (int)got;
    source->started = true;
    source->wide = is_wide((struct str){head, (size_t)got});
    lines_open(&source->lines, source->files, source->input);
    gunzip_open(&source->gunzip, source->files, source->input);
    return 0;
}

static int read_wide(struct log_source *source, size_t size, struct buf *out, struct error *err)
{
    for (const size_t goal = out->size + size; out->size < goal && !out->failed;) {
        const int found = lines_next(&source->lines, err);
        if (found < 0)
            return found;
        source->exhausted = !found;
        if (!found)
            break;
        buf_str_add(out, source->lines.text);
        if (source->lines.ended)
            buf_char(out, '\n');
    }
    return buf_check(out, err);
}

int source_read(struct log_source *source, size_t size, struct buf *out, struct error *err)
{
    if (!source->started && start(source, err) < 0)
        return error_code(err);
    if (source->wide)
        return read_wide(source, size, out, err);
    char *room = buf_room(out, size);
    if (!room)
        return FAIL_MEMORY(err);
    const ssize_t got = gunzip_read(&source->gunzip, room, size, err);
    if (got < 0)
        return (int)got;
    out->size += (size_t)got;
    source->exhausted = (size_t)got < size;
    return 0;
}

void source_close(struct log_source *source)
{
    gunzip_close(&source->gunzip);
    lines_close(&source->lines);
}

int source_head(struct files *files, const struct input *input, size_t size, struct buf *out,
                struct error *err)
{
    struct log_source source = {files, input};
    const int result = input->size ? source_read(&source, size, out, err) : 0;
    source_close(&source);
    return result < 0 && !input_is_unreadable(err) && err->code != EFBIG ? result : 0;
}
