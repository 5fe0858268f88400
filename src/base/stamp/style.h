/*
 * Learns from many stamps what one cannot tell: the order of a date's fields, and its zone.
 *
 * Of the possible readings it takes the one under which time moves least, within each file and
 * from one file's start to another's. So 17/06/09 followed by 17/06/10 is a day, and not a year.
 */
#ifndef RANKFS_BASE_STAMP_STYLE_H
#define RANKFS_BASE_STAMP_STYLE_H

#include "base/stamp/stamp.h"

/* Stamps of files that were written at about the same time. Each file's lie together, in order. */
struct stamp_sample {
    struct sampled_stamp {
        struct str text; /* borrowed; from the stamp's start to the end of its line or cell */
        size_t file;
    } * items;
    size_t count, capacity;
};

/* Sentences for the user, on what the sample could not settle. Empty if there is no doubt. */
struct stamp_doubts {
    char order[400], zone[200];
};

/* The style in which to find stamps for a sample: it lets each be as long as it can. */
static inline struct stamp_style stamp_style_open(const char *format)
{
    return (struct stamp_style){.format = format, .zone_names = true, .date_last = true};
}

/*
 * `format` and `zone` are what the user gave; either may be NULL. `modified`, the time of the
 * files' last change, only breaks ties.
 */
struct stamp_style stamp_style_learn(const struct stamp_sample *sample, const char *format,
                                     const struct zone *zone, int64_t modified,
                                     struct stamp_doubts *doubts);

uint64_t stamp_style_hash(uint64_t seed, const struct stamp_style *style);

#endif
