#include "base/byte_reader.h"

#include "base/array.h"
#include "base/codec.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_READ = 4096,
    MOST_READ = 64 * 1024,
    HEAD_SIZE = 64 * 1024, /* is read even from a hole, since it tells what a file is */
    STEP = 1 << 20         /* output between two looks at the limit */
};

void byte_reader_open(struct byte_reader *reader, struct files *files, const struct input *input)
{
    byte_reader_open_part(reader, files, input, 0, input->size);
}

void byte_reader_open_part(struct byte_reader *reader, struct files *files,
                           const struct input *input, uint64_t offset, uint64_t size)
{
    assert(offset <= input->size && size <= input->size - offset);
    *reader = (struct byte_reader){.files = files,
                                   .input = input,
                                   .offset = offset,
                                   .begin = offset,
                                   .end = offset + size,
                                   .step_offset = offset};
}

static uint64_t bytes_used(const struct byte_reader *reader)
{
    return reader->offset - reader->begin;
}

static void close_decoder(struct byte_reader *reader)
{
    if (reader->decoder)
        reader->codec->close(reader->decoder);
    reader->decoder = NULL;
}

void byte_reader_close(struct byte_reader *reader)
{
    close_decoder(reader);
    buf_release(&reader->raw);
    if (reader->ahead)
        byte_reader_close(reader->ahead);
    free(reader->ahead);
    reader->ahead = NULL;
}

static int find_hole(struct byte_reader *reader, struct error *err)
{
    const uint64_t from = reader->skips_holes ? reader->offset : reader->begin + HEAD_SIZE;
    if (hole_find(reader->files, reader->input, from, &reader->hole, err) < 0)
        return error_code(err);
    if (reader->skips_holes &&
        hole_widen(reader->files, reader->input, from, &reader->hole, err) < 0)
        return error_code(err);
    reader->hole.start = MIN(reader->hole.start, reader->end);
    reader->hole.end = MIN(reader->hole.end, reader->end);
    return 0;
}

static bool is_at_hole(const struct byte_reader *reader)
{
    return reader->offset == reader->hole.start && reader->hole.start < reader->hole.end;
}

static ssize_t read_raw(const struct byte_reader *reader, void *bytes, size_t size,
                        struct error *err)
{
    assert(reader->offset <= reader->hole.start && reader->hole.start <= reader->input->size);
    size = (size_t)MIN(size, reader->hole.start - reader->offset);
    if (size == 0 && bytes_used(reader))
        return 0;
    const int result = input_read(reader->files, reader->input, bytes, size, reader->offset, err);
    return result < 0 ? result : (ssize_t)size;
}

static int refill(struct byte_reader *reader, struct error *err)
{
    const size_t wanted = (size_t)MIN(MAX(bytes_used(reader), LEAST_READ), MOST_READ);
    reader->raw.size = reader->raw_used = 0;
    char *room = buf_room(&reader->raw, wanted);
    const ssize_t got = room ? read_raw(reader, room, wanted, err) : FAIL_MEMORY(err);
    reader->raw.size = (size_t)MAX(got, 0);
    return (int)MIN(got, 0);
}

static void use_raw(struct byte_reader *reader, size_t size)
{
    assert(size <= reader->raw.size - reader->raw_used);
    reader->raw_used += size;
    reader->offset += size;
}

/* Tapes and some archivers pad with zeros, which gzip and xz themselves pass over. */
static int find_member(struct byte_reader *reader, struct error *err)
{
    if (!reader->raw.size)
        reader->state = BYTES_WHOLE;
    while (reader->raw_used < reader->raw.size && !reader->raw.data[reader->raw_used])
        use_raw(reader, 1);
    if (reader->raw_used == reader->raw.size)
        return 0;
    reader->decoder = reader->codec->open();
    return reader->decoder ? 0 : FAIL_MEMORY(err);
}

/* Makes some progress, and returns how many bytes that gave: perhaps none. */
static ssize_t decode_some(struct byte_reader *reader, void *bytes, size_t size, struct error *err)
{
    if (reader->raw_used == reader->raw.size && refill(reader, err) < 0)
        return error_code(err);
    if (!reader->decoder)
        return find_member(reader, err);
    struct codec_buffers io = {reader->raw.data + reader->raw_used, bytes,
                               reader->raw.size - reader->raw_used, size};
    const enum codec_status status = reader->codec->decode(reader->decoder, &io);
    assert(io.made <= size);
    use_raw(reader, io.used);
    reader->produced += io.made;
    if (status == CODEC_NO_MEMORY)
        return FAIL_MEMORY(err);
    if (status == CODEC_END)
        close_decoder(reader);
    else if (status != CODEC_MORE)
        reader->state = status == CODEC_TOO_LARGE ? BYTES_TOO_LARGE : BYTES_DAMAGED;
    else if (!io.in_size && !io.made)
        reader->state = BYTES_TRUNCATED;
    if (io.made && reader->produced % STEP == 0) {
        reader->dense = (reader->offset - reader->step_offset) * BOMB_RATIO < STEP;
        reader->step_offset = reader->offset;
        if (reader->produced > BOMB_FLOOR + BOMB_RATIO * bytes_used(reader))
            reader->state = BYTES_BOMB;
    }
    return (ssize_t)io.made;
}

/* The limit is applied at fixed places, whatever sizes the caller asks for. */
static size_t within_step(const struct byte_reader *reader, size_t size)
{
    return (size_t)MIN(size, STEP - reader->produced % STEP);
}

