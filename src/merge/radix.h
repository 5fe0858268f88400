/*
 * Merges sorted queues of records by key. On equal keys the earlier queue comes first.
 *
 * A queue gives its records in their own order, so it is enough to sort the queues' numbers, one
 * for each record. The keys of one merge span a narrow range, so one pass over their highest bits
 * does nearly all of that, however many queues there are. A heap would take longer with each
 * doubling.
 */
#ifndef RANKFS_MERGE_RADIX_H
#define RANKFS_MERGE_RADIX_H

#include "base/error.h"
#include "index/item.h"

enum {
    LONGEST_PREFIX_OF_RECORD = 16,
    MERGE_SLACK =
        64 /* so many bytes are read behind a queue's text, and written behind the output */
};

/* What is put in front of each record of a queue. */
struct record_prefix {
    char text[LONGEST_PREFIX_OF_RECORD];
    size_t size;
};

/* Records whose keys never fall, and whose bytes lie side by side. It borrows all. */
struct record_queue {
    const struct item *next, *end;
    const char *text;                   /* of `next` */
    const struct record_prefix *prefix; /* NULL in all queues of a merge, or in none */
};

static inline size_t record_queue_count(const struct record_queue *queue)
{
    return (size_t)(queue->end - queue->next);
}

/* The bytes of its records, without and with their prefixes. */
size_t record_queue_text_size(const struct record_queue *queue);
size_t record_queue_merged_size(const struct record_queue *queue);

/* Removes the records with a key up to `most`, and returns them. */
struct record_queue record_queue_take(struct record_queue *queue, int64_t most);

/*
 * Uses up the queues, of which none is empty. `out` has room for their merged sizes. `record_size`
 * is 0, or the size of all records if they have no prefix, which is faster.
 */
int radix_merge(struct record_queue *queues, size_t count, size_t record_size, char *out,
                struct error *err);
/* The same without vector instructions that must be chosen at run time. */
int radix_merge_portable(struct record_queue *queues, size_t count, size_t record_size, char *out,
                         struct error *err);

#endif
