/*
 * A merged file that takes a pass over all lines to compute, and may be as large as they are. Its
 * text is written once into the cache, as streams of keyed pieces, and is merged from there.
 */
#ifndef RANKFS_FORMATS_LOGS_DIGEST_H
#define RANKFS_FORMATS_LOGS_DIGEST_H

#include "formats/logs/log.h"
#include "index/spool.h"
#include "merge/content.h"

/* `write` makes the streams. On equal keys, the one with the lower place comes first. */
struct digest_kind {
    const char *name;
    int (*write)(const struct scope *scope, const struct log *log, struct spool *spool,
                 struct error *err);
};

struct content *digest_open(const struct scope *scope, const struct digest_kind *kind,
                            struct error *err);

/* A piece is written into an empty buffer, between these two. Keys may not fall. */
void piece_begin(struct buf *piece);
int piece_end(struct buf *piece, struct spool_writer *writer, int64_t key, struct error *err);

#endif
