/* Wait states: who waited for whom, in which call, and for how long. */
#ifndef RANKFS_ANALYSIS_WAITS_WAITS_H
#define RANKFS_ANALYSIS_WAITS_WAITS_H

#include "analysis/waits/stats.h"
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_OMP_BARRIER,
    WAIT_OMP_TASKS
};

/* The sum of all waits that agree in the first five fields. */
struct wait {
    uint32_t worker, waited_for;
    uint32_t function, caller; /* the call that waited, and the one around it or STRTAB_NONE */
    enum wait_kind kind;
    uint64_t count;
    int64_t ns;
};

struct waits {
    struct wait *items;
    size_t count, capacity;
};

/* The rest is for the walk, which fills the table. */
struct call;
struct rank;
struct walk;

/* How much of the call lies before `until`, on its own rank's clock, and within the window. */
int64_t wait_length(const struct rank *rank, const struct call *waiter, int64_t until);
int wait_add(struct walk *walk, enum wait_kind kind, const struct call *waiter, uint32_t waited_for,
             int64_t ns, struct error *err);

/*
 * The rank's present call has waited for a call that began at `until`, on the rank's own clock.
 * Adds what its waits so far do not cover.
 */
int wait_extend(struct walk *walk, struct rank *rank, enum wait_kind kind, uint32_t waited_for,
                int64_t until, struct error *err);

/* The same for the thread's `probe`. */
int wait_in_probe(struct walk *walk, struct rank *rank, enum wait_kind kind, uint32_t waited_for,
                  int64_t until, struct error *err);

void call_sum_add(struct call_sum *sum, uint32_t name, int64_t ns);
/* Counts the call, unless it lies outside the window. */
void call_sum_count(struct call_sum *sum, const struct rank *rank, const struct call *call);
/* The same for a call, or what is left of one, that may hide a wait. */
void doubt_add(struct walk *walk, enum doubt doubt, const struct rank *rank,
               const struct call *call);

void waits_sort(struct walk *walk); /* largest first */

#endif
