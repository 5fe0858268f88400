#include "analysis/cilk/activity.h"

#include <stdlib.h>

uint32_t cilk_shown_workers(const struct cilk_recording *recording)
{
    uint32_t count = recording->log_count;
    while (count > MAX(recording->workers, 1) && !recording->logs[count - 1].record_count &&
           !recording->counts[count - 1].times_victim)
        count--;
    return count;
}

enum cilk_thread cilk_thread_of(const struct cilk_recording *recording, uint32_t worker)
{
    if (recording->workers == 0)
        return CILK_UNKNOWN_THREAD;
    if (worker + 1 == recording->workers)
        return CILK_MAIN_THREAD;
    return worker < recording->workers ? CILK_RUNTIME_THREAD : CILK_USER_THREAD;
}

const char *cilk_thread_name(enum cilk_thread thread)
{
    static const char *const names[] = {NULL, "runtime", "main", "user"};
    return names[thread];
}

enum cilk_state cilk_worker_state(const struct cilk_recording *recording, uint32_t worker)
{
    const struct cilk_log *log = &recording->logs[worker];
    if (!log->input || log->input->error)
        return CILK_MISSING;
    /* The main thread runs the program even if nothing is ever stolen. */
    const bool busy = log->record_count || recording->counts[worker].times_victim ||
                      worker + 1 == recording->workers;
    return busy ? CILK_BUSY : CILK_IDLE;
}

const char *cilk_state_name(enum cilk_state state)
{
    static const char *const names[] = {"busy", "idle", "missing"};
    return names[state];
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

int cilk_visit_pairs(const struct cilk_recording *recording, cilk_pair_visitor *visit, void *arg,
                     struct error *err)
{
    uint32_t *counts = array_new(CILK_MOST_FILES, 2 * sizeof *counts);
    if (!counts)
        return FAIL_MEMORY(err);
    struct cilk_cursor cursor = {recording, CILK_BY_WORKER};
    uint32_t *victims = counts + CILK_MOST_FILES;
    for (uint32_t thief = 0; thief < recording->log_count; thief++) {
        const struct cilk_log *log = &recording->logs[thief];
        size_t victim_count = 0;
        for (size_t i = 0; i < log->record_count; i++) {
            const struct cilk_record *record = cilk_record_at(&cursor, log->records_before + i);
            if (record->type == CILK_STEAL && counts[record->victim]++ == 0)
                victims[victim_count++] = record->victim;
        }
        array_sort(victims, victim_count, sizeof *victims, compare_numbers);
        for (size_t i = 0; i < victim_count; i++) {
            visit(arg, thief, victims[i], counts[victims[i]]);
            counts[victims[i]] = 0;
        }
    }
    free(counts);
    return cilk_cursor_close(&cursor, err);
}

enum cilk_completeness cilk_completeness(const struct cilk_recording *recording)
{
    if (recording->total.missing || recording->strays)
        return CILK_INCOMPLETE;
    const enum cilk_effect worst = cilk_replay_outlook(recording);
    return worst == CILK_FATAL || worst == CILK_RISKY ? CILK_DAMAGED : CILK_COMPLETE;
}

enum cilk_effect cilk_replay_outlook(const struct cilk_recording *recording)
{
    static const enum cilk_effect gravest_first[] = {CILK_FATAL, CILK_RISKY, CILK_FIXED};
    for (size_t i = 0; i < COUNT_OF(gravest_first); i++)
        if (recording->problems[gravest_first[i]].count)
            return gravest_first[i];
    return CILK_HARMLESS;
}
