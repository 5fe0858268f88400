/* What the findings of logs share. */
#ifndef RANKFS_ANALYSIS_FAILURES_WORDING_H
#define RANKFS_ANALYSIS_FAILURES_WORDING_H

#include "analysis/failures/failures.h"

struct failure_wording {
    const struct roster *roster;
    struct evidence *out;
    struct buf details; /* of the finding that is added next */
    size_t source;      /* of the first finding */
};

/* Each adds its findings. The first is for a job in which ranks crashed or were killed. */
void word_deaths(struct failure_wording *wording);
void word_waits(struct failure_wording *wording);

/* Takes `details`, and copies `ranks`, which may be NULL. Returns NULL if memory is out. */
struct finding *add_failure(struct failure_wording *wording, enum finding_kind kind,
                            enum basis basis, const struct ranges *ranks, size_t source,
                            const char *text);

/* Details the errors that other ranks failed with in turn, and whom the launcher stopped. */
void detail_victims(struct failure_wording *wording, const struct ranges *except);

/* Details what a launcher says of the whole job, if anything. */
void detail_job(struct failure_wording *wording);

/* "check_batch (train.py:57)" */
const char *place_phrase(struct evidence *out, const struct code_place *place);

/* "exit code 3" or "signal 9 (SIGKILL)" */
const char *status_phrase(struct evidence *out, int64_t status);

#endif
