/* A long table of a model that is in memory, written row by row into the pages of paged.h. */
#ifndef RANKFS_VIEWS_OUTPUT_ROWS_H
#define RANKFS_VIEWS_OUTPUT_ROWS_H

#include "merge/content.h"
#include "run/env.h"

/* Appends the row of the model's item `index`, if it has one. Thread-safe. */
typedef void row_writer(const void *model, size_t index, struct buf *out);

struct rows {
    const void *model;  /* a pinned memo value; the content takes a pin of its own */
    const char *header; /* with its line end; it is copied */
    row_writer *write;
    size_t count, first; /* so many items, from this one on */
};

struct content *rows_open(struct env *env, struct rows rows, struct error *err);

#endif
