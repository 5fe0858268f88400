#include "formats/logs/streams/spans.h"

#include "base/hash.h"
#include "formats/logs/lines/record.h"

#include <assert.h>

/* Less is a hang, after which a buffer of older lines may well be flushed. More is a wrong zone. */
#define LEAST_LEAP (50 * MINUTE)
#define LONGEST_SILENCE (20 * HALF_YEAR)

enum {
    STAMPS_AHEAD = 3, /* decide whether one is wild, if they lie within so many bytes: */
    BYTES_AHEAD = 64 * 1024
};

/* One span in the making. */
struct filling {
    const struct log_syntax *syntax;
    struct scan *scan;
    struct span *span;
    struct item_list *items; /* as in the window */
    struct stamp_cache cache;
    int64_t least_wild; /* of the span's stamps */
    bool provisional;   /* lines that are yet to be written may change it */
};

/* Whether most of the next stamps come back from `time`. They are in the lines of `rest`. */
static bool is_wild(struct filling *filling, int64_t time, struct str rest)
{
    const int64_t key = filling->scan->key;
    const bool first = key == NO_TIME;
    const int64_t from = first ? NO_TIME : key - LEAST_LEAP;
    const int64_t to = first ? time - DAY : key + (time - key) / 2;
    const bool enough = rest.size >= BYTES_AHEAD;
    rest.size = MIN(rest.size, BYTES_AHEAD);
    unsigned seen = 0, back = 0;
    while (seen < STAMPS_AHEAD && memchr(rest.data, '\n', rest.size)) {
        struct line_prefix line;
        prefix_parse_by(take_whole_line(&rest), &filling->syntax->stamps, &line);
        const int64_t next = prefix_time(&line, &filling->syntax->calendar, first ? time : key);
        seen += next != NO_TIME;
        back += next > from && next < to;
    }
    filling->provisional |= seen < STAMPS_AHEAD && !enough;
    /* Nothing contradicts a file's last stamp. But a clock that was not set may leap as far. */
    if (!seen && !first)
        return key > LONGEST_SILENCE && time - LONGEST_SILENCE > key;
    return 2 * back > seen + first;
}

static inline void add_time(struct scan *scan, int64_t time, bool dated)
{
    uint64_t *summary = scan->own;
    if (scan->key == NO_TIME)
        summary[SUMMARY_FIRST_TIME] = (uint64_t)time;
    if (dated && !summary[SUMMARY_FIRST_DATED])
        summary[SUMMARY_FIRST_DATED] = (uint64_t)time;
    if (time < scan->key && !summary[SUMMARY_STEPS_BACK]++)
        summary[SUMMARY_FIRST_STEP_BACK] = summary[SUMMARY_LINES];
    scan->key = MAX(scan->key, time);
    if (time > scan->key - HALF_YEAR) /* a clock that was not set is not the run's start */
        scan->earliest = MIN(scan->earliest, time);
}

/* `rest` has the lines behind it. False if the span must end before it. */
static bool add_line(struct filling *filling, struct str text, struct str rest)
{
    assert(text.size > 0);
    struct scan *scan = filling->scan;
    struct span *span = filling->span;
    struct line_prefix line;
    int64_t time = record_read_time(filling->syntax, text, scan->key, &filling->cache, &line);
    const bool wild =
        time != NO_TIME && time - LEAST_LEAP > scan->key && is_wild(filling, time, rest);
    if (!wild && time >= filling->least_wild)
        return false;
    uint64_t *summary = scan->own;
    summary[SUMMARY_LINES]++;
    if (line.rank != NO_RANK && !summary[SUMMARY_RANK])
        summary[SUMMARY_RANK] = line.rank + 1ULL;
    if (wild) {
        filling->least_wild = MIN(filling->least_wild, time);
        filling->cache.size = filling->cache.tag_size = 0;
        if (!summary[SUMMARY_FIRST_WILD])
            summary[SUMMARY_FIRST_WILD] = summary[SUMMARY_LINES];
    } else if (time != NO_TIME) {
        const struct stamp *stamp = line.forwarded.kind ? &line.forwarded : &line.own;
        add_time(scan, time, stamp->kind && stamp_has_year(stamp));
    }
    if (!span->count++) {
        span->first_key = scan->key;
        span->state = hash_bytes(0, text.data, text.size) << SPAN_FLAG_BITS;
    }
    if (filling->items)
        (void)ARRAY_PUSH(
            filling->items,
            (struct item){scan->key, (uint32_t)(span->offset + span->length), (uint32_t)text.size});
    span->length += (uint32_t)text.size;
    span->state |= text.data[text.size - 1] == '\n' ? 0 : SPAN_UNENDED;
    return true;
}

