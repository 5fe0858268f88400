/*
 * Who needs which version right now: the files that are open, and the requests that are being
 * worked on. Thread-safe.
 *
 * A request goes on when its caller is interrupted, so that the next one gains from it. But once
 * nobody waits for a version, and one of its inputs has been removed, replaced or cut short, no
 * next one can. All work for that version then fails with ESTALE.
 */
#ifndef RANKFS_TREE_READERS_H
#define RANKFS_TREE_READERS_H

#include "run/run.h"

#include <sys/queue.h>

/* An open file. Set one or neither of the first two; they are borrowed. */
struct reader {
    const struct run *run;
    const struct input *mirrored;

    /* Private: */
    const struct purpose *purpose; /* of a request */
    LIST_ENTRY(reader) link;
};

struct readers {
    pthread_mutex_t lock;
    LIST_HEAD(, reader) all;
    uint64_t given_up; /* the last version whose work was stopped */
};

struct rankfs;

void reader_add(struct rankfs *fs, struct reader *reader);
void reader_remove(struct rankfs *fs, struct reader *reader);

/* Counts their inputs as just used. One that has been removed can be read only while it is open. */
void readers_touch_inputs(struct rankfs *fs);

/* All is private. */
struct request_work {
    struct purpose purpose; /* first, so that one is the other */
    struct rankfs *fs;
    struct reader reader;
    atomic_int_fast64_t next_check;
    atomic_bool given_up;
};

/* On one thread, around the work for a request. End it unless it failed to begin. Accepts no run.
 */
int work_begin(struct request_work *work, struct rankfs *fs, const struct run *run,
               struct error *err);
void work_end(struct request_work *work);

#endif
