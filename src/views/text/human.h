/* Numbers and names for people. TSV and the like keep their precision, and do not use these. */
#ifndef RANKFS_VIEWS_TEXT_HUMAN_H
#define RANKFS_VIEWS_TEXT_HUMAN_H

#include "model/profile/profile.h"
#include "model/table.h"

struct human {
    char text[40];
};

/* What a number measures. A zeroed one is a count. */
struct unit {
    enum {
        UNIT_COUNT,   /* "950", "12.3k", "4.1M" */
        UNIT_BYTES,   /* "950 B", "12 KiB" */
        UNIT_SECONDS, /* "950 ns", "12.3 ms", "7200 s" */
        UNIT_SHARE    /* 0.612 is "61.2%" */
    } kind;
    /* For a profile's counts and times, which line up: "1.50 ms", and "12345" before "123 k". */
    bool aligned;
    double factor; /* what 1 is in that unit; 0 for 1 */
};

struct unit metric_unit(const struct metric *metric);

/* To about three digits, with the prefix that fits. */
struct human human_number(struct unit unit, double value);

/* Short for human_number in one unit. */
struct human human_count(double count);
struct human human_bytes(double bytes);
struct human human_seconds(double seconds);
struct human human_percent(double fraction);
struct human human_amount(const struct metric *metric, double value);

/* A known cell that is not text. A real is in `unit`, and a whole number keeps all its digits. */
struct human human_cell(const struct cell *cell, struct unit unit);

/* For other short texts. In the C locale. */
struct human human_printf(const char *format, ...) PRINTF_LIKE(1, 2);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Appends a name for a terminal, cut to `width` characters with "..." if it is longer. */
void name_within(struct buf *out, struct str name, size_t width);

/* Appends "Rank 3: ", or with `threads`, which may be NULL or empty, "Ranks 0-3, threads 1-2: ". */
void ranks_heading(struct buf *out, const struct ranges *ranks, const struct ranges *threads);

/* Appends the metric's name, and its unit if human_amount does not show that. */
void metric_title(struct buf *out, const struct metric *metric);

#endif
