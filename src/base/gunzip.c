#include "base/gunzip.h"

#include "base/array.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    LEAST_READ = 4096,
    MOST_READ = 64 * 1024,
    STEP = 1 << 20, /* output between two looks at the limit */
    GZIP_ONLY = 16, /* added to zlib's window bits */
};

struct inflater {
    z_stream stream;
    bool between_members;
    unsigned char raw[MOST_READ];
};

struct str without_gz(const char *name)
{
    struct str text = str_of(name);
    text.size -= str_ends(text, ".gz") ? STR(".gz").size : 0;
    return text;
}

bool is_gzipped_copy(const struct listing *listing, const char *name)
{
    const struct str plain = without_gz(name);
    if (!name[plain.size])
        return false;
    char original[NAME_MAX + 1];
    snprintf(original, sizeof original, "%.*s", STR_ARG(plain));
    return listing_find(listing, original) != NULL;
}

void gunzip_open(struct gunzip *gunzip, struct files *files, const struct input *input)
{
    *gunzip = (struct gunzip){.files = files, .input = input};
}

void gunzip_close(struct gunzip *gunzip)
{
    if (gunzip->inflater)
        inflateEnd(&gunzip->inflater->stream);
    free(gunzip->inflater);
    gunzip->inflater = NULL;
}

const char *gunzip_trouble(enum gunzip_end end)
{
    static_assert(GUNZIP_FLOOR == 64 << 20 && GUNZIP_RATIO == 250, "the words below say so");
    switch (end) {
    case GUNZIP_TRUNCATED:
        return "is truncated: its gzip stream has no end";
    case GUNZIP_DAMAGED:
        return "has damaged gzip data";
    case GUNZIP_BOMB:
        return "is refused as a gzip bomb: it inflates past the limit of 64 MiB plus 250 times its "
               "size (gunzip it, if it is sound)";
    case GUNZIP_WHOLE:
        break;
    }
    return NULL;
}

static ssize_t read_raw(struct gunzip *gunzip, void *bytes, size_t size, struct error *err)
{
    size = (size_t)MIN(size, gunzip->input->size - gunzip->offset);
    return input_read_some(gunzip->files, gunzip->input, bytes, size, gunzip->offset, err);
}

static int start(struct gunzip *gunzip, struct error *err)
{
    char magic[3];
    const ssize_t got = read_raw(gunzip, magic, sizeof magic, err);
    if (got < 0)
        return (int)got;
    gunzip->compressed = is_gzip((struct str){magic, (size_t)got});
    if (gunzip->compressed) {
        struct inflater *inflater = malloc(sizeof *inflater);
        if (!inflater)
            return FAIL_MEMORY(err);
        inflater->stream = (z_stream){0};
        inflater->between_members = false;
        if (inflateInit2(&inflater->stream, MAX_WBITS + GZIP_ONLY) != Z_OK) {
            free(inflater);
            return FAIL_MEMORY(err);
        }
        gunzip->inflater = inflater;
    }
    gunzip->started = true;
    return 0;
}

static void finish(struct gunzip *gunzip, enum gunzip_end end)
{
    gunzip->finished = true;
    gunzip->end = end;
}

static int refill(struct gunzip *gunzip, struct error *err)
{
    struct inflater *inflater = gunzip->inflater;
    const size_t wanted = (size_t)MIN(MAX(gunzip->offset, LEAST_READ), MOST_READ);
    const ssize_t got = read_raw(gunzip, inflater->raw, wanted, err);
    if (got < 0)
        return (int)got;
    inflater->stream.next_in = inflater->raw;
    inflater->stream.avail_in = (uInt)got;
    return 0;
}

/* Tapes and some archivers pad with zeros, which gzip itself passes over. */
static void skip_padding(struct gunzip *gunzip)
{
    z_stream *stream = &gunzip->inflater->stream;
    for (; stream->avail_in && !*stream->next_in; stream->avail_in--, gunzip->offset++)
        stream->next_in++;
    gunzip->inflater->between_members = !stream->avail_in;
}

/* Makes some progress, and returns how many bytes that gave: perhaps none. */
static ssize_t inflate_some(struct gunzip *gunzip, char *bytes, size_t size, struct error *err)
{
    struct inflater *inflater = gunzip->inflater;
    z_stream *stream = &inflater->stream;
    if (!stream->avail_in && refill(gunzip, err) < 0)
        return error_code(err);
    if (inflater->between_members) {
        if (stream->avail_in)
            skip_padding(gunzip);
        else
            finish(gunzip, GUNZIP_WHOLE);
        return 0;
    }
    const uInt offered = stream->avail_in;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)size;
    const int status = inflate(stream, Z_NO_FLUSH);
    const size_t made = size - stream->avail_out;
    gunzip->offset += offered - stream->avail_in;
    gunzip->produced += made;
    if (status == Z_MEM_ERROR)
        return FAIL_MEMORY(err);
    if (status == Z_STREAM_END) {
        inflateReset(stream);
        inflater->between_members = true;
    } else if (status != Z_OK) {
        finish(gunzip, status == Z_BUF_ERROR ? GUNZIP_TRUNCATED : GUNZIP_DAMAGED);
    }
    if (gunzip->produced % STEP == 0 &&
        gunzip->produced > GUNZIP_FLOOR + GUNZIP_RATIO * gunzip->offset)
        finish(gunzip, GUNZIP_BOMB);
    return (ssize_t)made;
}

ssize_t gunzip_read(struct gunzip *gunzip, void *bytes, size_t size, struct error *err)
{
    if (!gunzip->started && start(gunzip, err) < 0)
        return error_code(err);
    if (!gunzip->compressed) {
        const ssize_t got = read_raw(gunzip, bytes, size, err);
        gunzip->offset += (uint64_t)MAX(got, 0);
        gunzip->produced = gunzip->offset;
        return got;
    }
    size_t filled = 0;
    while (filled < size && !gunzip->finished) {
        /* The limit is applied at fixed places, whatever sizes the caller asks for. */
        const size_t step = (size_t)MIN(size - filled, STEP - gunzip->produced % STEP);
        const ssize_t made = inflate_some(gunzip, (char *)bytes + filled, step, err);
        if (made < 0)
            return made;
        filled += (size_t)made;
    }
    return (ssize_t)filled;
}
