/* The files of a Cilk recording, and of two compared. Each function appends one. */
#ifndef RANKFS_VIEWS_CILK_VIEWS_H
#define RANKFS_VIEWS_CILK_VIEWS_H

#include "formats/cilk/compare.h"

typedef void cilk_view(const struct cilk_recording *recording, struct buf *out);

cilk_view cilk_summary, cilk_workers_table, cilk_records_table, cilk_steals_table;
cilk_view cilk_matrix_table, cilk_matrix_picture;

typedef void cilk_comparison_view(const struct cilk_comparison *comparison, struct buf *out);

cilk_comparison_view cilk_comparison_summary, cilk_differences_table;

/* How many workers to show: all P, and the further threads up to the last that took part. */
uint32_t cilk_shown_workers(const struct cilk_recording *recording);

/* "runtime", "main" or "user"; NULL if the number of workers is unknown. */
const char *cilk_thread_kind(const struct cilk_recording *recording, uint32_t worker);

/* "busy", "idle" or "missing". */
const char *cilk_worker_state(const struct cilk_recording *recording, uint32_t worker);

#endif
