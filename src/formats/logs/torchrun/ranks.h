/* torchrun numbers its folders by local rank. This finds the global ranks. */
#ifndef RANKFS_FORMATS_LOGS_TORCHRUN_RANKS_H
#define RANKFS_FORMATS_LOGS_TORCHRUN_RANKS_H

#include "model/log.h"

/*
 * Replaces the workers' local ranks. They must still be in the order of the run's inputs.
 * `per_node` is set to how many ranks a node has.
 */
int torchrun_ranks(struct log *log, const struct scope *scope, uint32_t *per_node,
                   struct error *err);

#endif
