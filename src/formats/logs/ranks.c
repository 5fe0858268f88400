#include "formats/logs/ranks.h"

#include "base/lines.h"
#include "base/words.h"
#include "formats/logs/find/find.h"
#include "formats/logs/streams/spans.h"

#include <stdlib.h>
#include <strings.h>

enum {
    HEAD_SIZE = 4096,
    END_SIZE = 64 * 1024
};

/* After these words, a rank is somebody else's or counts within a group. */
static bool is_about_another(struct str before)
{
    while (before.size && strchr(" _-", before.data[before.size - 1]))
        before.size--;
    size_t start = before.size;
    while (start && is_letter(before.data[start - 1]))
        start--;
    return word_is_among(str_from(before, start),
                         " to for with local node group tp pp dp peer root src dst source dest ");
}

/* The one number that a text calls its rank, as in "rank 3", "RANK=3" or "rank": 3; or NO_RANK. */
static uint32_t rank_mentioned(struct str text)
{
    const struct str word = STR("rank");
    uint64_t found = NO_RANK;
    for (size_t at = 0; at + word.size < text.size; at++) {
        if (strncasecmp(text.data + at, word.data, word.size) != 0 ||
            (at && is_letter(text.data[at - 1])) || is_about_another((struct str){text.data, at}))
            continue;
        struct str rest = str_from(text, at + word.size);
        while (rest.size && strchr(" \"':=_", rest.data[0]))
            rest = str_from(rest, 1);
        uint64_t rank;
        if (!str_take_u64(&rest, &rank) || !rest.size)
            continue;
        if (rank > HIGHEST_RANK || (found != NO_RANK && found != rank))
            return NO_RANK;
        found = rank;
    }
    return (uint32_t)found;
}

static int rank_stated(const struct log_worker *worker, struct env *env, uint32_t *rank,
                       struct error *err)
{
    const uint64_t labelled = worker->stream->scan.own[SUMMARY_RANK] - 1;
    *rank = labelled <= HIGHEST_RANK ? (uint32_t)labelled : NO_RANK;
    if (*rank != NO_RANK || worker->basis != RANK_ASSIGNED)
        return 0;
    struct buf head = {0};
    const int result = text_head(&env->files, &worker->input->file, HEAD_SIZE, &head, err);
    *rank = rank_mentioned(buf_str(&head));
    buf_release(&head);
    return result;
}

/* Both hold a rank + 1. */
struct statements {
    struct map stated_by; /* from the number in or for a name */
    struct map number_of; /* the reverse */
    size_t numbers;
    int64_t shift; /* from a number to the rank that is stated for it, if `shifted` */
    bool shifted;  /* that is the same for all */
    bool at_odds;
};

static int gather(const struct log *log, struct env *env, struct statements *all, struct error *err)
{
    for (size_t i = 0; i < log->workers.count && !all->at_odds; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        uint32_t rank;
        all->numbers += !i || worker->id.rank != worker[-1].id.rank;
        if (rank_stated(worker, env, &rank, err) < 0)
            return error_code(err);
        if (rank == NO_RANK)
            continue;
        uint64_t *stated = map_put(&all->stated_by, worker->id.rank);
        uint64_t *number = map_put(&all->number_of, rank);
        if (!stated || !number)
            return FAIL_MEMORY(err);
        all->at_odds =
            (*stated && *stated != rank + 1) || (*number && *number != worker->id.rank + 1);
        const int64_t shift = (int64_t)rank - worker->id.rank;
        all->shifted = all->stated_by.count == 1 || (all->shifted && shift == all->shift);
        all->shift = shift;
        *stated = rank + 1;
        *number = worker->id.rank + 1;
    }
    return 0;
}

