/*
 * The causes of waiting: each second of it is charged to the worker and the code that began it,
 * however many others passed it on. These are the delay costs of Böhme and others, "Identifying the
 * root causes of wait states in large-scale parallel applications" (ACM TOPC 3(2), 2016).
 *
 *     sync_log.h   the walk reports who waited for whom
 *     delays.h     forwards: what each delayer did that its waiter did not
 *     charges.c    backwards: the waiting that this caused, there and further on
 *     savings.h    forwards again: how much sooner the run would end without the largest causes
 *     findings.h   those in words
 *
 * What grows with the trace is in scratch files. Times are nanoseconds from the run's start, and
 * workers are indexes into the trace.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_CAUSES_H
#define RANKFS_ANALYSIS_CAUSES_CAUSES_H

#include "analysis/causes/sites.h"
#include "analysis/trace/timeline.h"
#include "analysis/waits/sync_log.h"
#include "base/scratch.h"
#include "model/finding.h"

struct measured_rank {
    uint32_t worker;  /* its main thread */
    int64_t from, to; /* its part of the measured time */
    int64_t useful;
};

/* What a finished walk knows. */
struct measured_run {
    const struct timeline *timeline;
    struct sync_log *syncs;
    const struct measured_rank *ranks; /* of the timeline, ascending */
    size_t rank_count;
    double runtime;
    double communication;    /* of all ranks, less their waiting and polling */
    double polling;          /* of all ranks: asking whether something has arrived */
    double in_doubt;         /* of all ranks: in calls that may have waited, for nobody known */
    double most_transfer;    /* what the run would gain if that took no time, or more */
    uint32_t costliest_call; /* the name that has most of the communication, or STRTAB_NONE */
    uint32_t costliest_poll; /* the same for polling */
    enum basis basis;        /* of the waits: unknown if many may be missing or wrong */
    const char *doubt;       /* why anything is unknown, and what to record next time; or NULL */
    bool partial;            /* some ranks of the job are left out, and may be the late ones */
    bool unfinished;
    bool has_teams; /* of threads that wait for each other */
};

struct cause {
    uint32_t worker, site;
    double short_term, long_term; /* the waiting that it caused directly, and further on */
    double loss; /* their sum as the findings see it; see master.h and delay_log.h */
};

/* A zeroed one is empty. */
struct causes {
    const struct trace *trace;
    struct sites sites;
    ARRAY(struct cause) costs; /* by worker and call path, largest first */
    struct evidence evidence;  /* at least one finding */
    uint64_t collective_count;

    /* Private: */
    struct scratch delays, collectives;
    ARRAY(struct ranges) groups;
};

/* Uses up `run->syncs`. Release `causes` on failure too. */
int causes_find(struct causes *causes, const struct measured_run *run, struct error *err);
size_t causes_cost(const struct causes *causes);
void causes_release(struct causes *causes);

/* Reads rows `first` to `first + count - 1`, which must exist. Thread-safe. */
int causes_read_collectives(const struct causes *causes, uint64_t first, size_t count,
                            struct collective_row *rows, struct error *err);

/* The selected ranks of a row's group. */
static inline const struct ranges *causes_members(const struct causes *causes, uint32_t group)
{
    return &causes->groups.items[group];
}

/* What one worker's extra work in one site cost at one wait. */
struct charge {
    uint32_t worker, site;
    int64_t at; /* when the worker last entered the site before that */
    double extra, short_term, long_term, loss; /* the last three as in a cause */
};

typedef int charge_visitor(void *arg, const struct charge *charge, struct error *err);

/* Gives every charge, from the last wait to the first. Thread-safe. */
int causes_visit(const struct causes *causes, charge_visitor *visit, void *arg, struct error *err);

#endif
