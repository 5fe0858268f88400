/* The ranks that logs state in their lines, for those whose names do not call a number the rank. */
#ifndef RANKFS_FORMATS_LOGS_RANKS_H
#define RANKFS_FORMATS_LOGS_RANKS_H

#include "model/log.h"

/*
 * For indexed workers, in the order of the run's inputs. If no two state the same rank, they get
 * those, and the others the lowest free ones. A bare number in the names gives way only if all do.
 */
int log_take_stated_ranks(struct log *log, struct env *env, struct error *err);

/*
 * 1 if no log has a [rankN]: near either end, where PyTorch's logger and its tracebacks put them.
 * Bare numbers in the names then stand, which is known without a pass over any file.
 */
int log_numbers_stand(const struct log *log, struct env *env, struct error *err);

/* For such workers, of whose files only the heads are indexed: 1 if the rest cannot change a rank.
 */
int log_ranks_are_final(const struct log *log, struct env *env, struct error *err);

#endif
