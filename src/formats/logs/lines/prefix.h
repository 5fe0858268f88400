/*
 * Parses the front of a line: the launcher's prefix, then the program's own, which may hold a
 * stamp. The rest is the message, and a date in it is the line's time only at a learnt place.
 */
#ifndef RANKFS_FORMATS_LOGS_LINES_PREFIX_H
#define RANKFS_FORMATS_LOGS_LINES_PREFIX_H

#include "base/stamp/place.h"
#include "model/log.h"

/* What counts as a line's stamp. */
struct stamp_rules {
    unsigned kinds; /* in a prefix. With 0, only the launcher's prefix is parsed */
    struct stamp_style style;
    struct stamp_place place; /* where to look first */
};

struct line_prefix {
    struct str output;      /* what the program wrote: all behind the launcher's prefix */
    struct str message;     /* what follows the program's stamp; `output` if it has none */
    struct stamp own;       /* the program's */
    struct stamp forwarded; /* the launcher's */
    bool regular;           /* any line that begins alike, as far as `own`, has its stamp there */
    size_t tag_size;        /* up to the end of Open MPI's tag, or 0 */
    uint32_t rank;          /* from PyTorch's [rankN]:, or NO_RANK */
    /* The bare numbers in the launcher's prefix: "3: " and "[3] " may be ranks, or count steps. */
    uint64_t labels[MOST_LOG_COUNTERS];
    unsigned label_count;
};

void prefix_parse_by(struct str text, const struct stamp_rules *rules, struct line_prefix *line);

/* The same for a line that begins with the `size` bytes of a known tag. It has no `forwarded`. */
void prefix_parse_tagged(struct str text, size_t size, const struct stamp_rules *rules,
                         struct line_prefix *line);

/* The same for a file of which nothing has been learnt. */
void prefix_parse(struct str text, unsigned kinds, struct line_prefix *line);

/* The N of the first [rankN]: in these lines, or NO_RANK. */
uint32_t prefix_first_rank(struct str lines);

/* The line's time as stamp_time gives it, or NO_TIME. */
int64_t prefix_time(const struct line_prefix *line, const struct calendar *calendar,
                    int64_t before);

/* The same for a line whose launcher gives it the time `coarse`. */
int64_t prefix_time_near(const struct line_prefix *line, const struct calendar *calendar,
                         int64_t coarse);

/*
 * What a terminal would end up showing: the last redraw, without colours, line end, byte order
 * mark, or a launcher's tags in its middle. It lies in `text` or in `scratch`, which the caller
 * checks.
 */
struct str visible_text(struct str text, struct buf *scratch);

#endif
