/*
 * Writes the sorted events of one file as streams in which slices nest properly. A track is one
 * stream, its first lane. A slice that only partly overlaps another moves to a further lane:
 *
 *     track:    A 0..10,  B 2..5,  C 8..14,  D 9..12
 *
 *     lane 1:   enter A, enter B, leave B, leave A
 *     lane 2:   enter C, enter D, leave D, leave C
 */
#ifndef RANKFS_FORMATS_CHROME_IMPORT_LANES_H
#define RANKFS_FORMATS_CHROME_IMPORT_LANES_H

#include "formats/chrome/import/parsed.h"
#include "formats/chrome/tracks.h"
#include "index/spool.h"

struct lane_request {
    struct env *env;
    struct sorter *events; /* not yet finished */
    struct spool *spool;
    uint64_t first_place; /* of the streams, which follow each other by track and then by lane */
    struct track *tracks; /* their lanes are counted here */
    const char *file;
    struct problems *problems;
    int64_t first_time; /* events before it are left out */
};

int write_lanes(const struct lane_request *request, struct error *err);

#endif
