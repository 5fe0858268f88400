/* What a worker did, whichever tracer recorded it. */
#ifndef RANKFS_MODEL_EVENT_H
#define RANKFS_MODEL_EVENT_H

#include "base/str.h"

enum event_kind {
    EVENT_ENTER,
    EVENT_LEAVE,
    EVENT_SEND,
    EVENT_RECV,
    EVENT_VALUE, /* a counter's reading */
    EVENT_MARK,  /* something happened, and took no time */
    EVENT_FLOW,  /* an arrow touches the innermost open call; only viewers' files show it */
    EVENT_LINK   /* ties the innermost open call to others; only the analysis of waits sees it */
};

/*
 * What an EVENT_LINK says. A request or a task is any number but 0 that no other open one of the
 * rank has, and is in `flow`.
 *
 * A non-blocking collective has a LINK_JOIN in the call that starts it, and a LINK_COMPLETE with
 * the same request in the call that waits for it. Members pair up by the order of their joins in a
 * communicator, which they share with blocking collectives.
 */
enum __attribute__((packed)) link_kind {
    /*
     * `channel` and `peer` are as in the leave of a collective, and `bytes` is what this member
     * sends. `tag` is the call_kind of the blocking form. `name` is the operation's.
     */
    LINK_JOIN,
    LINK_COMPLETE,    /* of a collective, or of a send that began `integer` nanoseconds ago, or 0 */
    LINK_PARTNER,     /* a one-sided call synchronises with the rank in `peer` */
    LINK_PAUSE,       /* the tracer holds the thread up, for `integer` nanoseconds */
    LINK_RESUME,      /* it has held the thread up ever since the event before */
    LINK_TASK_CREATE, /* the running task creates this one */
    LINK_TASK_SWITCH, /* the thread turns to this task, or with 0 back to its own work */
    LINK_TASK_COMPLETE /* of this task */
};

enum flow_phase {
    FLOW_NONE,
    FLOW_START,
    FLOW_STEP,
    FLOW_END
};

#define UNKNOWN_BYTES (-1)
#define NO_ROOT UINT32_MAX

struct event {
    int64_t key;       /* what it sorts by: the largest time so far in its file, in ticks */
    int64_t time;      /* as recorded, in ticks */
    uint64_t position; /* its byte offset in its stream */
    uint32_t name;     /* in the trace's names */
    uint8_t kind;      /* an enum event_kind */
    enum __attribute__((packed)) {
        VALUE_NONE,
        VALUE_INTEGER,
        VALUE_REAL
    } value_type;
    uint8_t flow_phase; /* of EVENT_FLOW, which always has its `flow`: an enum flow_phase */
    bool detailed;      /* it has a `detail` */
    union {
        int64_t integer; /* of a value or a mark */
        double real;
        int64_t bytes;      /* of a message, or UNKNOWN_BYTES */
        const char *detail; /* borrowed from the bytes of its span; see model/detail.h */
    };
    /*
     * Of messages. The k-th send and the k-th receive between two ranks on one channel match.
     * If the trace has communicators, the leave of a collective has its root or NO_ROOT in `peer`,
     * and the index of its communicator + 1 in `channel`, where every other leave has 0. It may
     * have in `bytes` what this member sent.
     */
    uint32_t peer;    /* a world rank */
    int32_t tag;      /* as the user gave it */
    uint32_t channel; /* stands for the tag and, where it is known, the communicator */
    int16_t shift;    /* of a receive that completes out of turn: the k-th matches send k + shift */
    enum link_kind link;
    /*
     * The same in both ends of a message, once flows_fill has set it. Until then a non-blocking
     * send may have its request here, and a receive 1 + the nanoseconds since it was posted.
     */
    uint64_t flow;
};

struct events {
    struct event *items;
    size_t count, capacity;
};

#endif
