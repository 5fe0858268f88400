/* Turns the lanes of all files into the workers of one trace: numbers, orders and labels them. */
#ifndef RANKFS_FORMATS_CHROME_WORKERS_H
#define RANKFS_FORMATS_CHROME_WORKERS_H

#include "formats/chrome/import/import.h"
#include "model/table.h"

struct chrome_worker {
    struct worker id;
    size_t file, stream; /* indexes */
    const struct track *track, *process;
    uint32_t lane;
};

/*
 * Sorts workers whose rank is set, and numbers their threads from 0 in each rank. The further
 * lanes of a track, and the same track in a rank's other files, become twins.
 */
void workers_number(struct chrome_worker *workers, size_t count);

enum worker_kind chrome_worker_kind(const struct chrome_worker *worker);
uint32_t chrome_worker_device(const struct chrome_worker *worker); /* 0 unless it is a GPU's */

/* Whether it is the thread with which its process began. */
bool chrome_worker_is_main(const struct chrome_worker *worker);

/* Like "stream 7 (python3, GPU 0)". NULL without memory. */
const char *worker_label(const struct chrome_worker *worker, struct arena *arena);

extern const struct column track_columns[];
void track_cells(const struct chrome_worker *worker, struct table *out);

#endif
