/* last.log: who stopped first, and what each rank said last. */
#include "formats/logs/views.h"

#include "base/escape.h"
#include "base/hash.h"
#include "formats/logs/likeness.h"

#include <stdlib.h>

enum {
    MOST_LINES = 8, /* of a rank: its last stamped line and what follows, or the end of that */
    LONGEST_SHOWN = 1000, /* bytes of a line */
    LONGEST_CHARACTER = 4
};

struct ending {
    const struct log_worker *worker;
    int64_t time;     /* NO_TIME without one */
    struct buf words; /* visible lines, each with a line end; empty if it is silent */
    uint64_t likeness;
};

/* Endings that are alike, and lie side by side. */
struct chorus {
    const struct ending *first; /* the one that stopped first */
    size_t count;
};

struct inquest {
    const struct scope *scope;
    const struct log *log;
    int64_t from, to;
    ARRAY(struct ending) endings;
};

/* A long line is cut, but not inside a character. */
static size_t shown_size(struct str text)
{
    if (text.size <= LONGEST_SHOWN)
        return text.size;
    for (size_t back = 1; back < LONGEST_CHARACTER; back++)
        if (utf8_size(str_from(text, LONGEST_SHOWN - back)) > back)
            return LONGEST_SHOWN - back;
    return LONGEST_SHOWN;
}

static void keep_line(struct buf *words, size_t *count, size_t most, struct str text)
{
    if (*count == most) {
        struct str rest = buf_str(words);
        take_line(&rest);
        if (rest.size)
            memmove(words->data, rest.data, rest.size);
        words->size = rest.size;
        --*count;
    }
    const size_t shown = shown_size(text);
    buf_add(words, text.data, shown);
    buf_text(words, shown < text.size ? "...\n" : "\n");
    ++*count;
}

/* Returns 1 if nothing before the span `first` can change the answer. */
static int read_ending(const struct inquest *inquest, struct ending *ending, size_t first,
                       size_t end, struct buf *scratch, struct error *err)
{
    const size_t most = is_timed(ending->worker) ? MOST_LINES : 1;
    struct log_walk walk = {0};
    log_walk_start(&walk, inquest->scope->env, inquest->log, ending->worker, first, end);
    size_t count = ending->words.size = 0;
    bool whole = false;
    int found;
    while ((found = log_walk_next(&walk, err)) > 0 && walk.key < inquest->to) {
        const struct str text = line_visible(walk.text, scratch);
        struct log_line line;
        line_parse(text, inquest->log->calendar.kinds, &line);
        if (walk.key < inquest->from || !line.said.size)
            continue;
        if (line.own.kind || line.forwarded.kind) {
            count = ending->words.size = 0;
            whole = true;
        }
        keep_line(&ending->words, &count, most, text);
        ending->time = is_timed(ending->worker) ? walk.key : NO_TIME;
    }
    log_walk_release(&walk);
    return found < 0 ? found : whole || count == most;
}

static int find_ending(void *arg, size_t index, struct error *err)
{
    const struct inquest *inquest = arg;
    struct ending *ending = &inquest->endings.items[index];
    const struct stream *stream = ending->worker->stream;
    const size_t least = stream_seek(stream, inquest->from);
    const size_t end = MIN(stream_seek(stream, inquest->to) + 1, stream->span_count);
    struct buf scratch = {0};
    int result = 0;
    for (size_t first = end, back = 1; result == 0 && first > least; back *= 2) {
        first = end - MIN(back, end - least);
        result = read_ending(inquest, ending, first, end, &scratch, err);
    }
    for (struct str rest = buf_str(&ending->words); rest.size;) {
        struct log_line line;
        line_parse(str_take_until(&rest, '\n'), 0, &line);
        ending->likeness = hash_u64(ending->likeness, likeness(&line, inquest->log, ending->worker,
                                                               ANY_DURATIONS, &scratch));
    }
    if (result >= 0)
        result = scratch.failed || ending->words.failed ? FAIL_MEMORY(err) : 0;
    buf_release(&scratch);
    return result;
}

/* A rank may have several files, as when glog rolls over. It ends where the last of them does. */
static void keep_last_of_each_rank(struct inquest *inquest)
{
    struct ending *endings = inquest->endings.items;
    size_t kept = 0;
    for (size_t i = 0; i < inquest->endings.count; i++) {
        struct ending ending = endings[i];
        if (!ending.worker->worker.twin) {
            endings[kept++] = ending;
        } else if (ending.words.size && ending.time >= endings[kept - 1].time) {
            buf_release(&endings[kept - 1].words);
            endings[kept - 1] = ending;
        } else {
            buf_release(&ending.words);
        }
    }
    inquest->endings.count = kept;
}

/* Those with a time, the earliest first; then those without; then the silent. */
static int compare_by_time(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    if (!a->words.size != !b->words.size)
        return a->words.size ? -1 : 1;
    if ((a->time == NO_TIME) != (b->time == NO_TIME))
        return a->time == NO_TIME ? 1 : -1;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->worker, b->worker);
}

static int compare_by_likeness(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    return a->likeness != b->likeness ? COMPARE(a->likeness, b->likeness) : compare_by_time(a, b);
}

/* Where times cannot tell, the rarest last words are the likeliest culprit's. */
static int compare_choruses(const void *left, const void *right)
{
    const struct chorus *a = left, *b = right;
    if (a->first->time == b->first->time && a->count != b->count)
        return COMPARE(a->count, b->count);
    return compare_by_time(a->first, b->first);
}

static void add_ranks(struct buf *out, const struct ending *endings, size_t count)
{
    struct ranges ranks = {0};
    for (size_t i = 0; i < count; i++)
        out->failed |=
            !ranges_add(&ranks, endings[i].worker->worker.rank, endings[i].worker->worker.rank);
    ranges_format(&ranks, out);
    ranges_release(&ranks);
}

