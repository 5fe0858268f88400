/* Tells from the names of a run's files which start of which job they are of. */
#ifndef RANKFS_FORMATS_LOGS_LAUNCH_H
#define RANKFS_FORMATS_LOGS_LAUNCH_H

#include "model/log.h"

/* Sets the log's `launch` and `batch`, once it has its workers. */
void log_identify_launch(struct log *log, const struct run *run);

#endif
