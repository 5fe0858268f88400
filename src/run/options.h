/* What the user chose with -o. */
#ifndef RANKFS_RUN_OPTIONS_H
#define RANKFS_RUN_OPTIONS_H

#include "base/array.h"
#include "base/error.h"
#include "base/zone.h"

#include <stdint.h>

struct option_list {
    char **items; /* owned; as typed, except that the paths to read are made absolute */
    size_t count, capacity;
};

struct options {
    char *cache; /* owned; NULL for the default */
    uint64_t cache_max, memory;
    unsigned threads;
    struct zone zone; /* of times that name none */
    char *stamp;      /* owned; the format of logs' times, or NULL */
    bool strict, outside, direct_io, writable;
    struct option_list sources, structs, maps, logs;
    /* Roughly how many input bytes go into a span and a block; 0 to choose. Tests shrink them. */
    size_t span_size, block_size;
};

void options_init(struct options *options);

/* Takes one "name" or "name=value". ENOENT if there is no such option, EINVAL for a bad value. */
int options_set(struct options *options, const char *option, struct error *err);

/* The name of each option in turn, and then NULL. */
const char *options_name(size_t index);

/* Covers every option that can change a merged file's bytes. */
uint64_t options_hash(const struct options *options);

void options_release(struct options *options);

#endif
