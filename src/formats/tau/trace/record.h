/* TAU's binary trace records, in the four layouts that its writers have used. */
#ifndef RANKFS_FORMATS_TAU_TRACE_RECORD_H
#define RANKFS_FORMATS_TAU_TRACE_RECORD_H

#include "base/str.h"

/* As today's TAU writes it on this machine, and as tau.trc has it. */
struct tau_record {
    int32_t id; /* of the event, in the edf */
    uint16_t node, thread;
    int64_t parameter;
    uint64_t time; /* microseconds */
};
_Static_assert(sizeof(struct tau_record) == 24, "no padding");

enum tau_layout {
    TAU_NATIVE = 0,
    TAU_SWAPPED = 1, /* the other byte order */
    TAU_WIDE = 2,    /* 32 bytes, with a 64-bit id */
    TAU_LAYOUTS = 4
};

/* The ids that are fixed, until a merge renumbers them. */
enum {
    TAU_ID_INIT = 60000,
    TAU_ID_FLUSH_CLOSE = 60003,
    TAU_ID_WALL_CLOCK = 60005,
    TAU_ID_CONTINUATION = 60006,
    TAU_ID_RECV = 60008,
    TAU_FIXED_IDS = 9
};

static inline size_t tau_record_size(unsigned layout)
{
    return layout & TAU_WIDE ? 32 : 24;
}

struct tau_record tau_record_convert(const char *bytes, unsigned layout);

static inline struct tau_record tau_record_at(const char *bytes, unsigned layout)
{
    if (__builtin_expect(layout != TAU_NATIVE, 0))
        return tau_record_convert(bytes, layout);
    /* Field by field, or the compiler takes them through the stack. */
    int32_t id;
    uint16_t node, thread;
    int64_t parameter;
    uint64_t time;
    memcpy(&id, bytes, sizeof id);
    memcpy(&node, bytes + offsetof(struct tau_record, node), sizeof node);
    memcpy(&thread, bytes + offsetof(struct tau_record, thread), sizeof thread);
    memcpy(&parameter, bytes + offsetof(struct tau_record, parameter), sizeof parameter);
    memcpy(&time, bytes + offsetof(struct tau_record, time), sizeof time);
    return (struct tau_record){id, node, thread, parameter, time};
}

/* The layout that makes the most sense of a file's first bytes. */
unsigned tau_detect_layout(struct str head);

/* Later times are taken as this one, so that nanoseconds and shifts cannot overflow. */
#define TAU_LATEST_TIME (INT64_MAX / 2000)

/* Turns a file's timestamps into keys that never fall, and unwraps a 32-bit clock. */
struct tau_clock {
    int64_t key;
    uint32_t wraps;
};

int64_t tau_clock_jump(struct tau_clock *clock, uint64_t raw);

/* Advances the key, and returns the record's own time. */
static inline int64_t tau_clock_step(struct tau_clock *clock, uint64_t raw)
{
    if (__builtin_expect(raw <= TAU_LATEST_TIME && (int64_t)raw >= clock->key && !clock->wraps, 1))
        return clock->key = (int64_t)raw;
    struct tau_clock copy = *clock; /* so that the caller's can stay in registers */
    const int64_t time = tau_clock_jump(&copy, raw);
    *clock = copy;
    return time;
}

#endif
