/*
 * A table that may be too long to hold: it is rendered once to learn where its pages end, and then
 * page by page for readers.
 */
#ifndef RANKFS_VIEWS_OUTPUT_PAGED_H
#define RANKFS_VIEWS_OUTPUT_PAGED_H

#include "merge/content.h"
#include "run/env.h"

/*
 * Renders into the empty `out` a page that begins with part `*next` of the source, and moves
 * `*next` past the parts that it took: at least one, if there are any. It must give the same page
 * each time, and be thread-safe. The caller checks `out` for lack of memory.
 */
typedef int page_renderer(const void *source, uint64_t *next, struct buf *out, struct error *err);

/* `source` is a pinned memo value with `part_count` parts. The content takes a pin of its own. */
struct content *paged_open(struct env *env, const void *source, uint64_t part_count,
                           page_renderer *render, struct error *err);

#endif
