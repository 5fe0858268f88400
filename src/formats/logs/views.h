/* The merged files of a run's logs. Each obeys ranks= and time=. */
#ifndef RANKFS_FORMATS_LOGS_VIEWS_H
#define RANKFS_FORMATS_LOGS_VIEWS_H

#include "merge/follow.h"

struct content *all_log_open(const struct scope *scope, struct error *err);
struct content *grouped_log_open(const struct scope *scope, struct error *err);
struct content *errors_log_open(const struct scope *scope, struct error *err);
int last_log_render(const struct scope *scope, struct buf *out, struct error *err);

extern const struct follower log_follower;

#endif
