/*
 * A file's events on their way through a sorter, in an order in which one sweep can nest them:
 * track by track, by time, and at one time the longest slice first.
 */
#ifndef RANKFS_FORMATS_CHROME_IMPORT_PARSED_H
#define RANKFS_FORMATS_CHROME_IMPORT_PARSED_H

#include "index/sorter.h"
#include "model/detail.h"

/* The names that each file's table starts with. */
enum {
    NAME_OF_BOUND_FLOWS, /* those that slices carry as "bind_id" */
    NAME_BEYOND_LIMIT
};

/* At one time they sort in this order. */
enum parsed_kind {
    PARSED_FLOW_TO_NEXT, /* a flow that ends in the next slice to begin */
    PARSED_SLICE,
    PARSED_MARK,
    PARSED_VALUE,
    PARSED_FLOW, /* in the slice around it */
    /* Halves of slices, which are paired first (pairs.h): */
    PARSED_BEGIN,
    PARSED_END
};

struct parsed_head {
    union {
        int64_t duration; /* of a slice */
        double value;
    };
    uint64_t id;   /* of an asynchronous operation */
    uint64_t flow; /* of a flow, or of the one that a slice or mark carries */
    uint32_t track, name;
    uint8_t kind;       /* an enum parsed_kind */
    uint8_t flow_phase; /* an enum flow_phase, for a flow or what carries one */
    bool asynchronous;
    bool global; /* its id holds in all processes, so it may end in another */
};

struct parsed_event {
    struct parsed_head head;
    int64_t time;       /* before the file's base time is added */
    uint64_t offset;    /* of its event in the file */
    const char *detail; /* packed (model/detail.h); set by parsed_next */
};

/* The same for a begin and the ends that may close it. */
uint64_t parsed_stack(const struct parsed_head *head);

int parsed_add(struct sorter *sorter, const struct parsed_event *parsed, struct event_detail detail,
               struct error *err);

/* 1 with an event, whose detail is valid until the next call; or 0 at the end. */
int parsed_next(struct sorter *sorter, struct parsed_event *parsed, struct error *err);

/* Events that share one fault, which is reported once. */
struct fault_count {
    uint64_t count, first_offset;
};

static inline void fault_count_add(struct fault_count *faults, uint64_t offset)
{
    faults->first_offset = faults->count++ ? MIN(faults->first_offset, offset) : offset;
}

/* Reports "`what` (N in all, the first here)", unless there were none. */
void fault_count_report(const struct fault_count *faults, struct problems *problems,
                        enum severity severity, const char *file, const char *what);

#endif
