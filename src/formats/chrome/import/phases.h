/* Parses a file's events by their phase ("ph"): each is one to sort, or names a track. */
#ifndef RANKFS_FORMATS_CHROME_IMPORT_PHASES_H
#define RANKFS_FORMATS_CHROME_IMPORT_PHASES_H

#include "formats/chrome/import/parsed.h"
#include "formats/chrome/reader.h"
#include "formats/chrome/tracks.h"

/* Zero it, set the first five, and call parser_start. */
struct event_parser {
    struct sorter *events, *unpaired;
    const char *file;
    uint64_t salt; /* keeps this file's flow ids apart from those of the others */
    struct problems *problems;

    struct tracks tracks;
    struct strtab names;
    int64_t last_time;

    /* Private: */
    struct buf name, category, pid, tid, args;
    uint64_t timed_count, near_zero_count; /* events, and those before the first second ends */
    int64_t first_later;                   /* the earliest time of the others */
    struct fault_count unknown, without_track, without_name;
};

int parser_start(struct event_parser *parser, struct error *err);
int parser_take(struct event_parser *parser, const struct written_event *event, struct error *err);

/*
 * A profiler writes the time 0 where it failed to take one. If a few events are there and the rest
 * lie days later, this is where those begin. Otherwise INT64_MIN.
 */
int64_t parser_first_time(const struct event_parser *parser);

/* Reports what was left out in numbers. */
void parser_finish(const struct event_parser *parser);
void parser_release(struct event_parser *parser);

#endif
