/* Times as nanoseconds. */
#ifndef RANKFS_BASE_CLOCK_H
#define RANKFS_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t timespec_ns(struct timespec t)
{
    /* A file may carry any date; those past 2262 wrap rather than overflow. */
    return (int64_t)((uint64_t)t.tv_sec * SECOND + (uint64_t)t.tv_nsec);
}

static inline struct timespec ns_timespec(int64_t ns)
{
    const int64_t rest = ns % SECOND;
    return (struct timespec){ns / SECOND - (rest < 0), rest < 0 ? rest + SECOND : rest};
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

#endif
