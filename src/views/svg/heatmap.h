/*
 * A picture of a sparse matrix, such as who sent how much to whom. Neighbouring rows and columns
 * are summed into bins as they arrive, so memory and the picture's size are bounded.
 *
 *     struct heatmap map = {.title = "Steals", .rows = {"thief", n}, .columns = {"victim", n}};
 *     heatmap_add(&map, row, column, 1);  for each cell, in any order and any number of times
 *     heatmap_svg(&map, out);
 *     heatmap_release(&map);
 */
#ifndef RANKFS_VIEWS_SVG_HEATMAP_H
#define RANKFS_VIEWS_SVG_HEATMAP_H

#include "base/buf.h"
#include "views/text/human.h"

struct heatmap_axis {
    const char *title; /* "sender" */
    size_t count;
    const uint32_t *labels; /* borrowed; the number shown for each index, or NULL for the index */
};

struct heatmap {
    const char *title;
    const char *subtitle; /* may be NULL */
    const char *if_empty; /* shown if no cell is above 0; may be NULL */
    struct heatmap_axis rows, columns;
    struct human (*format)(double value); /* NULL for human_count */
    bool linear; /* small cells are noise, which a logarithmic scale would bring out */

    /* Private: */
    double *bins;
    bool failed; /* memory ran out; heatmap_svg passes that on to its buffer */
};

/* `row` and `column` are indexes. Those beyond their axis, and values not above 0, are ignored. */
void heatmap_add(struct heatmap *map, size_t row, size_t column, double value);

void heatmap_svg(const struct heatmap *map, struct buf *out);
void heatmap_release(struct heatmap *map);

#endif
