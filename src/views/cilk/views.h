/* The files of a Cilk recording, and of two compared. */
#ifndef RANKFS_VIEWS_CILK_VIEWS_H
#define RANKFS_VIEWS_CILK_VIEWS_H

#include "base/strtab.h"
#include "formats/cilk/compare.h"
#include "merge/content.h"

/* Each of these appends a small file. */
typedef void cilk_view(const struct cilk_recording *recording, struct buf *out);

cilk_view cilk_summary, cilk_workers_table, cilk_matrix_table, cilk_matrix_picture;

void cilk_comparison_summary(const struct cilk_comparison *comparison, struct buf *out);

/* The long tables. Each content pins its model. */
typedef struct content *cilk_table(struct env *env, const struct cilk_recording *recording,
                                   struct error *err);

cilk_table cilk_records_table, cilk_steals_table;

struct content *cilk_differences_table(struct env *env, const struct cilk_comparison *comparison,
                                       struct error *err);

/* replay/: adds the name of each file that the runtime opens, and opens the file of one name. */
int cilk_replay_names(const struct cilk_recording *recording, struct strtab *names,
                      struct error *err);
struct content *cilk_replay_open(struct env *env, const struct cilk_recording *recording,
                                 const char *name, struct error *err);

/* How many workers to show: all P, and the further threads up to the last that took part. */
uint32_t cilk_shown_workers(const struct cilk_recording *recording);

/* "runtime", "main" or "user"; NULL if the number of workers is unknown. */
const char *cilk_thread_kind(const struct cilk_recording *recording, uint32_t worker);

enum cilk_state {
    CILK_BUSY,
    CILK_IDLE,
    CILK_MISSING /* its file is, or cannot be read */
};

enum cilk_state cilk_worker_state(const struct cilk_recording *recording, uint32_t worker);
const char *cilk_state_name(enum cilk_state state);

#endif
