/* The order of grouped lines, and a queue that yields them in it. */
#ifndef RANKFS_ANALYSIS_LOGS_LINE_ORDER_H
#define RANKFS_ANALYSIS_LOGS_LINE_ORDER_H

#include "base/array.h"

#include <stdint.h>

struct line_order {
    int64_t time;
    uint64_t step; /* 0 in a file with times; in one without, about how many lines precede it */
    size_t worker;
    uint64_t line;
};

static inline bool line_is_before(const struct line_order *a, const struct line_order *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    if (a->step != b->step)
        return a->step < b->step;
    return a->worker != b->worker ? a->worker < b->worker : a->line < b->line;
}

/* Items that are in order already. */
struct line_run {
    struct line_order order; /* of the next */
    char *next, *end;
};

/* It merges the runs that it finds, since the lines of one span arrive in order. */
struct line_queue {
    ARRAY(struct line_run) heap;
    size_t item_size;
};

/* Borrows `items`, each of which starts with its order. False if memory is out. */
bool line_queue_init(struct line_queue *queue, void *items, size_t count, size_t item_size);

/* Removes the first item, and returns it. The queue must not be empty. */
void *line_queue_pop(struct line_queue *queue);

void line_queue_release(struct line_queue *queue);

#endif