static void add_heading(struct buf *out, const char *heading, struct ranges *ranks)
{
    buf_printf(out, "%-15s", heading);
    ranges_format(ranks, out);
    buf_text(out, ranks->count ? "\n" : "none\n");
    ranges_release(ranks);
}

static void add_absent(struct buf *out, const struct inquest *inquest, size_t speaking)
{
    const struct selection *selection = inquest->scope->selection;
    const struct range everyone = {0, UINT32_MAX};
    const bool all = !(selection->given & SELECT_RANKS);
    const struct range *wanted = all ? &everyone : selection->ranks.items;
    const struct ranges *gaps = &inquest->log->missing;
    struct ranges missing = {0}, silent = {0}, unreadable = {0};
    for (size_t w = 0; w < (all ? 1 : selection->ranks.count); w++)
        for (size_t g = 0; g < gaps->count; g++) {
            const uint32_t first = MAX(wanted[w].first, gaps->items[g].first);
            const uint32_t last = MIN(wanted[w].last, gaps->items[g].last);
            out->failed |= first <= last && !ranges_add(&missing, first, last);
        }
    for (size_t i = speaking; i < inquest->endings.count; i++) {
        const struct log_worker *worker = inquest->endings.items[i].worker;
        out->failed |= !ranges_add(worker->stream->error ? &unreadable : &silent,
                                   worker->worker.rank, worker->worker.rank);
    }
    add_heading(out, "missing:", &missing);
    if (unreadable.count)
        add_heading(out, "unreadable:", &unreadable);
    add_heading(out, "silent:", &silent);
}

static uint64_t gap_before(const struct ending *ending)
{
    return (uint64_t)ending->time - (uint64_t)ending[-1].time;
}

/* Those before the longest wait for the next to stop, who are at most half if that is possible. */
static void add_first_stopped(struct buf *out, const struct ending *endings, size_t timed)
{
    buf_printf(out, "%-15s", "stopped first:");
    size_t count = 1;
    for (size_t i = 2; i < timed && (i <= timed / 2 || !gap_before(&endings[count])); i++)
        if (gap_before(&endings[i]) > gap_before(&endings[count]))
            count = i;
    if (timed < 2 || !gap_before(&endings[count])) {
        buf_text(out, timed ? "none\n" : "unknown: no line has a time\n");
        return;
    }
    add_ranks(out, endings, count);
    buf_printf(out, " at %s, %.6g s before the next\n", time_text(endings[0].time).text,
               (double)gap_before(&endings[count]) / SECOND);
}

static void add_chorus(struct buf *out, const struct chorus *chorus)
{
    buf_printf(out, "\n%zu %s", chorus->count, chorus->count == 1 ? "rank" : "ranks");
    const int64_t first = chorus->first->time, last = chorus->first[chorus->count - 1].time;
    if (first != NO_TIME)
        buf_printf(out, ", at %s", time_text(first).text);
    if (last != NO_TIME && last != first)
        buf_printf(out, " to %s", time_text(last).text);
    buf_text(out, ":\n");
    struct buf label = {0};
    add_ranks(&label, chorus->first, chorus->count);
    for (struct str rest = buf_str(&chorus->first->words); rest.size;)
        line_print(out, buf_str(&label), str_take_until(&rest, '\n'));
    out->failed |= label.failed;
    buf_release(&label);
}

static void add_choruses(struct buf *out, struct ending *endings, size_t count)
{
    ARRAY(struct chorus) choruses = {0};
    array_sort(endings, count, sizeof *endings, compare_by_likeness);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && endings[end].likeness == endings[first].likeness)
            end++;
        out->failed |= !ARRAY_PUSH(&choruses, (struct chorus){&endings[first], end - first});
    }
    array_sort(choruses.items, choruses.count, sizeof *choruses.items, compare_choruses);
    for (size_t i = 0; i < choruses.count; i++)
        add_chorus(out, &choruses.items[i]);
    free(choruses.items);
}

static int hold_inquest(struct inquest *inquest, struct buf *out, struct error *err)
{
    const struct log *log = inquest->log;
    if (!ARRAY_RESERVE(&inquest->endings, log->workers.count))
        return FAIL_MEMORY(err);
    struct ending *endings = inquest->endings.items;
    for (size_t i = 0; i < log->workers.count; i++)
        if (selection_has_rank(inquest->scope->selection, log->workers.items[i].worker.rank))
            endings[inquest->endings.count++] = (struct ending){&log->workers.items[i], NO_TIME};
    if (pool_for(inquest->scope->env->cpus, inquest->endings.count, find_ending, inquest, err) < 0)
        return error_code(err);
    keep_last_of_each_rank(inquest);
    const size_t count = inquest->endings.count;
    array_sort(endings, count, sizeof *endings, compare_by_time);
    size_t speaking = 0, timed = 0;
    for (; speaking < count && endings[speaking].words.size; speaking++)
        timed += endings[speaking].time != NO_TIME;

    problems_banner(&log->problems, out);
    add_absent(out, inquest, speaking);
    add_first_stopped(out, endings, timed);
    add_choruses(out, endings, speaking);
    return 0;
}

int last_log_render(const struct scope *scope, struct buf *out, struct error *err)
{
    struct inquest inquest = {scope, log_get(scope, err)};
    if (!inquest.log)
        return error_code(err);
    selection_window(scope->selection, inquest.log->start, &inquest.from, &inquest.to);
    const int result = hold_inquest(&inquest, out, err);
    for (size_t i = 0; i < inquest.endings.count; i++)
        buf_release(&inquest.endings.items[i].words);
    free(inquest.endings.items);
    memo_put(inquest.log);
    return result;
}
