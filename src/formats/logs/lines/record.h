/* Turns a line into a record: these are the log_ops of model/log.h, which has their contracts. */
#ifndef RANKFS_FORMATS_LOGS_LINES_RECORD_H
#define RANKFS_FORMATS_LOGS_LINES_RECORD_H

#include "formats/logs/lines/syntax.h"

int64_t record_time(const struct log_syntax *syntax, struct str bytes, int64_t before);
int64_t record_quick_time(const struct log_syntax *syntax, struct str bytes,
                          struct stamp_cache *cache);
void record_parse(const struct log_syntax *syntax, struct log_record *record,
                  enum log_detail detail);
bool record_take_stamp(const struct log_syntax *syntax, struct str *text, char *level);

#endif
