/*
 * Finds a rank's main thread, steps and operations. The facts about an operation are spread over
 * several slices:
 *
 *     gloo    c10d::allreduce_ on the caller's thread, and later gloo:all_reduce on a worker's
 *     NCCL    record_param_comms around nccl:all_reduce around a launch, and later its kernel
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_OPERATIONS_H
#define RANKFS_FORMATS_CHROME_DERIVE_OPERATIONS_H

#include "formats/chrome/derive/slices.h"

/* Also notes the category of each name, and whether it has operations. */
int operations_find(struct rank_draft *draft, struct error *err);

#endif
