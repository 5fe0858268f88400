/*
 * The files that hold a spool's parts, for index/parts.c alone.
 *
 * A segment is a spool without metadata. Behind each part's streams comes one more, its label. The
 * label's summary has the part's name and version, and its one span has the part's metadata, which
 * is thus read only while it is needed.
 */
#ifndef RANKFS_INDEX_SEGMENTS_H
#define RANKFS_INDEX_SEGMENTS_H

#include "index/parts.h"

struct segment {
    struct streams streams; /* has no spool if the cache has no such segment */
    uint64_t size, live;    /* bytes in all its parts, and in those that are wanted */
    bool retiring;          /* the next segment takes over what is wanted of it */
};

/* Where a part is. */
struct stored_part {
    struct segment *segment; /* NULL if nowhere */
    size_t first, label;     /* among its streams */
};

/* Takes the part that begins at stream `*cursor`, with its size in bytes. False at the end. */
bool segment_next(struct segment *segment, size_t *cursor, struct stored_part *part,
                  struct part_source *source);

/* Ends the part whose streams have places from `first_place` on. */
int segment_add_label(struct spool *spool, uint64_t first_place, struct part_source source,
                      const struct buf *metadata, struct error *err);

/* Copies a whole part into another segment. */
int segment_copy(struct spool *spool, uint64_t first_place, struct env *env,
                 const struct stored_part *part, struct error *err);

/* Fills `part`, whose metadata lies in the reader until that is used again. */
int segment_read(const struct stored_part *stored, struct span_reader *reader, struct part *part,
                 struct error *err);

/*
 * Marks the segments that are retiring, and returns the number of one that the next may replace.
 * Over time, a byte is copied a number of times that grows only slowly with the number of parts.
 */
size_t segments_make_room(struct segment segments[MOST_SEGMENTS]);

#endif
