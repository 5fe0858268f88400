/* Indexes inputs of which some are compressed. Those are decoded into a spool as they are scanned.
 */
#ifndef RANKFS_INDEX_INFLATED_H
#define RANKFS_INDEX_INFLATED_H

#include "index/index.h"

/*
 * As index_build. For a compressed input, a window's offset counts decoded bytes, and a cut or
 * damage just ends the stream: the caller reports that.
 */
int index_build_inflating(struct streams *streams, const struct scope *scope,
                          const struct scanner *scanner, const struct run_input *const *inputs,
                          const bool *compressed, size_t count, struct error *err);

#endif
