/* Turns a line into a record: these are the log_ops of model/log.h, which has their contracts. */
#ifndef RANKFS_FORMATS_LOGS_LINES_RECORD_H
#define RANKFS_FORMATS_LOGS_LINES_RECORD_H

#include "formats/logs/lines/syntax.h"

int64_t record_time(const struct log_syntax *syntax, struct str bytes, int64_t before,
                    struct stamp_cache *cache);
/* The same, with the line's prefix. That has no stamp if the time came from the cache. */
int64_t record_read_time(const struct log_syntax *syntax, struct str bytes, int64_t before,
                         struct stamp_cache *cache, struct line_prefix *line);
void record_parse(const struct log_syntax *syntax, struct log_record *record,
                  enum log_detail detail);
bool record_take_stamp(const struct log_syntax *syntax, struct str *text, char *level);

#endif
