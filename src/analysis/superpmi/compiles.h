/* What the rows of the details, or of the older diffs table, add up to. */
#ifndef RANKFS_ANALYSIS_SUPERPMI_COMPILES_H
#define RANKFS_ANALYSIS_SUPERPMI_COMPILES_H

#include "formats/superpmi/contexts.h"
#include "formats/superpmi/output.h"
#include "run/memory_limit.h"

enum spmi_group {
    SPMI_OVERALL,
    SPMI_MIN_OPTS,
    SPMI_FULL_OPTS,
    SPMI_GROUPS
};

/* Each pair is for the base JIT and the second one. */
struct spmi_totals {
    int64_t rows, failed, missing; /* the last two as a summary line counts them */
    int64_t misses[2], errors[2];
    /* Over the rows in which both JITs succeeded: */
    int64_t compared, bytes[2], instructions[2];
    double score[2], log_score_ratio;
    /* Over those of them that differ: */
    int64_t differing, smaller, larger, bytes_saved, bytes_added, score_better, score_worse;
};

/* A method whose code changed size. */
struct spmi_change {
    uint32_t context;
    int64_t bytes[2];
    struct str method; /* empty in eras that give no name */
};

struct spmi_changes {
    struct spmi_change *items; /* the largest first */
    size_t count, capacity;
};

struct spmi_compiles {
    /* Which columns there are: */
    bool two_jits, has_results, has_groups, has_bytes, has_instructions, has_scores;
    struct spmi_totals totals[SPMI_GROUPS];
    struct spmi_changes regressions, improvements;
    struct arena names;
};

/* What is known of each context. Reading a table appends to them. */
struct spmi_outcomes {
    struct spmi_contexts errors, misses, diffs;
};

/* Fills the zeroed `compiles`, for the limit's scope. `outcomes->diffs` must be sorted. */
int spmi_compiles_read(struct spmi_compiles *compiles, struct spmi_outcomes *outcomes,
                       struct memory_limit *limit, const struct spmi_output *output,
                       struct problems *problems, struct error *err);
size_t spmi_compiles_cost(const struct spmi_compiles *compiles);
void spmi_compiles_release(struct spmi_compiles *compiles);

/* The percentage by which the geometric mean of PerfScore changed; NaN if that is unknown. */
double spmi_score_change(const struct spmi_compiles *compiles, enum spmi_group group);

#endif
