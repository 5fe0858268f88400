/* What a run comes to, from all of its files. */
#ifndef RANKFS_ANALYSIS_SUPERPMI_ANALYSIS_H
#define RANKFS_ANALYSIS_SUPERPMI_ANALYSIS_H

#include "analysis/superpmi/asserts.h"
#include "analysis/superpmi/compiles.h"
#include "analysis/superpmi/misses.h"
#include "formats/superpmi/lists.h"

enum spmi_state {
    SPMI_FINISHED,
    SPMI_STOPPED,       /* by -failureLimit */
    SPMI_CRASHED,       /* or it is still running */
    SPMI_MISUSED,       /* it printed the help text */
    SPMI_STATE_UNKNOWN, /* its files do not say */
    SPMI_STATES
};

const char *spmi_state_name(enum spmi_state state);

struct spmi_worker_status {
    enum spmi_state state;
    uint32_t last_context; /* the highest that any of its files names */
    /* If it crashed: so many contexts of its stride, from this one on, may be to blame. */
    uint32_t first_suspect, suspect_count; /* the list may hold fewer */
};

/* The merged .mcl files. */
enum spmi_mcl {
    SPMI_MCL_FAIL,
    SPMI_MCL_DIFF,
    SPMI_MCL_ERRORS,
    SPMI_MCL_MISSES,
    SPMI_MCL_ASSERTS,
    SPMI_MCL_SUSPECTS,
    SPMI_MCLS
};

struct spmi_analysis {
    const struct spmi_output *output; /* pinned, as are the two lists */
    const struct spmi_list *fail_list, *diff_list;

    /*
     * What all its files imply. A context with an error is no miss. The failures are the errors and
     * misses together, and only there without a fail_list.
     */
    struct spmi_sorted implied[SPMI_MCLS];
    struct spmi_outcomes outcomes; /* these three only while it is built */
    struct spmi_contexts asserted, suspects;
    struct spmi_asserts asserts;
    struct spmi_misses misses;
    struct spmi_compiles compiles;

    /* See worker_states.h: */
    struct spmi_worker_status *statuses; /* for each worker of the worker list */
    size_t states[SPMI_STATES];
    uint32_t stride;
    struct spmi_counts counts; /* no counters if nothing is known */
    size_t summaries;          /* how many `counts` sums; with none it is from the details */

    struct problems problems; /* all that the run has */
};

const char *spmi_mcl_name(enum spmi_mcl which);
/* The first two are the workers' own lists, or else what their other files imply. */
const struct spmi_sorted *spmi_mcl_contexts(const struct spmi_analysis *analysis,
                                            enum spmi_mcl which);

/* Pinned, or NULL. */
const struct spmi_analysis *spmi_analysis_get(const struct scope *scope, struct error *err);

#endif
