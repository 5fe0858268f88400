/* Works out what a run's stamps leave unsaid: the year, or even the day. */
#ifndef RANKFS_FORMATS_LOGS_CALENDAR_H
#define RANKFS_FORMATS_LOGS_CALENDAR_H

#include "formats/logs/stamp.h"
#include "model/run.h"

/*
 * Looks at the start of a few logs. The anchor is a date that one of them names; if none does,
 * `guessed` is set, and it is the last possible one before the newest file's mtime.
 */
int calendar_survey(struct calendar *calendar, bool *guessed, struct env *env,
                    const struct run_input *const *inputs, size_t count, struct error *err);

#endif
