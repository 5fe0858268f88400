#include "formats/logs/lines/syntax.h"

#include "base/lines.h"
#include "formats/logs/lines/prefix.h"

enum {
    HEAD_SIZE = 8192,
    MOST_HEADS = 8
};

struct sample {
    size_t counts[STAMP_KINDS];
    struct stamp first[STAMP_KINDS];
    unsigned rising, falling; /* a bit for each label that does so within a file */
};

/* The latest of each label in one file. */
struct labels {
    uint64_t values[MOST_LOG_COUNTERS];
    unsigned count;
};

static void sample_labels(struct sample *sample, const struct line_prefix *line,
                          struct labels *seen)
{
    for (unsigned i = 0; i < line->label_count; i++) {
        if (i < seen->count && line->labels[i] > seen->values[i])
            sample->rising |= 1U << i;
        if (i < seen->count && line->labels[i] < seen->values[i])
            sample->falling |= 1U << i;
        seen->values[i] = line->labels[i];
    }
    seen->count = MAX(seen->count, line->label_count);
}

static void sample_head(struct sample *sample, struct str head)
{
    struct labels labels = {0};
    while (head.size) {
        struct str text = take_whole_line(&head);
        struct line_prefix line;
        prefix_parse(text, ALL_STAMP_KINDS, &line);
        sample_labels(sample, &line, &labels);
        /* Log file created at: 2025/03/04 09:15:02 */
        if (str_take(&text, "Log file created at: "))
            stamp_take(&text, &line.own);
        const struct stamp *stamp = line.forwarded.kind ? &line.forwarded : &line.own;
        if (stamp->kind && !sample->counts[stamp->kind]++)
            sample->first[stamp->kind] = *stamp;
    }
}

static int64_t start_of_day(int64_t time)
{
    return time - time % DAY;
}

/*
 * It changes seldom while a job runs, since each change costs the index. So without any stamp it
 * moves in steps of a month, some months back.
 */
static int64_t choose_anchor(const struct sample *sample, const struct calendar *calendar,
                             int64_t modified)
{
    const bool by_clock = calendar->kinds & 1U << STAMP_CLOCK;
    const int64_t latest = MIN(MAX(modified, 0), INT64_MAX - 2 * DAY) + DAY; /* in any zone */
    int64_t day;
    if (sample->counts[STAMP_DATED])
        day = stamp_time(&sample->first[STAMP_DATED], calendar, NO_TIME);
    else if (sample->counts[STAMP_YEARLESS])
        day = stamp_time(&sample->first[STAMP_YEARLESS], calendar, latest - HALF_YEAR);
    else if (by_clock)
        day = latest - 2 * DAY + LONGEST_STEP_BACK; /* so it lies in the day before the mtime */
    else
        return latest - latest % (30 * DAY) - 150 * DAY;
    return by_clock ? stamp_time(&sample->first[STAMP_CLOCK], calendar, day) : start_of_day(day);
}

int syntax_learn(struct log_syntax *syntax, struct env *env, const struct run_input *const *inputs,
                 size_t count, struct error *err)
{
    struct sample sample = {0};
    struct buf head = {0};
    int64_t modified = 0;
    int result = 0;
    for (size_t i = 0, heads = 0; i < count && result == 0; i++) {
        const struct input *input = &inputs[i]->file;
        modified = MAX(modified, input->mtime);
        if (!input->size || heads++ >= MOST_HEADS)
            continue;
        head.size = 0;
        result = text_head(&env->files, input, HEAD_SIZE, &head, err);
        sample_head(&sample, buf_str(&head));
    }
    buf_release(&head);

    /* "00:05:12" may be a duration, and 1741079702.5 any number: they count where they prevail. */
    struct calendar *calendar = &syntax->calendar;
    *calendar =
        (struct calendar){.zone = env->options->zone_seconds * SECOND, .kinds = SURE_STAMP_KINDS};
    const size_t sure = sample.counts[STAMP_DATED] + sample.counts[STAMP_YEARLESS];
    const enum stamp_kind likelier =
        sample.counts[STAMP_EPOCH] > sample.counts[STAMP_CLOCK] ? STAMP_EPOCH : STAMP_CLOCK;
    if (sample.counts[likelier] > sure)
        calendar->kinds |= 1U << likelier;
    calendar->anchor = choose_anchor(&sample, calendar, modified);
    syntax->dated = sample.counts[STAMP_DATED] > 0;
    syntax->counting_labels = sample.rising & ~sample.falling;
    return result;
}
