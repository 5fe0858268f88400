/* Which rank each file belongs to. */
#ifndef RANKFS_FORMATS_CHROME_RANKS_H
#define RANKFS_FORMATS_CHROME_RANKS_H

#include "formats/chrome/reader.h"
#include "run/run.h"

enum rank_source {
    RANK_ASSIGNED,
    RANK_FROM_NAME,
    RANK_FROM_INFO /* the file's "distributedInfo" */
};

struct file_rank {
    uint32_t rank;
    enum rank_source source;
    uint32_t pid; /* of its events, or 0 */
};

static inline struct file_rank rank_of_facts(const struct file_facts *facts)
{
    return (struct file_rank){facts->rank, facts->has_rank ? RANK_FROM_INFO : RANK_ASSIGNED,
                              facts->first_pid};
}

/* `ranks` has one for each input. Settles those that are not RANK_FROM_INFO. */
int ranks_complete(const struct run *run, struct file_rank *ranks, struct error *err);

#endif