/* Takes the lines that start before `end`, for as long as the cache knows their times. */
static void add_alike_lines(struct filling *filling, struct str bytes, size_t end)
{
    struct timed_line lines[64];
    struct item unwanted[COUNT_OF(lines)];
    struct scan *const scan = filling->scan;
    struct span *const span = filling->span;
    struct item_list *const list = filling->items;
    size_t found = COUNT_OF(lines);
    while (found == COUNT_OF(lines) && span->length < end && filling->least_wild == INT64_MAX) {
        size_t at = span->length, taken = 0;
        const struct str rest = {bytes.data + at, MIN(bytes.size - at, LONGEST_LOG_LINE)};
        found = stamp_cache_lines(&filling->cache, rest, lines, COUNT_OF(lines));
        const bool listed = list && ARRAY_RESERVE(list, found);
        struct item *const items = listed ? list->items + list->count : unwanted;
        const uint64_t lines_before = scan->own[SUMMARY_LINES], offset = span->offset;
        int64_t key = scan->key;
        for (; taken < found && at < end; at += lines[taken++].size) {
            if (lines[taken].time >= key) {
                key = lines[taken].time;
            } else if (lines[taken].time != NO_TIME) {
                scan->key = key;
                scan->own[SUMMARY_LINES] = lines_before + taken + 1;
                add_time(scan, lines[taken].time, false);
            }
            items[taken] = (struct item){key, (uint32_t)(offset + at), (uint32_t)lines[taken].size};
        }
        scan->key = key;
        scan->own[SUMMARY_LINES] = lines_before + taken;
        span->count += (uint32_t)taken;
        span->length = (uint32_t)at;
        if (listed)
            list->count += taken;
    }
}

void log_span_fill(const void *syntax, const struct scan_window *window, struct scan *scan,
                   struct span *span)
{
    struct filling filling = {syntax, scan, span, window->items, .least_wild = INT64_MAX};
    const size_t sample = span_sample(window->seed, MIN(window->wanted, window->bytes.size));
    span->length = span->count = 0;
    span->state = 0;
    /* Only the last span is made again when the file has grown, so a provisional one goes on. */
    while ((span->length < window->wanted || filling.provisional) &&
           !(span->state & SPAN_UNENDED)) {
        const struct str rest = str_from(window->bytes, span->length);
        const char *end = memchr(rest.data, '\n', MIN(rest.size, LONGEST_LOG_LINE));
        if (!window->last && (filling.provisional || (!end && rest.size < LONGEST_LOG_LINE))) {
            span->length = 0;
            return;
        }
        const size_t size = end ? (size_t)(end + 1 - rest.data) : LONGEST_LOG_LINE;
        const bool sampled = span->length <= sample;
        if (size > rest.size ||
            !add_line(&filling, (struct str){rest.data, size}, str_from(rest, size)))
            break;
        if (end)
            add_alike_lines(&filling, window->bytes,
                            MIN(sampled ? sample + 1 : window->wanted, window->bytes.size));
        else if (!scan->own[SUMMARY_FIRST_BROKEN])
            scan->own[SUMMARY_FIRST_BROKEN] = scan->own[SUMMARY_LINES];
        span->sample_key = sampled ? scan->key : span->sample_key;
    }
    span->last_key = scan->key;
    if (filling.provisional && !window->last)
        span->length = 0;
}

void log_span_of_tail(const void *syntax, struct str line, struct scan *scan, struct span *span)
{
    assert(span->count == 0);
    add_line(&(struct filling){syntax, scan, span, .least_wild = INT64_MAX}, line, STR(""));
    span->last_key = scan->key;
}

struct scanner log_scanner(const char *name, const struct log_syntax *syntax)
{
    return (struct scanner){name, syntax_hash(syntax), log_span_fill, syntax, log_span_of_tail};
}
