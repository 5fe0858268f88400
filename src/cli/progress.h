/* A progress bar on stderr, drawn only if that is a terminal. */
#ifndef RANKFS_CLI_PROGRESS_H
#define RANKFS_CLI_PROGRESS_H

#include "rankfs/rankfs.h"

#include <pthread.h>
#include <stdatomic.h>

/* It shows the library's indexing while there is any, and otherwise `copied` of `to_copy`. */
struct progress {
    atomic_uint_fast64_t copied, to_copy;

    /* Private: */
    struct rankfs *fs;
    pthread_t thread;
    atomic_bool running;
};

/* For a zeroed one. */
void progress_start(struct progress *progress, struct rankfs *fs);
void progress_stop(struct progress *progress);

#endif
