/* Finds the level that a line states, however its logger writes that. */
#ifndef RANKFS_FORMATS_LOGS_LINES_LEVEL_H
#define RANKFS_FORMATS_LOGS_LINES_LEVEL_H

#include "model/log.h"

/*
 * Sets `level` and `level_end` of a record that has its other parts. `letter` is the one in its
 * stamp, or 0.
 */
void record_find_level(struct log_record *record, char letter);

#endif
