#include "base/lines.h"

#include "base/array.h"
#include "base/codec.h"

#define REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */

enum {
    CHUNK = 128 * 1024
};

struct encoding {
    const char *name, *mark;
    size_t unit;
};

void lines_open(struct lines *lines, struct files *files, const struct input *input)
{
    *lines = (struct lines){0};
    byte_reader_open(&lines->bytes, files, input);
}

void lines_close(struct lines *lines)
{
    if (lines->unit)
        iconv_close(lines->decoder);
    byte_reader_close(&lines->bytes);
    buf_release(&lines->window);
    buf_release(&lines->raw);
    lines->unit = 0;
}

/* Without a mark, zero bytes give UTF-16 away: in the first two characters, and in most others. */
static bool is_unmarked_utf16(struct str head, size_t high)
{
    const size_t units = MIN(head.size, TEXT_PEEK) / 2;
    size_t narrow = 0;
    for (size_t i = 0; i < units && narrow >= MIN(i, 2); i++)
        narrow += !head.data[2 * i + high] && head.data[2 * i + 1 - high];
    return narrow >= 2 && narrow > units / 2;
}

/* NULL for bytes that pass as they are. */
static const struct encoding *encoding_of(struct str head)
{
    static const struct encoding wide[] = {{"UTF-32LE", "\xff\xfe\0\0", 4},
                                           {"UTF-32BE", "\0\0\xfe\xff", 4},
                                           {"UTF-16LE", "\xff\xfe", 2},
                                           {"UTF-16BE", "\xfe\xff", 2}};
    for (const struct encoding *e = wide; e < wide + COUNT_OF(wide); e++)
        if ((head.size >= e->unit && memcmp(head.data, e->mark, e->unit) == 0) ||
            (e->unit == 2 && is_unmarked_utf16(head, e->mark[0] == '\xff')))
            return e;
    return NULL;
}

bool text_needs_decoding(struct str head)
{
    return codec_of(head) || encoding_of(head);
}

/* Looks at the file's first bytes, which are in the window, and moves them to `raw` if wide. */
static int choose_decoder(struct lines *lines, struct error *err)
{
    const struct encoding *encoding = encoding_of(buf_str(&lines->window));
    if (!encoding)
        return 0;
    lines->decoder = iconv_open("UTF-8", encoding->name);
    if ((intptr_t)lines->decoder == -1)
        return FAIL_ERRNO(err, "%s: cannot convert from %s", lines->bytes.input->path,
                          encoding->name);
    lines->unit = encoding->unit;
    lines->raw = lines->window;
    lines->window = (struct buf){0};
    return 0;
}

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

static int read_bytes(struct lines *lines, size_t size, struct buf *out, struct error *err)
{
    const ssize_t got = byte_reader_append(&lines->bytes, size, out, err);
    if (got < 0)
        return (int)got;
    lines->exhausted = (size_t)got < size;
    return 0;
}

/* Reads the first `size` bytes, and chooses the decoder by them. */
static int start(struct lines *lines, size_t size, struct error *err)
{
    const int result = read_bytes(lines, MAX(size, TEXT_PEEK), &lines->window, err);
    return result < 0 ? result : choose_decoder(lines, err);
}

static int refill(struct lines *lines, struct error *err)
{
    struct buf *window = &lines->window;
    if (lines->used && window->data) {
        window->size -= lines->used;
        memmove(window->data, window->data + lines->used, window->size);
        lines->used = 0;
    }
    /* A small file gets a small window. The byte to spare shows that it has ended. */
    if (!lines->bytes.produced && start(lines, MIN(lines->bytes.input->size + 1, CHUNK), err) < 0)
        return error_code(err);
    struct buf *target = lines->unit ? &lines->raw : window;
    /* The kind of line end is told from one whole chunk, however much start has read. */
    const size_t wanted = lines->separator ? CHUNK : CHUNK - MIN(target->size, CHUNK);
    if ((wanted && !lines->exhausted && read_bytes(lines, wanted, target, err) < 0) ||
        (lines->unit && decode(lines, err) < 0))
        return error_code(err);
    if (!lines->separator) {
        const struct str head = buf_str(window);
        lines->marked = str_starts(head, UTF8_BOM);
        lines->used = lines->marked ? STR(UTF8_BOM).size : 0;
        lines->separator = !str_find(head, "\n") && str_find(head, "\r") ? '\r' : '\n';
    }
    return 0;
}

int lines_next(struct lines *lines, struct error *err)
{
    if (!lines->separator && refill(lines, err) < 0)
        return error_code(err);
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
            return byte_reader_check(&lines->bytes, err);
        if (rest.size > LONGEST_LINE)
            return FAIL(err, EFBIG, "line %llu is longer than the limit of %zu MiB",
                        (unsigned long long)lines->number + 1, LONGEST_LINE >> 20);
        lines->searched = rest.size;
        const int result = refill(lines, err);
        if (result < 0)
            return result;
    }
}

static int append_wide(struct lines *lines, size_t goal, struct buf *out, struct error *err)
{
    int result = 1;
    while (out->size < goal && !out->failed && (result = lines_next(lines, err)) > 0) {
        buf_str_add(out, lines->text);
        if (lines->ended)
            buf_char(out, '\n');
    }
    return out->failed ? FAIL_MEMORY(err) : result;
}

int lines_append(struct lines *lines, size_t size, struct buf *out, struct error *err)
{
    const size_t goal = out->size + size;
    if (!lines->bytes.produced && start(lines, size, err) < 0)
        return error_code(err);
    if (lines->unit)
        return append_wide(lines, goal, out, err);
    buf_str_add(out, buf_str(&lines->window));
    buf_release(&lines->window);
    if (buf_check(out, err) < 0 || (!lines->exhausted && out->size < goal &&
                                    read_bytes(lines, goal - out->size, out, err) < 0))
        return error_code(err);
    return lines->exhausted ? byte_reader_check(&lines->bytes, err) : 1;
}

int text_head(struct files *files, const struct input *input, size_t size, struct buf *out,
              struct error *err)
{
    struct lines lines;
    lines_open(&lines, files, input);
    const int result = input->size ? lines_append(&lines, size, out, err) : 0;
    lines_close(&lines);
    return MIN(ignore_input_problem(result, err), 0);
}
