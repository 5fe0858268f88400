/* A priority queue of the numbers below a bound, whose keys can change. */
#ifndef RANKFS_BASE_PRIORITY_QUEUE_H
#define RANKFS_BASE_PRIORITY_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* They are ordered by `major`, then `minor`, then `id`. */
struct pq_entry {
    int64_t major, minor;
    uint32_t id;
};

struct priority_queue {
    struct pq_entry *heap; /* the first is next */
    uint32_t *places;      /* by id: its index in `heap` + 1, or 0 */
    size_t count, bound;
};

bool pq_init(struct priority_queue *queue, size_t bound); /* false if memory is out */
void pq_release(struct priority_queue *queue);

/* Adds the entry, or moves the one with its id, which must be below the bound. */
void pq_set(struct priority_queue *queue, struct pq_entry entry);
/* Removes the first entry. The queue must not be empty. */
void pq_pop(struct priority_queue *queue);

#endif
