/*
 * Writes one stream of a derived trace. The caller says in which call path the time goes by, and
 * where it is spent waiting. The writer adds each operation: a call that takes no time and has a
 * LINK_JOIN, and later a LINK_COMPLETE in a wait. Those links and that call have only the
 * operation's index + 1, in `flow`, until match_fill_in completes them.
 *
 * Failure is sticky, and writer_close reports it. Not thread-safe.
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_WRITER_H
#define RANKFS_FORMATS_CHROME_DERIVE_WRITER_H

#include "formats/chrome/derive/paths.h"
#include "formats/chrome/derive/slices.h"
#include "index/spool.h"

enum writer_operations {
    OPERATIONS_NONE,
    OPERATIONS_AWAITED, /* only the waits for those that run on the host */
    OPERATIONS_LINKED   /* all, with the records that tie them to other ranks */
};

/*
 * DDP waits for its buckets one by one, and copies each in between. As separate waits, the transfer
 * of one would hide that a peer is late for the next. So the end of a wait is held back while more
 * operations are under way, and if little is done before the next wait, the two become one.
 */
struct held_events {
    struct events events; /* the first is the wait's leave */
    uint32_t path;        /* of the wait */
    int64_t start;        /* of the wait */
};

struct writer {
    int64_t now; /* INT64_MIN before the first writer_move */

    /* Private: */
    const struct rank_draft *draft; /* NULL until it is opened */
    const struct paths *paths;
    struct spool_writer *spool;
    bool links;
    uint32_t path;
    ARRAY(uint32_t) entering;
    ARRAY(const struct operation *) by_end;
    size_t begun, ended; /* how many of the rank's, and of `by_end` */
    struct held_events held;
    int status;
    struct error *err;
};

/* `err` must outlive the writer. */
void writer_open(struct writer *writer, const struct rank_draft *draft, const struct paths *paths,
                 enum writer_operations operations, struct spool *spool, uint64_t place,
                 struct error *err);
int writer_close(struct writer *writer); /* accepts a zeroed one */

/* Lets the time pass until `time`, unless that is past; and then goes to `path`. */
void writer_move(struct writer *writer, int64_t time, uint32_t path);

void writer_value(struct writer *writer, int64_t time, uint32_t name, double value);

/* The profiler has been off ever since the last event. */
void writer_resume(struct writer *writer);

/* A time in which nothing happens but that some operations run to their end. */
struct wait_span {
    int64_t from, to;
    size_t count;                 /* of those */
    const struct operation *last; /* to end */
};

/* The first wait there would be if nothing else happened from now until `until`. */
bool writer_find_wait(const struct writer *writer, int64_t until, struct wait_span *wait);

/* Writes the wait that was just found, as a call within `path`. */
void writer_wait(struct writer *writer, const struct wait_span *wait, uint32_t path);

#endif
