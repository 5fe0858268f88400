/*
 * A file's events on their way through a sorter, in an order in which one sweep can nest them:
 * track by track, by time, and at one time the longest slice first.
 */
#ifndef RANKFS_FORMATS_CHROME_PIECE_H
#define RANKFS_FORMATS_CHROME_PIECE_H

#include "index/sorter.h"
#include "model/detail.h"

/* The names that each file's table starts with. */
enum {
    NAME_OF_BOUND_FLOWS, /* those that slices carry as "bind_id" */
    NAME_BEYOND_LIMIT
};

/* At one time they sort in this order. */
enum piece_kind {
    PIECE_FLOW_TO_NEXT, /* a flow that ends in the next slice to begin */
    PIECE_SLICE,
    PIECE_MARK,
    PIECE_VALUE,
    PIECE_FLOW, /* in the slice around it */
    /* Halves of slices, which are paired first (pairs.h): */
    PIECE_BEGIN,
    PIECE_END
};

struct piece_head {
    union {
        int64_t duration; /* of a slice */
        double value;
    };
    /* A flow's id; that of the flow that a slice carries; or that of an asynchronous operation. */
    uint64_t id;
    uint32_t track, name;
    uint8_t kind;       /* an enum piece_kind */
    uint8_t flow_phase; /* an enum flow_phase, for a flow or a slice that carries one */
    bool asynchronous;
};

struct chrome_piece {
    struct piece_head head;
    int64_t time;       /* before the file's base time is added */
    uint64_t offset;    /* of its event in the file */
    const char *detail; /* packed (model/detail.h); set by piece_next */
};

int piece_add(struct sorter *sorter, const struct chrome_piece *piece, struct event_detail detail,
              struct error *err);

/* 1 with a piece, whose detail is valid until the next call; or 0 at the end. */
int piece_next(struct sorter *sorter, struct chrome_piece *piece, struct error *err);

/* Events that share one fault, which is reported once. */
struct tally {
    uint64_t count, first_offset;
};

static inline void tally_add(struct tally *tally, uint64_t offset)
{
    tally->first_offset = tally->count++ ? MIN(tally->first_offset, offset) : offset;
}

/* Reports "`what` (N in all, the first here)", unless there were none. */
void tally_report(const struct tally *tally, struct problems *problems, enum severity severity,
                  const char *file, const char *what);

#endif
