/* The merged files of a run's logs. Each obeys ranks= and time=, and pins `log` if it keeps it. */
#ifndef RANKFS_VIEWS_LOGS_VIEWS_H
#define RANKFS_VIEWS_LOGS_VIEWS_H

#include "merge/follow.h"
#include "model/log.h"
#include "model/table.h"

struct content *all_log_open(const struct scope *scope, const struct log *log, struct error *err);
/* As one_pass_send, from a log of heads that has a scanner. */
int all_log_send(const struct scope *scope, const struct log *heads, struct sink *sink,
                 struct error *err);
struct content *follow_log_open(const struct scope *scope, const struct log *log,
                                struct batch *batch, struct error *err);
struct content *grouped_log_open(const struct scope *scope, const struct log *log,
                                 struct error *err);
struct content *errors_log_open(const struct scope *scope, const struct log *log,
                                struct error *err);
int last_log_render(const struct scope *scope, const struct log *log, struct buf *out,
                    struct error *err);

/* errors.tsv */
table_function errors_table;

#endif
