#include "formats/logs/heads.h"

#include "formats/logs/scan.h"
#include "formats/logs/source.h"

enum {
    HEAD = 8192,
    MOST_HEADS = 8
};

struct survey {
    size_t counts[STAMP_KINDS];
    struct stamp first[STAMP_KINDS];
    unsigned rising, falling; /* a bit for each label that does so within a file */
};

/* The latest of each label in one file. */
struct labels {
    uint64_t values[MOST_LABELS];
    unsigned count;
};

static void survey_labels(struct survey *survey, const struct log_line *line, struct labels *seen)
{
    for (unsigned i = 0; i < line->label_count; i++) {
        if (i < seen->count && line->labels[i] > seen->values[i])
            survey->rising |= 1U << i;
        if (i < seen->count && line->labels[i] < seen->values[i])
            survey->falling |= 1U << i;
        seen->values[i] = line->labels[i];
    }
    seen->count = MAX(seen->count, line->label_count);
}

static void survey_head(struct survey *survey, struct str head)
{
    struct labels labels = {0};
    while (head.size) {
        struct str text = take_line(&head);
        struct log_line line;
        line_parse(text, ALL_STAMP_KINDS, &line);
        survey_labels(survey, &line, &labels);
        /* Log file created at: 2025/03/04 09:15:02 */
        if (str_take(&text, "Log file created at: "))
            stamp_take(&text, &line.own);
        const struct stamp *stamp = line.forwarded.kind ? &line.forwarded : &line.own;
        if (stamp->kind && !survey->counts[stamp->kind]++)
            survey->first[stamp->kind] = *stamp;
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
static int64_t choose_anchor(const struct survey *survey, const struct calendar *calendar,
                             int64_t modified)
{
    const bool by_clock = calendar->kinds & 1U << STAMP_CLOCK;
    const int64_t latest = MIN(MAX(modified, 0), INT64_MAX - 2 * DAY) + DAY; /* in any zone */
    int64_t day;
    if (survey->counts[STAMP_DATED])
        day = stamp_time(&survey->first[STAMP_DATED], calendar, NO_TIME);
    else if (survey->counts[STAMP_YEARLESS])
        day = stamp_time(&survey->first[STAMP_YEARLESS], calendar, latest - HALF_YEAR);
    else if (by_clock)
        day = latest - 2 * DAY + LONGEST_STEP_BACK; /* so it lies in the day before the mtime */
    else
        return latest - latest % (30 * DAY) - 150 * DAY;
    return by_clock ? stamp_time(&survey->first[STAMP_CLOCK], calendar, day) : start_of_day(day);
}

int heads_survey(struct habits *habits, struct env *env, const struct run_input *const *inputs,
                 size_t count, struct error *err)
{
    struct survey survey = {0};
    struct buf head = {0};
    int64_t modified = 0;
    int result = 0;
    for (size_t i = 0, heads = 0; i < count && result == 0; i++) {
        const struct input *input = &inputs[i]->file;
        modified = MAX(modified, input->mtime);
        if (!input->size || heads++ >= MOST_HEADS)
            continue;
        head.size = 0;
        result = source_head(&env->files, input, HEAD, &head, err);
        survey_head(&survey, buf_str(&head));
    }
    buf_release(&head);

    /* "00:05:12" may be a duration, and 1741079702.5 any number: they count where they prevail. */
    struct calendar *calendar = &habits->calendar;
    *calendar =
        (struct calendar){.zone = env->options->zone_seconds * SECOND, .kinds = SURE_STAMP_KINDS};
    const size_t sure = survey.counts[STAMP_DATED] + survey.counts[STAMP_YEARLESS];
    const enum stamp_kind likelier =
        survey.counts[STAMP_EPOCH] > survey.counts[STAMP_CLOCK] ? STAMP_EPOCH : STAMP_CLOCK;
    if (survey.counts[likelier] > sure)
        calendar->kinds |= 1U << likelier;
    calendar->anchor = choose_anchor(&survey, calendar, modified);
    habits->dated = survey.counts[STAMP_DATED] > 0;
    habits->counting_labels = survey.rising & ~survey.falling;
    return result;
}
