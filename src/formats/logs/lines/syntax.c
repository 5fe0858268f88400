#include "formats/logs/lines/syntax.h"

#include "base/hash.h"
#include "base/lines.h"

#include <stdlib.h>

enum {
    HEAD_SIZE = 8192,
    TAIL_SIZE = 4096,
    MOST_SAMPLED_FILES = 8
};

/* The ends of a few files. */
struct sample {
    struct sampled_file {
        struct buf text; /* its head, and then the whole lines of its tail */
        size_t head_size;
    } files[MOST_SAMPLED_FILES];
    size_t count;
    int64_t modified; /* the latest of all files */
};

/* Walks the lines of a sample. Zero it, then set the first two. */
struct sample_walk {
    const struct sample *sample;
    const struct stamp_rules *rules;
    size_t file, offset;
    struct str text;
    struct line_prefix line;
};

static bool next_line(struct sample_walk *walk)
{
    const struct sample *sample = walk->sample;
    while (walk->file < sample->count && walk->offset == sample->files[walk->file].text.size) {
        walk->file++;
        walk->offset = 0;
    }
    if (walk->file == sample->count)
        return false;
    struct str rest = str_from(buf_str(&sample->files[walk->file].text), walk->offset);
    walk->text = take_whole_line(&rest);
    walk->offset += walk->text.size;
    prefix_parse_by(walk->text, walk->rules, &walk->line);
    return true;
}

/* Drops a line that was cut off, unless it is the only one. */
static void end_with_line(struct buf *text, size_t from)
{
    const char *end = memrchr(text->data + from, '\n', text->size - from);
    if (end || from)
        text->size = end ? (size_t)(end + 1 - text->data) : from;
    else
        buf_char(text, '\n');
}

/* A file that must be decoded can only be read from its start. */
static int read_tail(struct files *files, const struct input *input, struct buf *text,
                     struct error *err)
{
    struct buf peek = {0};
    int result = input_load(files, input, TEXT_PEEK, &peek, err);
    const bool plain = !text_needs_decoding(buf_str(&peek));
    buf_release(&peek);
    const size_t from = text->size;
    if (result < 0 || !plain || input->size <= from)
        return result;
    const size_t size = (size_t)MIN(input->size - from + 1, TAIL_SIZE);
    char *tail = buf_room(text, size);
    if (!tail)
        return FAIL_MEMORY(err);
    result = input_read(files, input, tail, size, input->size - size, err);
    if (result < 0)
        return result;
    struct str lines = {tail, size};
    take_whole_line(&lines);
    memmove(tail, lines.data, lines.size);
    text->size += lines.size;
    end_with_line(text, from);
    return 0;
}

static int read_ends(struct files *files, const struct input *input, struct sampled_file *file,
                     struct error *err)
{
    if (text_head(files, input, HEAD_SIZE, &file->text, err) < 0)
        return error_code(err);
    const bool cut = file->text.size >= HEAD_SIZE;
    if (cut)
        end_with_line(&file->text, 0);
    file->head_size = file->text.size;
    const int result = cut ? read_tail(files, input, &file->text, err) : 0;
    return ignore_input_problem(result, err) < 0 ? result : buf_check(&file->text, err);
}

static unsigned learn_counting_labels(const struct sample *sample)
{
    unsigned rising = 0, falling = 0;
    for (const struct sampled_file *file = sample->files; file < sample->files + sample->count;
         file++) {
        uint64_t latest[MOST_LOG_COUNTERS] = {0};
        unsigned seen = 0;
        for (struct str head = {file->text.data, file->head_size}; head.size;) {
            struct line_prefix line;
            prefix_parse(take_whole_line(&head), 0, &line);
            for (unsigned i = 0; i < line.label_count; i++) {
                rising |= (unsigned)(i < seen && line.labels[i] > latest[i]) << i;
                falling |= (unsigned)(i < seen && line.labels[i] < latest[i]) << i;
                latest[i] = line.labels[i];
            }
            seen = MAX(seen, line.label_count);
        }
    }
    return rising & ~falling;
}

/* The stamps that some rules find in a sample. */
struct census {
    size_t counts[STAMP_KINDS], lines, stamped, given;
    struct stamp first[STAMP_KINDS];
};

static struct census take_census(const struct sample *sample, const struct stamp_rules *rules)
{
    struct census census = {0};
    for (struct sample_walk walk = {sample, rules}; next_line(&walk); census.lines++) {
        struct line_prefix *line = &walk.line;
        /* Log file created at: 2025/03/04 09:15:02 */
        if (str_take(&walk.text, "Log file created at: "))
            stamp_take(&walk.text, &rules->style, SURE_STAMP_KINDS, &line->own);
        const struct stamp *stamp = line->forwarded.kind ? &line->forwarded : &line->own;
        if (stamp->kind && !census.counts[stamp->kind]++)
            census.first[stamp->kind] = *stamp;
        census.stamped += stamp->kind != STAMP_NONE;
        census.given += line->own.kind && line->own.given;
    }
    return census;
}

