/*
 * The parts of a line: the launcher's prefix, then the program's own, which may hold a stamp, then
 * the message. A date in the message is never the line's time.
 */
#ifndef RANKFS_FORMATS_LOGS_LINE_H
#define RANKFS_FORMATS_LOGS_LINE_H

#include "base/buf.h"
#include "formats/logs/stamp.h"

#define NO_RANK UINT32_MAX

enum {
    MOST_LABELS = 3
};

struct log_line {
    struct str said;        /* what the program wrote: all behind the launcher's prefix */
    struct str message;     /* what follows the program's stamp; `said` if it has none */
    struct stamp own;       /* the program's */
    struct stamp forwarded; /* the launcher's */
    uint32_t rank;          /* from PyTorch's [rankN]:, or NO_RANK */
    /* The bare numbers in the launcher's prefix: "3: " and "[3] " may be ranks, or count steps. */
    uint64_t labels[MOST_LABELS];
    unsigned label_count;
};

/* `kinds` is as in a calendar. */
void line_parse(struct str text, unsigned kinds, struct log_line *line);

/* The line's time as stamp_time gives it, or NO_TIME. */
int64_t line_time(const struct log_line *line, const struct calendar *calendar, int64_t before);

/*
 * What a terminal would end up showing: the last redraw, without colours, line end, byte order
 * mark, or a launcher's tags in its middle. It lies in `text` or in `scratch`, which the caller
 * checks.
 */
struct str line_visible(struct str text, struct buf *scratch);

/* Appends "[LABEL] TEXT" and a line end, with control bytes and invalid UTF-8 as \xHH. */
void line_print(struct buf *out, struct str label, struct str text);

enum level {
    LEVEL_NONE,
    LEVEL_BENIGN, /* up to a warning */
    LEVEL_ERROR
};

/* What this word, in any case, says of a message. */
enum level level_of(struct str word);

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Consumes letters, digits and underscores, and the bytes of "./@-" between them. */
struct str take_name_word(struct str *text);

/* Whether `word`, in any case, is in a list of lower-case words that is written " like this ". */
bool word_is_among(struct str word, const char *list);

/* The same for words that are looked up in every line: what `word` means, or 0. */
struct keyword {
    char text[12]; /* in lower case */
    int meaning;
};
int keyword_meaning(struct str word, const struct keyword *keywords, size_t count);

bool has_digit(struct str word);

#endif
