/* Says what is wrong or odd in a run's logs, once they are indexed and have their ranks. */
#ifndef RANKFS_FORMATS_LOGS_PROBLEMS_H
#define RANKFS_FORMATS_LOGS_PROBLEMS_H

#include "model/log.h"

/* Adds to the log's problems. */
int log_find_problems(struct log *log, struct env *env, struct error *err);

/* Notes what the files could not settle about their stamps. */
void log_report_assumptions(struct problems *problems, const struct log_syntax *syntax);

#endif
