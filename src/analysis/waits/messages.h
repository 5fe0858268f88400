/* Point-to-point dependencies: the k-th send and receive between two ranks on one channel match. */
#ifndef RANKFS_ANALYSIS_WAITS_MESSAGES_H
#define RANKFS_ANALYSIS_WAITS_MESSAGES_H

#include "analysis/waits/state.h"

/* Takes a send or receive record of the thread's current call. */
int messages_record(struct walk *walk, struct rank *rank, struct thread *thread,
                    const struct walk_event *event, struct error *err);

/* When the call ends: queues its sends at their receivers. */
int messages_send(struct walk *walk, struct rank *rank, struct thread *thread, struct error *err);

/* Then matches its receives. 1 if a send has not been seen yet, and the rank is now blocked. */
int messages_receive(struct walk *walk, struct rank *rank, struct error *err);

/* After the walk: counts the sends that nobody received. */
void messages_finish(struct walk *walk);

#endif
