#include "analysis/logs/line_order.h"

#include <assert.h>
#include <stdlib.h>

static const struct line_order *order_of(const void *item)
{
    return item;
}

/* Moves the hole at `at` down to where `run` belongs, and fills it. */
static void sift_down(struct line_queue *queue, size_t at, struct line_run run)
{
    struct line_run *heap = queue->heap.items;
    const size_t count = queue->heap.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && line_is_before(&heap[child + 1].order, &heap[child].order);
        if (!line_is_before(&heap[child].order, &run.order))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

bool line_queue_init(struct line_queue *queue, void *items, size_t count, size_t item_size)
{
    *queue = (struct line_queue){.item_size = item_size};
    for (size_t i = 0; i < count; i++) {
        char *item = (char *)items + i * item_size;
        if ((i == 0 || line_is_before(order_of(item), order_of(item - item_size))) &&
            !ARRAY_PUSH(&queue->heap, (struct line_run){*order_of(item), item}))
            return false;
        queue->heap.items[queue->heap.count - 1].end = item + item_size;
    }
    for (size_t i = queue->heap.count; i-- > 0;)
        sift_down(queue, i, queue->heap.items[i]);
    return true;
}

void *line_queue_pop(struct line_queue *queue)
{
    assert(queue->heap.count > 0);
    struct line_run run = queue->heap.items[0];
    char *first = run.next;
    run.next += queue->item_size;
    if (run.next < run.end)
        run.order = *order_of(run.next);
    else
        run = queue->heap.items[--queue->heap.count];
    __builtin_prefetch(run.next + queue->item_size);
    sift_down(queue, 0, run);
    return first;
}

void line_queue_release(struct line_queue *queue)
{
    free(queue->heap.items);
    *queue = (struct line_queue){0};
}
