/* What the process that runs libotf2 is asked, and what it answers: see reader.h. */
#ifndef RANKFS_FORMATS_OTF2_RECORDS_H
#define RANKFS_FORMATS_OTF2_RECORDS_H

#include "base/spawn.h"
#include "model/trace.h"

#include <limits.h>
#include <stdint.h>

#define CHILD_NAME "rankfs-otf2"

/* The child's descriptors. It first answers with one word of zero, to show that it could start. */
enum {
    CHILD_ORDER = FIRST_PASSED_FD, /* a file: a struct order_head, then the location_orders */
    CHILD_ANSWER,                  /* a pipe, for the records */
    CHILD_RESULTS,                 /* the directory */
    CHILD_FDS_END
};

struct order_head {
    uint64_t definitions, location_count;
    char anchor[PATH_MAX]; /* relative to RESULTS */
};

/* How much of one location's files is to be read. */
struct location_order {
    uint64_t id, definitions, events;
};

struct order {
    uint64_t definitions; /* global ones, perhaps none; or else: */
    const struct location_order *locations;
    size_t location_count;
};

/*
 * A record is a word with its kind and, above 8 bits, the number of words that follow. Ids are as
 * in the archive.
 */
enum record_kind {
    RECORD_DONE,            /* ends the global definitions, or one location */
    RECORD_FAILED,          /* ends them too: an errno or 0 for damage, the reason as text */
    RECORD_OPENED,          /* the anchor file has been accepted */
    RECORD_CLOCK,           /* ticks in a second, the first tick, that in ns since 1970 or 0 */
    RECORD_STRING,          /* id, terminated text */
    RECORD_PROCESS,         /* id, the process that made it or NO_ID */
    RECORD_LOCATION,        /* id, name, process, is a CPU thread, has events, its worker_kind */
    RECORD_REGION,          /* id, name, call_type_word of its role and paradigm */
    RECORD_CONTEXT,         /* id, region, the context around it or NO_ID */
    RECORD_WORLD,           /* the location of each MPI rank */
    RECORD_OTHER_WORLD,     /* the same of another library, whose ranks count if there is no MPI */
    RECORD_GROUP,           /* id, an enum group_kind, ranks */
    RECORD_COMMUNICATOR,    /* id, group, the other group of an inter-communicator or NO_ID */
    RECORD_WINDOW,          /* id, communicator */
    RECORD_NODE,            /* id, name */
    RECORD_COUNTER,         /* id, name, and the base and exponent that scale its values */
    RECORD_COUNTER_SET,     /* id, counters */
    RECORD_COUNTER_SET_USE, /* id, counter set, an enum scope_kind, the id of the scope */

    /* Events. The first word is the time. */
    RECORD_ENTER,                 /* region */
    RECORD_LEAVE,                 /* region */
    RECORD_ENTER_CONTEXT,         /* context */
    RECORD_LEAVE_CONTEXT,         /* context */
    RECORD_SAMPLE,                /* context */
    RECORD_TASK_CREATE,           /* task, as in model/event.h */
    RECORD_TASK_SWITCH,           /* task */
    RECORD_TASK_COMPLETE,         /* task */
    RECORD_SEND,                  /* peer, communicator, tag, bytes, and a request if it has one */
    RECORD_RECV,                  /* the same */
    RECORD_RECV_POSTED,           /* request */
    RECORD_SEND_DONE,             /* request */
    RECORD_CANCELLED,             /* request */
    RECORD_COLLECTIVE_END,        /* communicator, root, bytes sent */
    RECORD_WINDOW_COLLECTIVE_END, /* window, root, bytes sent */
    RECORD_JOIN,                  /* request */
    RECORD_JOIN_DONE, /* communicator, root, bytes sent, request, call_kind of the blocking form */
    RECORD_PARTNERS,  /* the group that a one-sided call synchronises with */
    RECORD_FLUSH,     /* when it ends */
    RECORD_VALUES,    /* counter set, and for each counter an enum value_kind and its bits */
    RECORD_MARK,      /* an enum mark_kind */
    RECORD_KINDS
};

#define NO_ID UINT32_MAX

enum group_kind {
    GROUP_LOCAL_RANKS, /* events give a peer's place in the group */
    GROUP_WORLD_RANKS, /* events give its world rank */
    GROUP_SELF
};

enum value_kind {
    VALUE_KIND_SIGNED,
    VALUE_KIND_UNSIGNED,
    VALUE_KIND_REAL
};

/* What a counter's values are about. */
enum scope_kind {
    SCOPE_RECORDER,
    SCOPE_LOCATION,
    SCOPE_PROCESS,
    SCOPE_NODE,
    SCOPE_GROUP,
    SCOPE_KINDS
};

enum mark_kind {
    MARK_PROGRAM_BEGIN,
    MARK_PROGRAM_END,
    MARK_THREAD_BEGIN,
    MARK_THREAD_END,
    MARK_MEASUREMENT_ON,
    MARK_MEASUREMENT_OFF,
    MARK_UNKNOWN, /* a record that libotf2 does not know */
    MARK_KINDS
};

enum {
    MOST_RECORD_WORDS = 1 << 24
};

static inline uint64_t call_type_word(struct call_type call)
{
    return (uint64_t)call.paradigm << 8 | call.kind;
}

/* The program's own work, if the word is out of range. */
static inline struct call_type call_type_of_word(uint64_t word)
{
    const uint64_t kind = word & 0xff, paradigm = word >> 8;
    if (kind >= CALL_KIND_COUNT || paradigm >= PARADIGM_COUNT)
        return (struct call_type){CALL_WORK, PARADIGM_NONE};
    return (struct call_type){(enum call_kind)kind, (enum paradigm)paradigm};
}

#endif
