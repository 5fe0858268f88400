#include "base/lines.h"

#include "base/array.h"

enum {
    CHUNK = 128 * 1024
};

void lines_open(struct lines *lines, struct files *files, const struct input *input)
{
    *lines = (struct lines){.files = files, .input = input};
}

void lines_close(struct lines *lines)
{
    if (lines->unit)
        iconv_close(lines->decoder);
    buf_release(&lines->window);
    buf_release(&lines->raw);
    lines->unit = 0;
}

/* Looks at the file's first bytes, which are in the window, and moves them to `raw` if wide. */
static int detect_encoding(struct lines *lines, struct error *err)
{
    static const struct {
        const char *name, *mark;
        size_t unit;
    } wide[] = {{"UTF-32LE", "\xff\xfe\0\0", 4},
                {"UTF-32BE", "\0\0\xfe\xff", 4},
                {"UTF-16LE", "\xff\xfe", 2},
                {"UTF-16BE", "\xfe\xff", 2}};
    const struct str head = buf_str(&lines->window);
    for (size_t i = 0; i < COUNT_OF(wide); i++) {
        /* Without a mark, two ASCII characters with their zero bytes give UTF-16 away. */
        const size_t high = wide[i].mark[0] == '\xff';
        const bool unmarked = wide[i].unit == 2 && head.size >= 4 && !head.data[high] &&
                              !head.data[high + 2] && head.data[1 - high] && head.data[3 - high];
        if (!unmarked &&
            (head.size < wide[i].unit || memcmp(head.data, wide[i].mark, wide[i].unit) != 0))
            continue;
        lines->decoder = iconv_open("UTF-8", wide[i].name);
        if ((intptr_t)lines->decoder == -1)
            return FAIL_ERRNO(err, "%s: cannot convert from %s", lines->input->path, wide[i].name);
        lines->unit = wide[i].unit;
        lines->raw = lines->window;
        lines->window = (struct buf){0};
        break;
    }
    return 0;
}

#define REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */

static int decode(struct lines *lines, struct error *err)
{
    char *in = lines->raw.data;
    size_t in_left = lines->raw.size;
    size_t out_left = in_left * 2 + 4;
    char *out = buf_room(&lines->window, out_left);
    if (!out)
        return FAIL_MEMORY(err);
    while (iconv(lines->decoder, &in, &in_left, &out, &out_left) == (size_t)-1 && errno == EILSEQ) {
        out = mempcpy(out, REPLACEMENT, STR(REPLACEMENT).size); /* for half a surrogate pair */
        out_left -= STR(REPLACEMENT).size;
        in += lines->unit;
        in_left -= lines->unit;
    }
    lines->window.size = (size_t)(out - lines->window.data);
    memmove(lines->raw.data, in, in_left);
    lines->raw.size = in_left;
    if (in_left && lines->exhausted)
        buf_text(&lines->window, REPLACEMENT); /* the file ends inside a character */
    return buf_check(&lines->window, err);
}

static int refill(struct lines *lines, struct error *err)
{
    struct buf *window = &lines->window;
    if (lines->used) {
        window->size -= lines->used;
        memmove(window->data, window->data + lines->used, window->size);
        lines->used = 0;
    }
    struct buf *target = lines->unit ? &lines->raw : window;
    const size_t wanted = (size_t)MIN(lines->input->size - lines->offset, CHUNK);
    char *room = buf_room(target, wanted);
    if (!room)
        return FAIL_MEMORY(err);
    const ssize_t got =
        input_read_some(lines->files, lines->input, room, wanted, lines->offset, err);
    if (got < 0)
        return (int)got;
    const bool first = lines->offset == 0;
    target->size += (size_t)got;
    lines->offset += (size_t)got;
    lines->exhausted = (size_t)got < wanted || lines->offset == lines->input->size;

    int result = first ? detect_encoding(lines, err) : 0;
    if (result == 0 && lines->unit)
        result = decode(lines, err);
    if (result == 0 && first) {
        const struct str head = buf_str(window);
        lines->used = str_starts(head, "\xef\xbb\xbf") ? 3 : 0;
        lines->separator = !str_find(head, "\n") && str_find(head, "\r") ? '\r' : '\n';
    }
    return result;
}

int lines_next(struct lines *lines, struct error *err)
{
    for (;;) {
        const struct str rest = str_from(buf_str(&lines->window), lines->used);
        const char *end =
            memchr(rest.data + lines->searched, lines->separator, rest.size - lines->searched);
        if (end || (lines->exhausted && rest.size)) {
            lines->text = (struct str){rest.data, end ? (size_t)(end - rest.data) : rest.size};
            lines->ended = end != NULL;
            lines->used += lines->text.size + lines->ended;
            lines->searched = 0;
            lines->number++;
            while (lines->text.size && lines->text.data[lines->text.size - 1] == '\r')
                lines->text.size--;
            return 1;
        }
        if (lines->exhausted)
            return 0;
        if (rest.size > LONGEST_LINE)
            return FAIL(err, EFBIG, "line %llu is longer than the limit of %zu MiB",
                        (unsigned long long)lines->number + 1, LONGEST_LINE >> 20);
        lines->searched = rest.size;
        const int result = refill(lines, err);
        if (result < 0)
            return result;
    }
}
