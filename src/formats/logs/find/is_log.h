/* Tells logs from other files, by their names and their first bytes. */
#ifndef RANKFS_FORMATS_LOGS_FIND_IS_LOG_H
#define RANKFS_FORMATS_LOGS_FIND_IS_LOG_H

#include "run/finder.h"

/* False if the name is that of source code, data, another tool's output or the like. */
bool may_be_named_as_log(struct str name);

/* True for a name with "log", "out" or "err" in it, and for job.o47. */
bool is_named_as_output(struct str name);

bool is_named_as_json(struct str name);

/* Whether the last whole lines of `head` are numbers alone, parted by blanks or tabs. */
bool has_rows_of_numbers(struct str head);

/* `head` is the start of the file's text. If it is empty, the name decides. */
bool is_log(struct str name, struct str head);

/* Whether two logs were written at the same time, by their stamps: an enum overlap, or an error. */
int logs_overlap(const struct finder *finder, const char *a, const char *b, struct error *err);

#endif
