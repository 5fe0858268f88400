#include "formats/logs/streams/spans.h"

#include "base/hash.h"
#include "formats/logs/lines/prefix.h"

#include <assert.h>

/* A line's time or NO_TIME, with what else its prefix tells. */
static int64_t read_prefix(struct str text, const struct calendar *calendar, struct scan *scan,
                           bool *dated)
{
    struct line_prefix line;
    prefix_parse(text, calendar->kinds, &line);
    if (line.rank != NO_RANK && !scan->own[SUMMARY_RANK])
        scan->own[SUMMARY_RANK] = line.rank + 1ULL;
    const enum stamp_kind kind = line.forwarded.kind ? line.forwarded.kind : line.own.kind;
    *dated = kind == STAMP_DATED || kind == STAMP_EPOCH;
    return prefix_time(&line, calendar, scan->key);
}

static inline void add_line(struct str text, const struct calendar *calendar,
                            struct stamp_cache *cache, struct scan *scan, struct span *span)
{
    assert(text.size > 0);
    uint64_t *summary = scan->own;
    summary[SUMMARY_LINES]++;
    bool dated = true;
    int64_t time = iso_time(text, calendar, cache);
    if (time == NO_TIME)
        time = read_prefix(text, calendar, scan, &dated);
    if (time != NO_TIME) {
        if (scan->key == NO_TIME)
            summary[SUMMARY_FIRST_TIME] = (uint64_t)time;
        if (!dated)
            summary[SUMMARY_UNDATED]++;
        else if (!summary[SUMMARY_FIRST_DATED])
            summary[SUMMARY_FIRST_DATED] = (uint64_t)time;
        if (time < scan->key && !summary[SUMMARY_STEPS_BACK]++)
            summary[SUMMARY_FIRST_STEP_BACK] = summary[SUMMARY_LINES];
        scan->key = MAX(scan->key, time);
        scan->earliest = MIN(scan->earliest, time);
    }
    if (!span->count++) {
        span->first_key = scan->key;
        span->state = hash_bytes(0, text.data, text.size) << SPAN_FLAG_BITS;
    }
    span->last_key = scan->key;
    span->length += (uint32_t)text.size;
    span->state |= text.data[text.size - 1] == '\n' ? 0 : SPAN_UNENDED;
}

void log_span_fill(const void *calendar, const struct scan_window *window, struct scan *scan,
                   struct span *span)
{
    struct stamp_cache cache = {0};
    const size_t sample = span_sample(window->seed, MIN(window->wanted, window->bytes.size));
    span->length = span->count = 0;
    span->state = 0;
    while (span->length < window->wanted && !(span->state & SPAN_UNENDED)) {
        const struct str rest = str_from(window->bytes, span->length);
        const char *end = memchr(rest.data, '\n', MIN(rest.size, LONGEST_LOG_LINE));
        if (!end && rest.size < LONGEST_LOG_LINE) {
            if (!window->last)
                span->length = 0;
            return;
        }
        const size_t size = end ? (size_t)(end + 1 - rest.data) : LONGEST_LOG_LINE;
        const bool sampled = span->length <= sample;
        add_line((struct str){rest.data, size}, calendar, &cache, scan, span);
        span->sample_key = sampled ? scan->key : span->sample_key;
        if (!end && !scan->own[SUMMARY_FIRST_BROKEN])
            scan->own[SUMMARY_FIRST_BROKEN] = scan->own[SUMMARY_LINES];
    }
}

void log_span_of_tail(const struct calendar *calendar, struct str line, struct scan *scan,
                      struct span *span)
{
    assert(span->count == 0);
    add_line(line, calendar, &(struct stamp_cache){0}, scan, span);
}
