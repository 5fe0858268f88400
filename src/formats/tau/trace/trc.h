/* tau.trc and tau.edf: the merged trace in TAU's own format. */
#ifndef RANKFS_FORMATS_TAU_TRACE_TRC_H
#define RANKFS_FORMATS_TAU_TRACE_TRC_H

#include "merge/content.h"
#include "run/run.h"

/*
 * `shifts` is NULL, or gives the microseconds to add to each stream of tau_workers_get. The scope
 * must outlive the content.
 */
struct content *tau_trc_open(const struct scope *scope, const int64_t *shifts, struct error *err);

int tau_edf_write(const struct scope *scope, struct buf *out, struct error *err);

/* As one_pass_send. Sends nothing unless the files are plain and native. */
int tau_trc_send(const struct scope *scope, struct sink *sink, struct error *err);

#endif