static void renumber(struct log *log, const struct statements *all)
{
    uint32_t free_rank = 0, previous = NO_RANK;
    for (size_t i = 0; i < log->workers.count; i++) {
        struct log_worker *worker = &log->workers.items[i];
        const uint32_t number = worker->id.rank;
        const uint64_t *stated = map_find(&all->stated_by, number);
        while (map_find(&all->number_of, free_rank))
            free_rank++;
        worker->id.rank = stated               ? (uint32_t)(*stated - 1)
                          : number == previous ? worker[-1].id.rank
                                               : free_rank++;
        if (stated && (worker->basis == RANK_ASSIGNED || worker->id.rank != number))
            worker->basis = RANK_FROM_LINES;
        previous = number;
    }
}

/* Names that count from 1, or within a node: the logs that state a rank speak for the others. */
static void shift_ranks(struct log *log, int64_t shift)
{
    struct log_worker *workers = log->workers.items;
    if (workers[0].id.rank + shift < 0 ||
        workers[log->workers.count - 1].id.rank + shift > HIGHEST_RANK)
        return;
    for (size_t i = 0; i < log->workers.count; i++) {
        workers[i].id.rank = (uint32_t)(workers[i].id.rank + shift);
        workers[i].basis = RANK_FROM_LINES;
    }
}

struct search {
    const struct log *log;
    struct files *files;
    atomic_bool found;
};

static int search_ends(void *arg, size_t i, struct error *err)
{
    struct search *search = arg;
    const struct stream *stream = search->log->workers.items[i].stream;
    const struct input *input = &search->log->workers.items[i].input->file;
    if (stream_is_spooled(stream) && stream->scan.own[SUMMARY_RANK])
        search->found = true;
    if (search->found || stream_is_spooled(stream) || stream->error)
        return 0;
    const size_t head = (size_t)MIN(input->size, END_SIZE);
    const size_t tail = (size_t)MIN(input->size - head, END_SIZE);
    char *bytes = malloc(head + tail + 1);
    if (!bytes)
        return FAIL_MEMORY(err);
    int result = input_read(search->files, input, bytes, head, 0, err);
    if (result == 0)
        result = input_read(search->files, input, bytes + head, tail, input->size - tail, err);
    const struct str ends = {bytes, head + tail};
    if (result == 0 && str_find(ends, "[rank") && prefix_first_rank(ends) != NO_RANK)
        search->found = true;
    free(bytes);
    return result;
}

int log_numbers_stand(const struct log *log, struct env *env, struct error *err)
{
    struct search search = {log, &env->files};
    return pool_for(env->waiters, log->workers.count, search_ends, &search, err) < 0
               ? error_code(err)
               : !search.found;
}

static enum log_role kind_of(const struct log *log)
{
    return log->workers.count ? role_kind(log->workers.items[0].input->role) : ROLE_RANK;
}

int log_ranks_are_final(const struct log *log, struct env *env, struct error *err)
{
    bool all_told = true;
    for (size_t i = 0; i < log->workers.count; i++) {
        const struct stream *stream = log->workers.items[i].stream;
        all_told &= stream->scan.own[SUMMARY_RANK] || stream_length(stream) == stream->input->size;
    }
    if (all_told || kind_of(log) == ROLE_RANK)
        return 1;
    return kind_of(log) == ROLE_NUMBERED ? log_numbers_stand(log, env, err) : 0;
}

int log_take_stated_ranks(struct log *log, struct env *env, struct error *err)
{
    const enum log_role kind = kind_of(log);
    if (kind != ROLE_NUMBERED && kind != ROLE_ASSIGNED)
        return 0;
    struct statements all = {0};
    int result = gather(log, env, &all, err);
    if (result == 0 && all.stated_by.count && kind == ROLE_NUMBERED)
        result = log_numbers_stand(log, env, err);
    if (result == 0 && !all.at_odds &&
        (kind == ROLE_ASSIGNED || all.stated_by.count == all.numbers))
        renumber(log, &all);
    else if (result == 0 && !all.at_odds && all.shifted && all.shift)
        shift_ranks(log, all.shift);
    map_release(&all.stated_by);
    map_release(&all.number_of);
    return MIN(result, 0);
}
