#include "base/priority_queue.h"

#include "base/array.h"

#include <assert.h>
#include <stdlib.h>

bool pq_init(struct priority_queue *queue, size_t bound)
{
    *queue = (struct priority_queue){.heap = array_new(bound, sizeof *queue->heap),
                                     .places = array_new(bound, sizeof *queue->places),
                                     .bound = bound};
    return queue->heap && queue->places;
}

void pq_release(struct priority_queue *queue)
{
    free(queue->heap);
    free(queue->places);
    *queue = (struct priority_queue){0};
}

static bool before(const struct pq_entry *a, const struct pq_entry *b)
{
    if (a->major != b->major)
        return a->major < b->major;
    return a->minor != b->minor ? a->minor < b->minor : a->id < b->id;
}

static void put(struct priority_queue *queue, size_t at, struct pq_entry entry)
{
    queue->heap[at] = entry;
    queue->places[entry.id] = (uint32_t)at + 1;
}

/* Moves the hole at `at` up or down to where `entry` belongs, and fills it. */
static void settle(struct priority_queue *queue, size_t at, struct pq_entry entry)
{
    const struct pq_entry *heap = queue->heap;
    for (; at > 0 && before(&entry, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        put(queue, at, heap[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && before(&heap[child + 1], &heap[child]);
        if (!before(&heap[child], &entry))
            break;
        put(queue, at, heap[child]);
    }
    put(queue, at, entry);
}

void pq_set(struct priority_queue *queue, struct pq_entry entry)
{
    assert(entry.id < queue->bound);
    const uint32_t place = queue->places[entry.id];
    assert(place ? queue->heap[place - 1].id == entry.id : queue->count < queue->bound);
    settle(queue, place ? place - 1 : queue->count++, entry);
}

void pq_pop(struct priority_queue *queue)
{
    assert(queue->count > 0);
    queue->places[queue->heap[0].id] = 0;
    if (--queue->count)
        settle(queue, 0, queue->heap[queue->count]);
}
