#include "analysis/logs/last_words.h"

#include "analysis/logs/signature.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/hash.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MOST_LINES = 8,       /* of a rank */
    LONGEST_SHOWN = 1000, /* bytes of a line */
    LONGEST_CHARACTER = 4,
    CLEAR_RATIO = 10
};

struct ending {
    const struct log_worker *worker;
    int64_t time;     /* NO_TIME without one */
    struct buf words; /* its lines, each with a line end; empty if it is silent */
    uint64_t signature;
};

/* Endings that are alike, and lie side by side. */
struct ending_group {
    const struct ending *first; /* the one that stopped first */
    size_t count;
};

struct search {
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
        take_whole_line(&rest);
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
static int read_ending(const struct search *search, struct ending *ending, size_t first, size_t end,
                       struct error *err)
{
    const size_t most = log_worker_timed(ending->worker) ? MOST_LINES : 1;
    struct log_cursor cursor = {search->log};
    struct log_record record;
    log_cursor_seek(&cursor, search->scope->env, ending->worker, first, end);
    size_t count = ending->words.size = 0;
    bool whole = false;
    int found;
    while ((found = log_cursor_next(&cursor, &record, err)) > 0 && record.time < search->to) {
        log_cursor_parse(&cursor, &record, LOG_MESSAGE);
        if (record.time < search->from || !record.output.size)
            continue;
        if (record.stamped || record.launcher_stamped) {
            count = ending->words.size = 0;
            whole = true;
        }
        keep_line(&ending->words, &count, most, record.text);
        ending->time = log_worker_timed(ending->worker) ? record.time : NO_TIME;
    }
    log_cursor_release(&cursor);
    return found < 0 ? found : whole || count == most;
}

static int find_ending(void *arg, size_t index, struct error *err)
{
    const struct search *search = arg;
    struct ending *ending = &search->endings.items[index];
    const struct stream *stream = ending->worker->stream;
    const size_t least = stream_seek(stream, search->from);
    const size_t end = MIN(stream_seek(stream, search->to) + 1, stream->span_count);
    struct buf scratch = {0};
    int result = 0;
    for (size_t first = end, back = 1; result == 0 && first > least; back *= 2) {
        first = end - MIN(back, end - least);
        result = read_ending(search, ending, first, end, err);
    }
    for (struct str rest = buf_str(&ending->words); rest.size;) {
        struct log_record record = {.text = str_take_until(&rest, '\n')};
        search->log->ops->parse(ending->worker->syntax, &record, LOG_MESSAGE);
        ending->signature =
            hash_u64(ending->signature,
                     log_signature(search->log, ending->worker, &record, ANY_DURATIONS, &scratch));
    }
    if (result >= 0)
        result = scratch.failed || ending->words.failed ? FAIL_MEMORY(err) : 0;
    buf_release(&scratch);
    return result < 0 ? result : stream_check(stream, err);
}

/* A rank may have several files, as when glog rolls over. It ends where the last of them does. */
static void keep_last_of_each_rank(struct search *search)
{
    struct ending *endings = search->endings.items;
    size_t kept = 0;
    for (size_t i = 0; i < search->endings.count; i++) {
        struct ending ending = endings[i];
        assert(kept || !ending.worker->id.twin);
        if (!ending.worker->id.twin) {
            endings[kept++] = ending;
        } else if (ending.words.size && ending.time >= endings[kept - 1].time) {
            buf_release(&endings[kept - 1].words);
            endings[kept - 1] = ending;
        } else {
            buf_release(&ending.words);
        }
    }
    search->endings.count = kept;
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

static int compare_by_signature(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    return a->signature != b->signature ? COMPARE(a->signature, b->signature)
                                        : compare_by_time(a, b);
}

/* Where times cannot tell, the rarest last words are the likeliest culprit's. */
static int compare_groups(const void *left, const void *right)
{
    const struct ending_group *a = left, *b = right;
    if (a->first->time == b->first->time && a->count != b->count)
        return COMPARE(a->count, b->count);
    return compare_by_time(a->first, b->first);
}

/* The functions below return false if memory is out. */
static bool add_ranks(struct ranges *ranks, const struct ending *endings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!ranges_add(ranks, endings[i].worker->id.rank, endings[i].worker->id.rank))
            return false;
    return true;
}

static bool find_missing(struct ranges *missing, const struct ranges *gaps,
                         const struct selection *selection)
{
    const struct range everyone = {0, UINT32_MAX};
    const bool all = !(selection->given & SELECT_RANKS);
    const struct range *wanted = all ? &everyone : selection->ranks.items;
    for (size_t w = 0; w < (all ? 1 : selection->ranks.count); w++)
        for (size_t g = 0; g < gaps->count; g++) {
            const uint32_t first = MAX(wanted[w].first, gaps->items[g].first);
            const uint32_t last = MIN(wanted[w].last, gaps->items[g].last);
            if (first <= last && !ranges_add(missing, first, last))
                return false;
        }
    return true;
}

static uint64_t pause_before(const struct ending *ending)
{
    return (uint64_t)ending->time - (uint64_t)ending[-1].time;
}

/*
 * Ranks that end together differ by a little of the time between two lines, and stamps of whole
 * seconds by one. Only where lines come much faster does less than a second count.
 */
static bool is_jitter(uint64_t pause, const struct log_worker *worker)
{
    const uint64_t usual =
        ((uint64_t)worker->latest - (uint64_t)worker->earliest) / MAX(worker->line_count, 2);
    if (pause > SECOND)
        return pause < usual / CLEAR_RATIO;
    return pause == SECOND || pause < SECOND / CLEAR_RATIO || pause / CLEAR_RATIO < usual || !usual;
}

/*
 * Takes the longest pause between one rank's end and the next one's: the ranks before it stopped
 * first. They are at most half of all, unless that half stopped at one moment.
 */
static bool find_stopped_first(struct last_words *result, const struct ending *endings,
                               size_t timed)
{
    size_t count = 1;
    for (size_t i = 2; i < timed && (i <= timed / 2 || !pause_before(&endings[count])); i++)
        if (pause_before(&endings[i]) > pause_before(&endings[count]))
            count = i;
    if (timed < 2 || is_jitter(pause_before(&endings[count]), endings[0].worker))
        return true;
    result->stop_time = endings[0].time;
    result->pause = pause_before(&endings[count]);
    return add_ranks(&result->stopped_first, endings, count);
}

static bool add_group(struct last_words *result, struct ending_group alike)
{
    if (!ARRAY_PUSH(&result->groups,
                    (struct last_words_group){.rank_count = alike.count,
                                              .first_time = alike.first->time,
                                              .last_time = alike.first[alike.count - 1].time}))
        return false;
    struct last_words_group *group = &result->groups.items[result->groups.count - 1];
    buf_str_add(&group->lines, buf_str(&alike.first->words));
    return !group->lines.failed && add_ranks(&group->ranks, alike.first, alike.count);
}

static bool find_groups(struct last_words *result, struct ending *endings, size_t count)
{
    ARRAY(struct ending_group) groups = {0};
    bool ok = true;
    array_sort(endings, count, sizeof *endings, compare_by_signature);
    for (size_t first = 0, end = 0; first < count && ok; first = end) {
        while (end < count && endings[end].signature == endings[first].signature)
            end++;
        ok = ARRAY_PUSH(&groups, (struct ending_group){&endings[first], end - first});
    }
    array_sort(groups.items, groups.count, sizeof *groups.items, compare_groups);
    for (size_t i = 0; i < groups.count && ok; i++)
        ok = add_group(result, groups.items[i]);
    free(groups.items);
    return ok;
}

/* Of one ending for each rank. */
static bool summarize(struct last_words *result, struct ending *endings, size_t count)
{
    array_sort(endings, count, sizeof *endings, compare_by_time);
    size_t with_words = 0, timed = 0;
    for (; with_words < count && endings[with_words].words.size; with_words++)
        timed += endings[with_words].time != NO_TIME;
    result->timed = timed > 0;
    for (size_t i = with_words; i < count; i++)
        if (!add_ranks(endings[i].worker->stream->error ? &result->unreadable : &result->silent,
                       &endings[i], 1))
            return false;
    return find_stopped_first(result, endings, timed) && find_groups(result, endings, with_words);
}

static int read_endings(struct search *search, struct error *err)
{
    const struct log *log = search->log;
    if (!ARRAY_RESERVE(&search->endings, log->workers.count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < log->workers.count; i++)
        if (log->workers.items[i].id.rank != LAUNCHER_RANK &&
            selection_has_rank(search->scope->selection, log->workers.items[i].id.rank))
            search->endings.items[search->endings.count++] =
                (struct ending){&log->workers.items[i], NO_TIME};
    if (pool_for(search->scope->env->cpus, search->endings.count, find_ending, search, err) < 0)
        return error_code(err);
    keep_last_of_each_rank(search);
    return 0;
}

int last_words_find(struct last_words *result, const struct scope *scope, const struct log *log,
                    struct error *err)
{
    struct search search = {scope, log};
    selection_window(scope->selection, log->start, &search.from, &search.to);
    int status = read_endings(&search, err);
    if (status == 0 && (!find_missing(&result->missing, &log->missing, scope->selection) ||
                        !summarize(result, search.endings.items, search.endings.count)))
        status = FAIL_MEMORY(err);
    for (size_t i = 0; i < search.endings.count; i++)
        buf_release(&search.endings.items[i].words);
    free(search.endings.items);
    return status;
}

void last_words_release(struct last_words *result)
{
    ranges_release(&result->missing);
    ranges_release(&result->unreadable);
    ranges_release(&result->silent);
    ranges_release(&result->stopped_first);
    for (size_t i = 0; i < result->groups.count; i++) {
        ranges_release(&result->groups.items[i].ranks);
        buf_release(&result->groups.items[i].lines);
    }
    free(result->groups.items);
}
