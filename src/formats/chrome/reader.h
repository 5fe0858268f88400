/*
 * Reads one Chrome JSON file from start to end in bounded memory: {"traceEvents": [...], ...} or a
 * bare array, compressed or not. Behind malformed text it finds the next event. Not thread-safe.
 */
#ifndef RANKFS_FORMATS_CHROME_READER_H
#define RANKFS_FORMATS_CHROME_READER_H

#include "base/byte_reader.h"
#include "formats/chrome/event_scan.h"
#include "run/problem.h"

#define LONGEST_EVENT ((size_t)16 << 20)
/* Times and base times, in nanoseconds, lie nearer to 0 than this, so that their sums fit. */
#define TIME_LIMIT (INT64_C(1) << 62)
#define HIGHEST_RANK 999999999

/* An id as written, but without the ".0" that it gains in a table of floats. */
struct str id_text(const struct json_value *id);

#define MOST_GROUPS 16

/* Stands for a process group, from its name and its list of ranks. Either may be empty. */
uint64_t group_id(struct str name, struct str ranks);

/* What the keys beside the events say. Plain data. */
struct file_facts {
    int64_t base; /* nanoseconds to add to every time */
    uint32_t rank, world_size;
    uint32_t first_pid; /* of the first event that has one above 0; else 0 */
    /* The rank's gloo groups, as they were made; none if they are not listed, or too many. */
    uint64_t groups[MOST_GROUPS];
    uint32_t group_count;
    bool has_base, has_rank;
    bool has_trace_keys; /* one that only traces have was seen */
    bool cut_short;      /* the end is missing, and with it any key that stood there */
};

struct reader {
    struct file_facts facts; /* complete only at the end */
    struct byte_reader source;

    /* Private: */
    const struct input *input;
    struct problems *problems;
    uint64_t most;
    enum {
        READ_START,
        READ_KEYS,
        READ_EVENTS,
        READ_END,
        READ_DONE
    } state;
    bool bare, drained, flaw_noted, has_events;
    uint64_t wasted; /* bytes that scans have passed over before they failed */
    struct buf window;
    struct event_scanner scanner;
    struct json json; /* the unread part of the window */
};

/* The file counts as ending after `most` inflated bytes. */
void reader_open(struct reader *reader, struct files *files, const struct input *input,
                 uint64_t most, struct problems *problems);

/* 1 with an event, or 0 at the end. */
int reader_next(struct reader *reader, struct written_event *event, struct error *err);

void reader_close(struct reader *reader);

/* Takes the rank from the value of "distributedInfo", unless `facts` has one. */
void facts_take_rank(struct file_facts *facts, const struct json_value *info);

#endif
