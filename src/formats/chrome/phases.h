/* What each event of a file means, by its phase ("ph"): a piece to be sorted, or a track's name. */
#ifndef RANKFS_FORMATS_CHROME_PHASES_H
#define RANKFS_FORMATS_CHROME_PHASES_H

#include "formats/chrome/piece.h"
#include "formats/chrome/reader.h"
#include "formats/chrome/tracks.h"

/* Zero it, set the first five, and call intake_start. */
struct intake {
    struct sorter *pieces, *halves;
    const char *file;
    uint64_t salt; /* keeps this file's flow ids apart from those of the others */
    struct problems *problems;

    struct tracks tracks;
    struct strtab names;
    int64_t last_time;

    /* Private: */
    struct buf name, category, pid, tid, args;
    struct tally unknown, trackless, nameless;
};

int intake_start(struct intake *intake, struct error *err);
int intake_event(struct intake *intake, const struct written_event *event, struct error *err);
/* Reports what was left out in numbers. */
void intake_finish(const struct intake *intake);
void intake_release(struct intake *intake);

#endif
