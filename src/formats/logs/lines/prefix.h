/*
 * Parses the front of a line: the launcher's prefix, then the program's own, which may hold a
 * stamp. The rest is the message, and a date in it is never the line's time.
 */
#ifndef RANKFS_FORMATS_LOGS_LINES_PREFIX_H
#define RANKFS_FORMATS_LOGS_LINES_PREFIX_H

#include "formats/logs/stamps/stamp.h"

struct line_prefix {
    struct str output;      /* what the program wrote: all behind the launcher's prefix */
    struct str message;     /* what follows the program's stamp; `output` if it has none */
    struct stamp own;       /* the program's */
    struct stamp forwarded; /* the launcher's */
    uint32_t rank;          /* from PyTorch's [rankN]:, or NO_RANK */
    /* The bare numbers in the launcher's prefix: "3: " and "[3] " may be ranks, or count steps. */
    uint64_t labels[MOST_LOG_COUNTERS];
    unsigned label_count;
};

/* `kinds` is as in a calendar. With 0, only the launcher's prefix is parsed. */
void prefix_parse(struct str text, unsigned kinds, struct line_prefix *line);

/* The line's time as stamp_time gives it, or NO_TIME. */
int64_t prefix_time(const struct line_prefix *line, const struct calendar *calendar,
                    int64_t before);

/*
 * What a terminal would end up showing: the last redraw, without colours, line end, byte order
 * mark, or a launcher's tags in its middle. It lies in `text` or in `scratch`, which the caller
 * checks.
 */
struct str visible_text(struct str text, struct buf *scratch);

#endif
