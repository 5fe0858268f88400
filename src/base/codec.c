#include "base/codec.h"

#include "base/array.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static void *gzip_open(void)
{
    const int gzip_only = 16;
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && inflateInit2(stream, MAX_WBITS + gzip_only) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum codec_status gzip_decode(void *decoder, struct codec_buffers *io)
{
    z_stream *stream = decoder;
    stream->next_in = (Bytef *)io->in;
    stream->avail_in = (uInt)io->in_size;
    stream->next_out = (Bytef *)io->out;
    stream->avail_out = (uInt)io->out_size;
    const int status = inflate(stream, Z_NO_FLUSH);
    io->used = io->in_size - stream->avail_in;
    io->made = io->out_size - stream->avail_out;
    return status == Z_OK || status == Z_BUF_ERROR ? CODEC_MORE
           : status == Z_STREAM_END                ? CODEC_END
           : status == Z_MEM_ERROR                 ? CODEC_NO_MEMORY
                                                   : CODEC_DAMAGED;
}

static void gzip_close(void *decoder)
{
    inflateEnd(decoder);
    free(decoder);
}

static void *zstd_open(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, CODEC_MEMORY_LOG);
    return context;
}

/* A call that fails does not tell what it wrote. So each call either writes or reads. */
static enum codec_status zstd_decode(void *decoder, struct codec_buffers *io)
{
    ZSTD_inBuffer in = {io->in, 0, 0};
    ZSTD_outBuffer out = {io->out, io->out_size, 0};
    size_t status = ZSTD_decompressStream(decoder, &out, &in);
    if (status && !ZSTD_isError(status) && !out.pos) {
        in.size = io->in_size;
        out.size = 0;
        status = ZSTD_decompressStream(decoder, &out, &in);
    }
    io->used = in.pos;
    io->made = out.pos;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return status ? CODEC_MORE : CODEC_END;
    case ZSTD_error_frameParameter_windowTooLarge:
        return CODEC_TOO_LARGE;
    case ZSTD_error_memory_allocation:
        return CODEC_NO_MEMORY;
    default:
        return CODEC_DAMAGED;
    }
}

static void zstd_close(void *decoder)
{
    ZSTD_freeDCtx(decoder);
}

static void *xz_open(void)
{
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (stream && lzma_stream_decoder(stream, UINT64_C(1) << CODEC_MEMORY_LOG, 0) == LZMA_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum codec_status xz_decode(void *decoder, struct codec_buffers *io)
{
    lzma_stream *stream = decoder;
    stream->next_in = (const uint8_t *)io->in;
    stream->avail_in = io->in_size;
    stream->next_out = (uint8_t *)io->out;
    stream->avail_out = io->out_size;
    const lzma_ret status = lzma_code(stream, LZMA_RUN);
    io->used = io->in_size - stream->avail_in;
    io->made = io->out_size - stream->avail_out;
    return status == LZMA_OK               ? CODEC_MORE
           : status == LZMA_STREAM_END     ? CODEC_END
           : status == LZMA_MEMLIMIT_ERROR ? CODEC_TOO_LARGE
           : status == LZMA_MEM_ERROR      ? CODEC_NO_MEMORY
                                           : CODEC_DAMAGED;
}

static void xz_close(void *decoder)
{
    lzma_end(decoder);
    free(decoder);
}

static void *bzip2_open(void)
{
    bz_stream *stream = calloc(1, sizeof *stream);
    if (stream && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum codec_status bzip2_decode(void *decoder, struct codec_buffers *io)
{
    bz_stream *stream = decoder;
    stream->next_in = io->in;
    stream->avail_in = (unsigned)io->in_size;
    stream->next_out = io->out;
    stream->avail_out = (unsigned)io->out_size;
    const int status = BZ2_bzDecompress(stream);
    io->used = io->in_size - stream->avail_in;
    io->made = io->out_size - stream->avail_out;
    return status == BZ_OK           ? CODEC_MORE
           : status == BZ_STREAM_END ? CODEC_END
           : status == BZ_MEM_ERROR  ? CODEC_NO_MEMORY
                                     : CODEC_DAMAGED;
}

static void bzip2_close(void *decoder)
{
    BZ2_bzDecompressEnd(decoder);
    free(decoder);
}

static const struct {
    struct codec codec;
    const char *magics[2]; /* '?' stands for any byte */
} codecs[] = {
    {{"gzip", ".gz", "gunzip", gzip_open, gzip_decode, gzip_close}, {"\x1f\x8b\x08"}},
    /* pzstd starts with a skippable frame. */
    {{"zstd", ".zst", "unzstd", zstd_open, zstd_decode, zstd_close},
     {"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}},
    {{"xz", ".xz", "unxz", xz_open, xz_decode, xz_close}, {"\3757zXZ"}},
    /* "BZh" could start a text, so the mark of a first block, or of the end, must follow. */
    {{"bzip2", ".bz2", "bunzip2", bzip2_open, bzip2_decode, bzip2_close},
     {"BZh?1AY&SY", "BZh?\27rE8P\220"}},
};

static bool has_magic(struct str head, const char *magic)
{
    for (size_t i = 0; magic[i]; i++)
        if (i == head.size || (magic[i] != '?' && magic[i] != head.data[i]))
            return false;
    return true;
}

const struct codec *codec_of(struct str head)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        for (size_t k = 0; k < COUNT_OF(codecs[i].magics); k++)
            if (codecs[i].magics[k] && has_magic(head, codecs[i].magics[k]))
                return &codecs[i].codec;
    return NULL;
}

struct str without_compression_suffix(const char *name)
{
    const struct str whole = str_of(name);
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (str_ends(whole, codecs[i].codec.suffix))
            return (struct str){name, whole.size - strlen(codecs[i].codec.suffix)};
    return whole;
}
