/* Reads a run's dumps into its history. Only a few of them are in memory at a time. */
#include "formats/flight/flight.h"

#include "base/byte_reader.h"
#include "base/codec.h"
#include "formats/flight/dump.h"

#include <stdlib.h>

enum {
    CHUNK_SIZE = 256 << 10,
    /* What a dump takes while it is read, for each of its bytes; and how far it may inflate. */
    USUAL_GROWTH = 16,
    USUAL_INFLATION = 16
};

struct reading {
    const struct scope *scope;
    struct memory_limit limit;
    struct problems *problems; /* for each input */

    pthread_mutex_t lock; /* guards the rest */
    struct history *history;
    struct claim claim;
    size_t next; /* the first input that no thread has taken */
};

/* What one thread works with. */
struct dump_reader {
    struct reading *reading;
    struct buf bytes;
    struct data data;
    struct dump dump;
    struct claim claim; /* for the dump */
};

static int load(struct dump_reader *thread, const struct input *input, struct error *err)
{
    struct byte_reader reader;
    byte_reader_open(&reader, &thread->reading->scope->env->files, input);
    thread->bytes.size = 0;
    ssize_t size = CHUNK_SIZE;
    while (size == CHUNK_SIZE && thread->bytes.size <= LARGEST_DATA) {
        char *room = buf_room(&thread->bytes, CHUNK_SIZE);
        size = room ? byte_reader_read(&reader, room, CHUNK_SIZE, err) : FAIL_MEMORY(err);
        thread->bytes.size += (size_t)MAX(size, 0);
        if (size > 0 && claim_raise(&thread->data.claim, thread->bytes.size, err) < 0)
            size = error_code(err);
    }
    const int result = size < 0 ? error_code(err) : byte_reader_check(&reader, err);
    byte_reader_close(&reader);
    return result;
}

/* 1 if `thread->dump` now holds that input, or 0 if it is unusable, which `problems` is told. */
static int read_dump(struct dump_reader *thread, const struct run_input *input,
                     struct problems *problems, struct error *err)
{
    const struct input *file = &input->file;
    struct position position = NOWHERE;
    int result;
    if (file->error) {
        problems_add(problems, SEVERITY_ERROR, file->path, NOWHERE, "%s",
                     input_trouble(file->error));
        return 0;
    }
    if (input->role >= MOST_FLIGHT_RANKS)
        result = FAIL(err, EFBIG, "its name holds no rank below %d", MOST_FLIGHT_RANKS);
    else if (!file->size)
        result = FAIL(err, INPUT_TRUNCATED, "it is empty");
    else
        result = load(thread, file, err);
    const struct str bytes = buf_str(&thread->bytes);
    if (result == 0) {
        result = (str_starts(bytes, PICKLE_START) ? pickle_read : json_data_read)(&thread->data,
                                                                                  bytes, err);
        position = result < 0 ? AT_BYTE(thread->data.position) : NOWHERE;
    }
    if (result == 0)
        result = dump_read(&thread->dump, &thread->data, bytes.size, err);
    if (result == 0)
        result = claim_raise(&thread->claim, dump_cost(&thread->dump), err);
    if (result < 0)
        return run_blame_at(file, position, err, problems);
    thread->dump.record.rank = input->role;
    thread->dump.record.written = file->mtime;
    return 1;
}

/* Of a rank's several dumps, sets `best` to the one that goes furthest; then to one with stacks. */
static int choose_dump(struct dump_reader *thread, size_t first, size_t end, size_t *best,
                       struct error *err)
{
    struct reading *reading = thread->reading;
    const struct run_input *inputs = reading->scope->run->inputs;
    const struct rank_record *record = &thread->dump.record;
    int64_t latest = -1;
    bool has_stack = false;
    *best = end;
    for (size_t i = first; i < end; i++) {
        const int usable = read_dump(thread, &inputs[i], &reading->problems[i], err);
        if (usable < 0)
            return usable;
        const size_t count = usable ? record->operation_count : 0;
        const int64_t time = count ? record->operations[count - 1].time : 0;
        if (usable && (time > latest || (time == latest && (record->stack.size || !has_stack)))) {
            latest = time;
            has_stack = record->stack.size;
            *best = i;
        }
    }
    for (size_t i = first; i < end; i++)
        if (i != *best && !reading->problems[i].count)
            problems_add(&reading->problems[i], SEVERITY_NOTE, inputs[i].file.path, NOWHERE,
                         "is not used: rank %u also has %s, which goes at least as far",
                         inputs[i].role, inputs[*best].name);
    return 0;
}

