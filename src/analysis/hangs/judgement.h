/* Decides what a standstill means: which ranks are at fault, or why that cannot be told. */
#ifndef RANKFS_ANALYSIS_HANGS_JUDGEMENT_H
#define RANKFS_ANALYSIS_HANGS_JUDGEMENT_H

#include "analysis/hangs/standstill.h"
#include "model/finding.h"

enum outcome {
    /* The suspects are at fault: */
    OUTCOME_ABSENT,     /* they are waited for, and wait for nobody */
    OUTCOME_UNRECORDED, /* they have no record, and all others are accounted for */
    OUTCOME_CYCLE,

    /* It cannot be told: */
    OUTCOME_MOST_ABSENT, /* they are most of the job, so those who wait may be the wrong ones */
    OUTCOME_TOO_EARLY, /* they are behind, but nobody had waited long when the records were made */
    OUTCOME_JAM,       /* they are all in an operation that does not end */
    OUTCOME_UNCLEAR,   /* one or more of them, perhaps; there may be none */
    OUTCOME_UNCONFIRMED, /* they have no record, and nothing shows that anybody waits */

    /* Nothing is wrong: */
    OUTCOME_MOMENTS, /* the records were made at different moments of a job that went on */
    OUTCOME_AGREED
};

struct judgement {
    enum outcome outcome;
    struct ranges suspects;
    struct ranges waiting; /* the other ranks that wait */
    struct ranges
        unrecorded;   /* the history's, those with stale records, and those of other files */
    bool confirmed;   /* the job has stopped, and is not just slow */
    bool hides_waits; /* a rank that seems idle may be in a send or receive */
    bool timed_out;   /* the records themselves show a timeout */
};

/* `known` may be NULL. Call judgement_release even if this fails. */
int judge_standstill(struct judgement *out, struct standstill *still, const struct evidence *known,
                     struct error *err);
void judgement_release(struct judgement *judgement);

#endif
