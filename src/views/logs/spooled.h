/*
 * A merged file that takes a pass over all lines to compute, and may be as large as they are. Its
 * text is written once into a spool, as streams of entries with a key each, and merged from there.
 */
#ifndef RANKFS_VIEWS_LOGS_SPOOLED_H
#define RANKFS_VIEWS_LOGS_SPOOLED_H

#include "index/spool.h"
#include "merge/content.h"
#include "model/log.h"

/* `get` fills the empty `streams` from `slot`. On equal keys, the earlier stream comes first. */
struct spooled_view {
    const char *name;
    int (*get)(struct streams *streams, const struct scope *scope, const struct log *log,
               uint64_t slot, struct error *err);
};

struct content *spooled_view_open(const struct scope *scope, const struct log *log,
                                  const struct spooled_view *kind, struct error *err);

/* Append an entry's text to `entry` between these two. The keys of a stream may not fall. */
void spooled_entry_begin(struct buf *entry);
int spooled_entry_end(struct buf *entry, struct spool_writer *writer, int64_t key,
                      struct error *err);

#endif
