/* What is kept of each rank beside its derived streams. Times are those of the recorded trace. */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_JOB_H
#define RANKFS_FORMATS_CHROME_DERIVE_JOB_H

#include "formats/chrome/derive/names.h"
#include "formats/chrome/model.h"

#define NO_STEP UINT32_MAX

/* One rank's part in a collective, or one end of a message. */
struct operation {
    int64_t start, end; /* its arrival, and when it was done */
    struct description what;
    uint64_t correlation; /* of its kernel, while the rank is derived */
    uint32_t name;        /* in the rank's draft; once unpacked, in the derived trace */
    uint32_t track;       /* on which it ran */
    uint32_t step;        /* an index into the rank's, or NO_STEP */
    bool on_device;
    bool queued; /* its kernel was launched, and had to wait for the operation before it */

    /* Set by the matching: */
    bool guessed;          /* its group or peer is, so the times must bear it out */
    bool matched;          /* all its partners that have a trace are found */
    uint32_t communicator; /* of a collective: an index */
};

static inline bool operation_is_message(const struct operation *operation)
{
    return operation->what.pattern == PATTERN_SEND || operation->what.pattern == PATTERN_RECV;
}

struct job_rank {
    uint32_t number;
    size_t first_worker, worker_count; /* in the recorded trace */
    uint32_t track_count;              /* a track has all lanes of a thread, from all files */
    bool has_device;
    ARRAY(struct step) steps;           /* by start */
    ARRAY(struct operation) operations; /* by start */

    /* Set by the matching: */
    int64_t offset; /* how far its clock seems ahead of the others' */
    int64_t slack;  /* a difference in time that is too small to matter */
};

struct job {
    const struct chrome_model *recorded;
    ARRAY(struct job_rank) ranks; /* ascending */
};

/* Lists the ranks of `job->recorded`, as yet without steps and operations. False without memory. */
bool job_list_ranks(struct job *job);
size_t job_cost(const struct job *job);
void job_release(struct job *job);

/* Whether a worker of the recorded trace is the first of a track. */
bool job_begins_track(const struct job *job, size_t worker);

/* The index of the step that the rank's main thread is in at this time, or NO_STEP. */
uint32_t job_step_at(const struct job_rank *rank, int64_t time);

/* The steps and operations. `names` maps the names that were packed. */
void job_pack_rank(const struct job_rank *rank, struct buf *out);
void job_unpack_rank(struct job_rank *rank, const struct name_map *names, struct unpacker *in);
void job_release_rank(struct job_rank *rank);

#endif
