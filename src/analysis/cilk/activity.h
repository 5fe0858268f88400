/* What each worker of a Cilk recording did, and what the recording is good for. */
#ifndef RANKFS_ANALYSIS_CILK_ACTIVITY_H
#define RANKFS_ANALYSIS_CILK_ACTIVITY_H

#include "formats/cilk/recording.h"

/* How many workers to show: all P, and the further threads up to the last that took part. */
uint32_t cilk_shown_workers(const struct cilk_recording *recording);

enum cilk_thread {
    CILK_UNKNOWN_THREAD, /* the number of workers is unknown */
    CILK_RUNTIME_THREAD,
    CILK_MAIN_THREAD,
    CILK_USER_THREAD
};

enum cilk_thread cilk_thread_of(const struct cilk_recording *recording, uint32_t worker);
const char *cilk_thread_name(enum cilk_thread thread); /* NULL for an unknown one */

enum cilk_state {
    CILK_BUSY,
    CILK_IDLE,
    CILK_MISSING /* its file is, or cannot be read */
};

enum cilk_state cilk_worker_state(const struct cilk_recording *recording, uint32_t worker);
const char *cilk_state_name(enum cilk_state state);

/* Visits each thief and victim that have steals, in that order. */
typedef void cilk_pair_visitor(void *arg, uint32_t thief, uint32_t victim, uint32_t steals);
int cilk_visit_pairs(const struct cilk_recording *recording, cilk_pair_visitor *visit, void *arg,
                     struct error *err);

enum cilk_completeness {
    CILK_COMPLETE,   /* as far as its records can tell */
    CILK_INCOMPLETE, /* a Steal lacks its Orphaned, or the reverse */
    CILK_DAMAGED     /* so it cannot be told */
};

enum cilk_completeness cilk_completeness(const struct cilk_recording *recording);

/* The gravest effect that its problems have on replay; CILK_HARMLESS if it has none. */
enum cilk_effect cilk_replay_outlook(const struct cilk_recording *recording);

#endif
