/* Reads error.json, in which torchrun keeps the exception that ended a rank. */
#ifndef RANKFS_FORMATS_LOGS_TORCHRUN_FAILURE_H
#define RANKFS_FORMATS_LOGS_TORCHRUN_FAILURE_H

#include "model/log.h"

/* Fills the empty `failure`. */
int torchrun_failure(struct log_failure *failure, struct files *files, const struct input *input,
                     struct problems *problems, struct error *err);

#endif
