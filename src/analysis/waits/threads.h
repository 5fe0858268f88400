/* One thread's events: which time is useful, and where its communication calls begin and end. */
#ifndef RANKFS_ANALYSIS_WAITS_THREADS_H
#define RANKFS_ANALYSIS_WAITS_THREADS_H

#include "analysis/waits/state.h"

/* Takes the thread's next event. 1 if the rank cannot go on yet, and must see the event again. */
int thread_take(struct walk *walk, struct rank *rank, struct thread *thread,
                const struct walk_event *event, struct error *err);

/* Counts the time from `start` to `end` as useful, as far as it lies within the window. */
int thread_work(struct walk *walk, const struct rank *rank, struct thread *thread, int64_t start,
                int64_t end, struct error *err);

/* Writes the thread's pending work to the path log, so that others can continue its path. */
int thread_publish(struct walk *walk, struct thread *thread, struct error *err);

/* The same, and describes the thread's entry into its present call. */
int thread_arrival(struct walk *walk, const struct rank *rank, struct thread *thread,
                   struct arrival *arrival, struct error *err);

/* The thread depends on another rank, or on a thread of its own rank, and takes the longer paths.
 */
void thread_receive(struct thread *thread, const struct path_lengths *lengths);
void thread_join(struct thread *thread, const struct path_lengths *lengths);

#endif
