/* What torchrun's folders need: global ranks, and error.json. */
#ifndef RANKFS_FORMATS_LOGS_TORCHRUN_H
#define RANKFS_FORMATS_LOGS_TORCHRUN_H

#include "formats/logs/log.h"

/*
 * Turns the workers' local ranks into global ones. They must still be in the order of the run's
 * inputs. `per_node` is set to how many ranks a node has.
 */
int torchrun_number(struct log *log, struct env *env, uint32_t *per_node, struct error *err);

#define LONGEST_FAILURE ((size_t)16 << 20)

/* A zeroed one is empty. */
struct failure {
    int64_t time;    /* or NO_TIME */
    struct buf text; /* lines; empty if the file has nothing to tell */
};

/* Fills the empty `failure` from an error.json. */
int failure_read(struct failure *failure, struct files *files, const struct input *input,
                 struct problems *problems, struct error *err);

#endif
