/*
 * Lays the sorted pieces of one file out as streams of properly nested events. A track is one
 * stream, its first lane; a slice that only partly overlaps another moves to a further lane.
 */
#ifndef RANKFS_FORMATS_CHROME_LANES_H
#define RANKFS_FORMATS_CHROME_LANES_H

#include "formats/chrome/piece.h"
#include "formats/chrome/tracks.h"
#include "index/spool.h"

struct laying {
    struct env *env;
    struct sorter *pieces; /* not yet finished */
    struct spool *spool;
    uint64_t first_place; /* of the streams, which follow each other by track and then by lane */
    struct track *tracks; /* their lanes are counted here */
    const char *file;
    struct problems *problems;
};

int lay_lanes(const struct laying *laying, struct error *err);

#endif