/* Inflates the dense stretch that `reader` has entered, and refuses it if it ends at the limit. */
static int look_ahead(struct byte_reader *reader, struct error *err)
{
    if (!reader->ahead) {
        reader->ahead = malloc(sizeof *reader->ahead);
        if (!reader->ahead)
            return FAIL_MEMORY(err);
        byte_reader_open_part(reader->ahead, reader->files, reader->input, reader->begin,
                              reader->end - reader->begin);
        reader->ahead->codec = reader->codec;
        reader->ahead->hole = reader->hole;
    }
    struct byte_reader *ahead = reader->ahead;
    char *discarded = malloc(MOST_READ);
    ssize_t made = discarded ? 0 : FAIL_MEMORY(err);
    while (made >= 0 && ahead->state == BYTES_GOING &&
           (ahead->produced < reader->produced || ahead->dense))
        made = decode_some(ahead, discarded, within_step(ahead, MOST_READ), err);
    free(discarded);
    if (ahead->state == BYTES_BOMB && ahead->dense)
        reader->state = BYTES_BOMB;
    return (int)MIN(made, 0);
}

static ssize_t decode(struct byte_reader *reader, char *bytes, size_t size, struct error *err)
{
    size_t filled = 0;
    while (filled < size && reader->state == BYTES_GOING) {
        const ssize_t made =
            decode_some(reader, bytes + filled, within_step(reader, size - filled), err);
        if (made < 0)
            return made;
        filled += (size_t)made;
        if (made && reader->produced % STEP == 0 && reader->dense && reader->state == BYTES_GOING &&
            look_ahead(reader, err) < 0)
            return error_code(err);
    }
    return (ssize_t)filled;
}

/* The caller's own read shows the magic, so a small plain file costs one system call. */
static ssize_t read_first(struct byte_reader *reader, void *bytes, size_t size, struct error *err)
{
    char magic[CODEC_MAGIC_SIZE];
    char *head = size < sizeof magic ? magic : bytes;
    const ssize_t got = find_hole(reader, err) < 0
                            ? error_code(err)
                            : read_raw(reader, head, MAX(size, sizeof magic), err);
    if (got < 0)
        return got;
    reader->codec = codec_of((struct str){head, (size_t)got});
    if (reader->codec && reader->skips_holes) {
        reader->skips_holes = false;
        return find_hole(reader, err);
    }
    if (head == magic)
        memcpy(bytes, magic, MIN(size, (size_t)got));
    return (ssize_t)MIN(size, (size_t)got);
}

static ssize_t read_up_to_hole(struct byte_reader *reader, void *bytes, size_t size,
                               struct error *err)
{
    if (reader->codec)
        return decode(reader, bytes, size, err);
    const ssize_t got = bytes_used(reader) ? read_raw(reader, bytes, size, err)
                                           : read_first(reader, bytes, size, err);
    if (got < 0)
        return got;
    if (reader->codec)
        return decode(reader, bytes, size, err);
    reader->offset += (uint64_t)got;
    reader->produced += (uint64_t)got;
    return got;
}

static int skip_hole(struct byte_reader *reader, struct error *err)
{
    if (!reader->skipped)
        reader->first_skipped = reader->hole.start;
    reader->skipped += reader->hole.end - reader->hole.start;
    reader->offset = reader->hole.end;
    return find_hole(reader, err);
}

ssize_t byte_reader_read(struct byte_reader *reader, void *bytes, size_t size, struct error *err)
{
    for (size_t filled = 0;;) {
        const ssize_t got = read_up_to_hole(reader, (char *)bytes + filled, size - filled, err);
        if (got < 0)
            return got;
        filled += (size_t)got;
        if (!reader->skips_holes || !is_at_hole(reader))
            return (ssize_t)filled;
        if (skip_hole(reader, err) < 0)
            return error_code(err);
    }
}

ssize_t byte_reader_append(struct byte_reader *reader, size_t size, struct buf *out,
                           struct error *err)
{
    char *room = buf_room(out, size);
    const ssize_t got = room ? byte_reader_read(reader, room, size, err) : FAIL_MEMORY(err);
    out->size += (size_t)MAX(got, 0);
    return got;
}

int byte_reader_check(const struct byte_reader *reader, struct error *err)
{
    const struct codec *codec = reader->codec;
    if (is_at_hole(reader))
        return FAIL(err, INPUT_DAMAGED,
                    "has a hole that was never written, up to byte %" PRIu64 "; reading ends there",
                    reader->hole.end);
    switch (reader->state) {
    case BYTES_TRUNCATED:
        return FAIL(err, INPUT_TRUNCATED, "is truncated: its %s stream has no end", codec->name);
    case BYTES_DAMAGED:
        return FAIL(err, INPUT_DAMAGED, "has damaged %s data", codec->name);
    case BYTES_BOMB:
        return FAIL(err, EFBIG,
                    "is refused as a %s bomb: it inflates past the limit of %d MiB plus %d times "
                    "its size (%s it, if it is sound)",
                    codec->name, (int)(BOMB_FLOOR >> 20), BOMB_RATIO, codec->command);
    case BYTES_TOO_LARGE:
        return FAIL(err, EFBIG, "takes more than the limit of %d MiB to unpack",
                    1 << (CODEC_MEMORY_LOG - 20));
    case BYTES_GOING:
    case BYTES_WHOLE:
        break;
    }
    return 0;
}