/* "00:05:12" may be a duration, and 1741079702.5 any number: they count where they prevail. */
static unsigned learn_prefix_kinds(const struct sample *sample, struct stamp_style style)
{
    const struct stamp_rules rules = {SURE_STAMP_KINDS | 1U << STAMP_CLOCK | 1U << STAMP_EPOCH,
                                      style};
    const struct census census = take_census(sample, &rules);
    const size_t *counts = census.counts;
    const enum stamp_kind likelier =
        counts[STAMP_EPOCH] > counts[STAMP_CLOCK] ? STAMP_EPOCH : STAMP_CLOCK;
    const bool prevails = counts[likelier] > counts[STAMP_DATED] + counts[STAMP_YEARLESS];
    return SURE_STAMP_KINDS | (unsigned)prevails << likelier;
}

static struct stamp_place learn_place(const struct sample *sample, const struct stamp_rules *rules)
{
    struct place_learner learner = {rules->style};
    const struct census census = take_census(sample, rules);
    if ((rules->style.format ? census.given : census.stamped) >= census.lines)
        return (struct stamp_place){0};
    for (struct sample_walk walk = {sample, rules}; next_line(&walk);) {
        const struct stamp *own = &walk.line.own;
        const bool known = own->kind && (own->given || !rules->style.format);
        const char *otherwise = walk.line.forwarded.kind ? walk.text.data : NULL;
        place_learner_add(&learner, walk.file, walk.line.output,
                          known ? own->text.data : otherwise);
    }
    return place_learner_choose(&learner);
}

static int learn_style(struct log_syntax *syntax, const struct sample *sample, struct error *err)
{
    struct stamp_sample stamps = {0};
    bool ok = true;
    for (struct sample_walk walk = {sample, &syntax->stamps}; ok && next_line(&walk);)
        if (walk.line.own.kind) {
            const size_t start = (size_t)(walk.line.own.text.data - walk.text.data);
            ok = ARRAY_PUSH(&stamps, (struct sampled_stamp){str_from(walk.text, start), walk.file});
        }
    syntax->stamps.style =
        stamp_style_learn(&stamps, syntax->stamps.style.format, syntax->calendar.zone,
                          sample->modified, &syntax->doubts);
    free(stamps.items);
    return ok ? 0 : FAIL_MEMORY(err);
}

static int64_t start_of_day(int64_t time)
{
    return time - time % DAY;
}

/*
 * It changes seldom while a job runs, since each change costs the index. So without any stamp it
 * moves in steps of a month, some months back.
 */
static int64_t choose_anchor(const struct census *census, const struct calendar *calendar,
                             int64_t modified)
{
    const bool by_clock = census->counts[STAMP_CLOCK];
    const int64_t latest = MIN(MAX(modified, 0), INT64_MAX - 2 * DAY) + DAY; /* in any zone */
    int64_t day;
    if (census->counts[STAMP_DATED])
        day = stamp_time(&census->first[STAMP_DATED], calendar, NO_TIME);
    else if (census->counts[STAMP_YEARLESS])
        day = stamp_time(&census->first[STAMP_YEARLESS], calendar, latest - HALF_YEAR);
    else if (by_clock)
        day = latest - 2 * DAY + LONGEST_STEP_BACK; /* so it lies in the day before the mtime */
    else
        return latest - latest % (30 * DAY) - 150 * DAY;
    return by_clock ? stamp_time(&census->first[STAMP_CLOCK], calendar, day) : start_of_day(day);
}

/* Each step finds stamps by what those before it have learnt. */
static int learn(struct log_syntax *syntax, const struct sample *sample,
                 const struct options *options, struct error *err)
{
    *syntax = (struct log_syntax){.stamps.style = stamp_style_open(options->stamp),
                                  .calendar.zone = &options->zone,
                                  .counting_labels = learn_counting_labels(sample)};
    struct stamp_rules *rules = &syntax->stamps;
    rules->kinds = learn_prefix_kinds(sample, rules->style);
    rules->place = learn_place(sample, rules);
    if (learn_style(syntax, sample, err) < 0)
        return error_code(err);
    const struct census census = take_census(sample, rules);
    syntax->calendar.anchor = choose_anchor(&census, &syntax->calendar, sample->modified);
    syntax->dated = census.counts[STAMP_DATED] || census.counts[STAMP_ELAPSED];
    syntax->well_stamped = census.stamped > 1 && census.stamped * 3 >= census.lines;
    syntax->format_unused = options->stamp && census.lines && !census.given;
    return 0;
}

int syntax_learn(struct log_syntax *syntax, struct env *env, const struct run_input *const *inputs,
                 size_t count, struct error *err)
{
    struct sample sample = {0};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        const struct input *input = &inputs[i]->file;
        sample.modified = MAX(sample.modified, input->mtime);
        if (input->size && sample.count < MOST_SAMPLED_FILES)
            result = read_ends(&env->files, input, &sample.files[sample.count++], err);
    }
    if (result == 0)
        result = learn(syntax, &sample, env->options, err);
    for (size_t i = 0; i < sample.count; i++)
        buf_release(&sample.files[i].text);
    return result;
}

uint64_t syntax_hash(const struct log_syntax *syntax)
{
    const struct stamp_rules *rules = &syntax->stamps;
    uint64_t hash = hash_u64(zone_hash(syntax->calendar.zone), (uint64_t)syntax->calendar.anchor);
    hash = hash_bytes(hash_u64(hash, rules->kinds), &rules->place, sizeof rules->place);
    return stamp_style_hash(hash, &rules->style);
}
