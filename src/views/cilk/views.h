/* The files of a Cilk recording, and of two compared. */
#ifndef RANKFS_VIEWS_CILK_VIEWS_H
#define RANKFS_VIEWS_CILK_VIEWS_H

#include "analysis/cilk/activity.h"
#include "analysis/cilk/compare.h"
#include "base/strtab.h"
#include "merge/content.h"
#include "model/table.h"

/* Each of these appends a small file. */
typedef int cilk_view(const struct cilk_recording *recording, struct buf *out, struct error *err);

cilk_view cilk_summary, cilk_matrix_picture;
cilk_view cilk_matrix_text; /* the summary's last table; nothing if it would be empty or too wide */

int cilk_comparison_summary(const struct cilk_comparison *comparison, struct buf *out,
                            struct error *err);

table_function cilk_workers_table, cilk_matrix_table;
table_function cilk_records_table, cilk_steals_table, cilk_differences_table; /* long */

/* replay/: adds the name of each file that the runtime opens, and opens the file of one name. */
int cilk_replay_names(const struct cilk_recording *recording, struct strtab *names,
                      struct error *err);
struct content *cilk_replay_open(struct env *env, const struct cilk_recording *recording,
                                 const char *name, struct error *err);

#endif
