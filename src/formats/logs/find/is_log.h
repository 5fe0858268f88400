/* Tells logs from other files, by their names and their first bytes. */
#ifndef RANKFS_FORMATS_LOGS_FIND_IS_LOG_H
#define RANKFS_FORMATS_LOGS_FIND_IS_LOG_H

#include "run/finder.h"

/* True if the name's extension is that of source code, data or the like. */
bool is_named_as_no_log(struct str name);

/*
 * Whether files that are named alike hold logs, judged by a few of them: 1 if so, else 0 or an
 * error.
 */
int are_logs(const struct finder *finder, const char *const *names, size_t count,
             struct error *err);

#endif
