/* The logs as the runtime wants them for CILK_REPLAY_LOG. */
#ifndef RANKFS_FORMATS_CILK_REPLAY_H
#define RANKFS_FORMATS_CILK_REPLAY_H

#include "base/strtab.h"
#include "formats/cilk/recording.h"

/* Adds the name of each file that the runtime opens. */
int cilk_replay_names(const struct cilk_recording *recording, struct strtab *names,
                      struct error *err);

/* Appends the file of that name. */
int cilk_replay_log(const struct cilk_recording *recording, const char *name, struct buf *out,
                    struct error *err);

#endif
