/* Ranks write at the same time. Separate jobs and the rotated parts of one log do not. */
#include "formats/logs/find/is_log.h"

#include "base/words.h"
#include "formats/logs/lines/prefix.h"
#include "run/siblings.h"

enum {
    END_SIZE = 4096
};

/* One rank may have stopped so long before another wrote its first line. */
#define LONGEST_GAP (60 * SECOND)

struct period {
    int64_t first, last; /* `first` is NO_TIME without stamps */
    bool whole;          /* the file's end has been seen */
};

static void extend(struct period *period, struct str text)
{
    static const struct calendar calendar;
    while (text.size) {
        struct line_prefix line;
        prefix_parse(take_whole_line(&text), ALL_STAMP_KINDS, &line);
        const int64_t time = prefix_time(&line, &calendar, period->last);
        if (time == NO_TIME)
            continue;
        period->last = period->first == NO_TIME ? time : MAX(period->last, time);
        period->first = period->first == NO_TIME ? time : period->first;
    }
}

static int period_of(const struct finder *finder, const char *path, struct period *period,
                     struct error *err)
{
    struct buf head = {0}, tail = {0};
    int result = finder_peek_text(finder, path, END_SIZE, &head, err);
    if (result == 0 && head.size >= END_SIZE)
        result = finder_peek_tail(finder, path, END_SIZE, &tail, err);
    *period = (struct period){NO_TIME, NO_TIME, head.size < END_SIZE || tail.size};
    struct str last_lines = buf_str(&tail);
    take_whole_line(&last_lines);
    extend(period, buf_str(&head));
    extend(period, last_lines);
    buf_release(&head);
    buf_release(&tail);
    return result;
}

int logs_overlap(const struct finder *finder, const char *a, const char *b, struct error *err)
{
    struct period both[2];
    if (period_of(finder, a, &both[0], err) < 0 || period_of(finder, b, &both[1], err) < 0)
        return error_code(err);
    if (both[0].first == NO_TIME || both[1].first == NO_TIME)
        return OVERLAP_UNKNOWN;
    const bool swapped = both[1].first < both[0].first;
    const struct period *earlier = &both[swapped], *later = &both[!swapped];
    if (later->first < earlier->last)
        return OVERLAP_YES;
    const uint64_t gap = (uint64_t)later->first - (uint64_t)earlier->last;
    return earlier->whole && gap > LONGEST_GAP ? OVERLAP_NO : OVERLAP_UNKNOWN;
}
