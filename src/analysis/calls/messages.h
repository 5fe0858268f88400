/* Reads one rank's sends and receives in time order, across its threads, and numbers them. */
#ifndef RANKFS_ANALYSIS_CALLS_MESSAGES_H
#define RANKFS_ANALYSIS_CALLS_MESSAGES_H

#include "analysis/calls/calls.h"

/* The workers of one rank: a part of the calls' `order`. */
struct rank_workers {
    uint32_t rank;
    const size_t *workers;
    size_t count;
};

/* All ranks, ascending. The caller frees the array. NULL if memory is out. */
struct rank_workers *ranks_of(const struct calls *calls, size_t *count);

struct message_sink {
    /* `number` counts the earlier ones of that kind, peer and channel. `thread` is in the rank. */
    int (*message)(void *arg, size_t thread, const struct event *event, uint32_t number,
                   struct error *err);
    /* Optional: after the last message of each span, of each thread that has any messages. */
    int (*span_done)(void *arg, size_t thread, const struct span *span, struct error *err);
    void *arg;
};

/* Gives the sink each send and receive of the rank. Those with equal keys go by thread. */
int messages_read(struct env *env, const struct calls *calls, const struct rank_workers *rank,
                  const struct message_sink *sink, struct error *err);

/* The same in a message's send and in its receive. `rank` is that of the event's own worker. */
uint64_t message_id(const struct calls *calls, uint32_t rank, const struct event *event,
                    uint32_t number);

#endif
