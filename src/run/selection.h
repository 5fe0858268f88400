/* The part of a run that a path's selectors choose: ranks=0-3/time=1s..2s/ and the like. */
#ifndef RANKFS_RUN_SELECTION_H
#define RANKFS_RUN_SELECTION_H

#include "base/ranges.h"
#include "base/zone.h"

#include <limits.h>

enum selector {
    SELECT_RANKS = 1 << 0,
    SELECT_TIME = 1 << 1,
    SELECT_ORIGIN = 1 << 2,
    SELECT_CLOCK = 1 << 3,
    SELECT_CONTEXT = 1 << 4,
    SELECT_AGAINST = 1 << 5,
    SELECT_DATES = 1 << 6, /* no selector of its own: time= with an ISO 8601 time */
    SELECT_STEP = 1 << 7,
    SELECT_BASE = 1 << 8,
    SELECT_WINDOW = SELECT_TIME | SELECT_STEP /* either leaves out a part of the time */
};

struct moment {
    enum {
        MOMENT_OPEN,     /* left out */
        MOMENT_RELATIVE, /* from the run's start */
        MOMENT_ABSOLUTE  /* since 1970, UTC */
    } kind;
    int64_t ns;
};

/* A zeroed one selects the whole run. */
struct selection {
    unsigned given; /* selectors */
    struct ranges ranks;
    struct moment from, to; /* `to` is excluded */
    int64_t first_step, last_step;
    uint64_t context;
    char against[NAME_MAX + 1]; /* the other run that against= or base= names; none takes both */
};

/* Adds one selector. ENOENT, with the reason, if it does not parse, apply or is repeated. */
int selection_add(struct selection *selection, struct str name, unsigned applicable,
                  const struct zone *zone, struct error *err);

static inline bool selection_has_rank(const struct selection *selection, uint32_t rank)
{
    return !(selection->given & SELECT_RANKS) || ranges_contain(&selection->ranks, rank);
}

static inline bool selection_has_step(const struct selection *selection, int64_t step)
{
    return !(selection->given & SELECT_STEP) ||
           (step >= selection->first_step && step <= selection->last_step);
}

/* The window on the clock on which the run starts at `start`. Open ends are INT64_MIN and _MAX. */
void selection_window(const struct selection *selection, int64_t start, int64_t *from, int64_t *to);

/* The same on a clock that counts in units of `tick` nanoseconds. */
void selection_ticks(const struct selection *selection, int64_t start, int64_t tick, int64_t *from,
                     int64_t *to);

/* The same for every order and spelling of the selectors. */
uint64_t selection_hash(const struct selection *selection);

/* A line about each of these selectors, for a README.txt. */
void selectors_describe(unsigned wanted, struct buf *out);

bool selection_copy(struct selection *copy, const struct selection *selection);
void selection_release(struct selection *selection);

#endif
