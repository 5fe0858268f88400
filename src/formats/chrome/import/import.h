/*
 * Rewrites each file of a run into a part of a spool, as sorted and nested streams. It goes
 * through:
 *
 *     reader.h    JSON text to events as they were written
 *     phases.h    to parsed events (parsed.h), which go into a sorter, and tracks (tracks.h)
 *     pairs.h     begins and ends to whole slices
 *     lanes.h     sorted events to streams
 */
#ifndef RANKFS_FORMATS_CHROME_IMPORT_IMPORT_H
#define RANKFS_FORMATS_CHROME_IMPORT_IMPORT_H

#include "formats/chrome/reader.h"
#include "formats/chrome/tracks.h"
#include "model/spooled_trace.h"
#include "run/run.h"

/* What one file turned out to hold. Its streams follow each other by track and then by lane. */
struct chrome_file {
    struct file_facts facts;
    struct tracks tracks;
    struct name_map names;
};

/*
 * Fills the empty `streams` and the zeroed `files`, one for each input, from the cache if it can.
 * Adds their names and problems to `trace`. Times are as written, without any base time.
 */
int chrome_import(const struct scope *scope, struct streams *streams, struct chrome_file *files,
                  struct trace *trace, struct error *err);

#endif
