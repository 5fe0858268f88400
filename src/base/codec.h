/*
 * The compression formats: gzip, zstd, xz and bzip2, each through its own library. A decoder takes
 * one member of a file (a frame, a stream). Formats read through base/byte_reader.h instead.
 *
 * libarchive would be one library for all four, but it drops what it has decoded when a file is cut
 * short, ignores gzip's checksum, and may start an outside program.
 */
#ifndef RANKFS_BASE_CODEC_H
#define RANKFS_BASE_CODEC_H

#include "base/str.h"

enum {
    CODEC_MAGIC_SIZE = 10, /* codec_of needs so many bytes, or the whole file */
    CODEC_MEMORY_LOG = 27  /* a decoder may take 128 MiB: enough for `xz -9` and `zstd --long` */
};

enum codec_status {
    CODEC_MORE, /* it needs more input or more room */
    CODEC_END,  /* the member is complete, and all of it has been written */
    CODEC_DAMAGED,
    CODEC_TOO_LARGE, /* over CODEC_MEMORY_LOG */
    CODEC_NO_MEMORY
};

/* Both sizes fit an unsigned int. */
struct codec_buffers {
    char *in, *out;
    size_t in_size, out_size;
    size_t used, made; /* the results */
};

struct codec {
    const char *name, *suffix;
    const char *command; /* what a user would decompress it with */
    void *(*open)(void); /* NULL if memory is out */
    /* What it made counts whatever the status. It does nothing only if it has no input. */
    enum codec_status (*decode)(void *decoder, struct codec_buffers *io);
    void (*close)(void *decoder);
};

/* The codec of a file that starts with `head`, or NULL if it is not compressed. */
const struct codec *codec_of(struct str head);

/* `name` without a last .gz, .zst, .xz or .bz2. */
struct str without_compression_suffix(const char *name);

#endif
