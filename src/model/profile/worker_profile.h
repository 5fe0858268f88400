/*
 * One worker's profile, on its way into the merged one (model/profile/profile.h). A format fills
 * it:
 *
 *     metric = worker_profile_metric(profile, name, unit);
 *     function = worker_profile_function(profile, &(struct function_spec){.name = ...});
 *     node = worker_profile_node(profile, ROOT_NODE or a node, function);
 *     worker_profile_charge(profile, node, metric, value, calls);
 *
 * The ids mean nothing outside this worker. Lack of memory is sticky, as in a buf: every call is
 * then harmless, and profile_add fails. Not thread-safe, but two of them share nothing.
 */
#ifndef RANKFS_MODEL_PROFILE_WORKER_PROFILE_H
#define RANKFS_MODEL_PROFILE_WORKER_PROFILE_H

#include "base/map.h"
#include "base/strtab.h"
#include "model/profile/function_table.h"
#include "model/profile/node_index.h"
#include "model/profile/tally.h"
#include "run/problem.h"
#include "run/worker.h"

struct worker_figure {
    uint32_t subject, metric; /* a node's charge, or a function's statement */
    double calls, exclusive, inclusive;
};

struct worker_line {
    uint32_t file, line, metric;
    double value;
};

struct worker_cost {
    double total;
    double waiting; /* the part in and below calls that wait; see call_waits */
};

/* A zeroed one is empty. */
struct worker_profile {
    /* The format sets these: */
    struct worker id;
    const char *file; /* borrowed until profile_add returns; relative to RESULTS */
    bool absent;      /* nothing could be read, so it is no worker; its problems still count */
    struct problems problems;

    /* Private: */
    struct function_table functions;
    struct strtab metrics, texts, counter_names;
    ARRAY(uint32_t) units; /* by metric, in `texts` */
    ARRAY(struct call_node) nodes;
    struct node_index children;
    struct map charged; /* see entry_index.h */
    ARRAY(struct worker_figure) charges, statements;
    ARRAY(struct worker_line) lines;
    ARRAY(struct tally) counters;
    struct worker_cost *costs; /* by metric; NULL until worker_profile_finish */
    bool failed;
};

/*
 * Each gives the same id for the same arguments. A metric exists even if nothing is charged to it.
 * `unit` is "s", "ms", "us" or "ns" for times, and otherwise any word, or "" if unknown.
 */
uint32_t worker_profile_metric(struct worker_profile *profile, struct str name, const char *unit);
uint32_t worker_profile_function(struct worker_profile *profile, const struct function_spec *spec);
uint32_t worker_profile_node(struct worker_profile *profile, uint32_t parent, uint32_t function);

/* Optional. Arrays that grow step by step leave holes in the heap, which count for large ones. */
void worker_profile_reserve(struct worker_profile *profile, size_t functions, size_t nodes);

/* Adds to a node's exclusive value and calls. Values must be finite. */
void worker_profile_charge(struct worker_profile *profile, uint32_t node, uint32_t metric,
                           double value, double calls);

/* Adds to a source line's value. This is beside the charge to a node, not instead of it. */
void worker_profile_charge_line(struct worker_profile *profile, struct str file, uint32_t line,
                                uint32_t metric, double value);

/*
 * Adds to a function's figures, for a format that records them. Without any statement they
 * are summed from the tree, where recursion counts once.
 */
void worker_profile_state(struct worker_profile *profile, uint32_t function, uint32_t metric,
                          double calls, double exclusive, double inclusive);

void worker_profile_count(struct worker_profile *profile, struct str counter, struct tally tally);

/* Works out the sums, once. profile_add calls it; nothing may be added afterwards. */
int worker_profile_finish(struct worker_profile *profile, struct error *err);

size_t worker_profile_cost(const struct worker_profile *profile);
void worker_profile_clear(
    struct worker_profile *profile); /* keeps the memory for the next worker */
void worker_profile_release(struct worker_profile *profile); /* leaves it empty and usable */

#endif