static int read_rank(struct dump_reader *thread, size_t first, size_t end, struct error *err)
{
    struct reading *reading = thread->reading;
    size_t best = first;
    if (end - first > 1 && choose_dump(thread, first, end, &best, err) < 0)
        return error_code(err);
    const struct run_input *inputs = reading->scope->run->inputs;
    const int usable =
        best < end ? read_dump(thread, &inputs[best], &reading->problems[best], err) : 0;
    if (usable < 0 || inputs[first].role >= MOST_FLIGHT_RANKS)
        return MIN(usable, 0);
    struct range rank = {inputs[first].role, inputs[first].role};
    pthread_mutex_lock(&reading->lock);
    const int result = usable ? history_add(reading->history, &thread->dump.record, err)
                              : history_expect(reading->history, &(struct ranges){&rank, 1}, err);
    pthread_mutex_unlock(&reading->lock);
    return result;
}

/* Takes the inputs of the next rank. False if there is none, or if `stop` ends the reading. */
static bool take_rank(struct reading *reading, bool stop, size_t *first, size_t *end)
{
    const struct run *run = reading->scope->run;
    pthread_mutex_lock(&reading->lock);
    *first = *end = stop ? run->input_count : reading->next;
    while (*end < run->input_count && run->inputs[*end].role == run->inputs[*first].role)
        ++*end;
    reading->next = *end;
    pthread_mutex_unlock(&reading->lock);
    return *first < *end;
}

static int read_ranks(void *arg, size_t index, struct error *err)
{
    (void)index;
    struct reading *reading = arg;
    struct dump_reader thread = {reading, .data.claim.limit = &reading->limit,
                                 .claim.limit = &reading->limit};
    int result = 0;
    for (size_t first, end; take_rank(reading, result < 0, &first, &end);) {
        result = pool_check(reading->scope->env->cpus, err);
        if (result == 0)
            result = read_rank(&thread, first, end, err);
    }
    claim_release(&thread.claim);
    dump_release(&thread.dump);
    data_release(&thread.data);
    buf_release(&thread.bytes);
    return result;
}

/* As many threads as leave half of memory= to the history. */
static size_t count_readers(const struct scope *scope, const struct pool *pool)
{
    uint64_t largest = 1;
    for (size_t i = 0; i < scope->run->input_count; i++) {
        const struct run_input *input = &scope->run->inputs[i];
        const bool compressed = input->name[without_compression_suffix(input->name).size];
        largest = MAX(largest, MIN(input->file.size, (uint64_t)LARGEST_DATA) *
                                   (compressed ? USUAL_INFLATION : 1));
    }
    const uint64_t fitting =
        scope->env->options->memory / 2 / (USUAL_GROWTH * largest + CHUNK_SIZE);
    return (size_t)MAX(MIN(fitting, pool_threads(pool)), 1);
}

static void report_ranks(struct problems *problems, enum severity severity,
                         const struct ranges *ranks, const char *what)
{
    if (!ranks->count)
        return;
    struct ranges shown = *ranks;
    shown.count = MIN(shown.count, 16U);
    struct buf list = {0};
    ranges_format(&shown, &list);
    problems_add(problems, severity, "", NOWHERE, "%s: %s%s", what, buf_cstr(&list),
                 shown.count < ranks->count ? ",..." : "");
    problems->failed |= list.failed;
    buf_release(&list);
}

static void report_history(struct history *history)
{
    report_ranks(&history->problems, SEVERITY_UNFINISHED, &history->unrecorded,
                 "these ranks have no usable dump");
    report_ranks(&history->problems, SEVERITY_NOTE, &history->outdated,
                 "these ranks' dumps end long before the others begin, and are taken for those of "
                 "an earlier job");
    for (size_t i = 0; i < history->groups.count; i++)
        if (history->groups.items[i].miscounted)
            problems_add(&history->problems, SEVERITY_NOTE, "", NOWHERE,
                         "the collectives of group %s cannot be matched: its ranks number them "
                         "differently, or the files' names do not hold their global ranks",
                         history->groups.items[i].name);
}

static int build_history(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct history *history = value;
    struct reading reading = {scope,
                              {scope, "collectives"},
                              array_new(scope->run->input_count, sizeof *reading.problems),
                              PTHREAD_MUTEX_INITIALIZER,
                              history,
                              {&reading.limit}};
    if (!reading.problems)
        return FAIL_MEMORY(err);
    history->claim = &reading.claim;
    struct pool *pool = env_readers(scope->env);
    int result = pool_for(pool, count_readers(scope, pool), read_ranks, &reading, err);
    for (size_t i = 0; i < scope->run->input_count; i++) {
        problems_join(&history->problems, &reading.problems[i]);
        problems_release(&reading.problems[i]);
    }
    free(reading.problems);
    pthread_mutex_destroy(&reading.lock);
    if (result < 0 || history_finish(history, err) < 0)
        return error_code(err);
    report_history(history);
    env_report(scope->env, &history->problems);
    *cost = history_cost(history) + problems_cost(&history->problems);
    return problems_check(&history->problems, err);
}

static void release_history(void *value)
{
    history_release(value);
}

const struct history *flight_history(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct history), build_history, release_history};
    return run_memo(scope, &type, err);
}
