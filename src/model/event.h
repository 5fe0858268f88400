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
    EVENT_FLOW   /* an arrow touches the innermost open call; only viewers' files show it */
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
     * and the index of its communicator + 1 in `channel`, where every other leave has 0.
     */
    uint32_t peer;    /* a world rank */
    int32_t tag;      /* as the user gave it */
    uint32_t channel; /* stands for the tag and, where it is known, the communicator */
    uint64_t flow;    /* the same in both ends of a message; filled only on request */
};

struct events {
    struct event *items;
    size_t count, capacity;
};

#endif
