#include "formats/cilk/recording.h"

#include <assert.h>
#include <stdlib.h>

static void count_record(struct cilk_counts *counts, const struct cilk_record *record)
{
    counts->records[record->type]++;
    counts->unmatched += record->type == CILK_ORPHANED && !record->matched;
    if (record->type != CILK_STEAL)
        return;
    counts->missing += !record->orphan_line;
    counts->elsewhere += record->orphan_line && record->orphan_worker != record->victim;
}

static void check_record(struct cilk_recording *recording, const struct cilk_log *log,
                         const struct cilk_record *record, bool is_first)
{
    struct problems *problems = recording->problems;
    const char *path = log->input->path;
    const struct position where = AT_LINE(record->line);
    if (record->type == CILK_STEAL && record->victim >= recording->log_count) {
        problems_add(&problems[CILK_FATAL], SEVERITY_ERROR, path, where,
                     "the victim %u is not among the recording's %u files", record->victim,
                     recording->log_count);
    } else if (record->type == CILK_STEAL) {
        recording->counts[record->victim].times_victim++;
        if (!record->orphan_line)
            problems_add(&problems[CILK_RISKY], SEVERITY_UNFINISHED, path, where,
                         "no worker has this Steal's Orphaned: it was in flight when the run "
                         "ended, or is lost; replay may hang");
    } else if (record->type == CILK_ORPHANED && !record->paired) {
        recording->strays++;
        problems_add(&problems[CILK_RISKY], SEVERITY_UNFINISHED, path, where,
                     "no worker has this Orphaned's Steal: it was not yet written, or is lost; "
                     "replay may hang");
    } else if (record->type == CILK_ORPHANED && !record->matched && is_first) {
        problems_add(&problems[CILK_FIXED], SEVERITY_NOTE, path, where,
                     "an unmatched Orphaned as the first record hangs the runtime; replay/ "
                     "drops it");
    }
}

static int check_records(struct cilk_recording *recording, struct error *err)
{
    recording->counts = array_new(recording->log_count, sizeof *recording->counts);
    if (!recording->counts)
        return FAIL_MEMORY(err);
    struct cilk_cursor cursor = {recording, CILK_BY_WORKER};
    for (uint32_t worker = 0; worker < recording->log_count; worker++) {
        const struct cilk_log *log = &recording->logs[worker];
        for (size_t i = 0; i < log->record_count; i++) {
            const struct cilk_record *record = cilk_record_at(&cursor, log->records_before + i);
            count_record(&recording->counts[worker], record);
            count_record(&recording->total, record);
            check_record(recording, log, record, i == 0);
        }
    }
    if (recording->repeated)
        problems_add(&recording->problems[CILK_HARMLESS], SEVERITY_NOTE, "", NOWHERE,
                     "repeated pedigrees: %zu stolen more than once, as in a cilk_for; replay may "
                     "stray from the recording",
                     recording->repeated);
    return cilk_cursor_close(&cursor, err);
}

static int build_recording(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct cilk_recording *recording = value;
    const struct scope *scope = arg;
    recording->run = scope->run;
    struct cilk_spill spill = {scope->env, .lock = PTHREAD_MUTEX_INITIALIZER};
    int result = cilk_load_logs(recording, &spill, err);
    if (result == 0)
        result = cilk_order_records(recording, &spill, err);
    cilk_spill_release(&spill);
    if (result == 0)
        result = check_records(recording, err);

    *cost = recording->log_count * sizeof *recording->counts;
    if (recording->by_pedigree)
        *cost += recording->record_count * sizeof *recording->by_pedigree;
    for (size_t order = 0; order < CILK_ORDERS; order++)
        *cost += cilk_store_cost(&recording->stored[order]);
    for (uint32_t worker = 0; worker < recording->log_count; worker++)
        *cost += cilk_log_cost(&recording->logs[worker]);
    for (size_t effect = 0; effect < CILK_EFFECTS && result == 0; effect++) {
        result = problems_check(&recording->problems[effect], err);
        env_report(scope->env, &recording->problems[effect]);
        *cost += problems_cost(&recording->problems[effect]);
    }
    return result;
}

static void release_recording(void *value)
{
    struct cilk_recording *recording = value;
    for (uint32_t worker = 0; worker < recording->log_count; worker++)
        cilk_log_release(&recording->logs[worker]);
    free(recording->logs);
    free(recording->counts);
    free(recording->by_pedigree);
    for (size_t order = 0; order < CILK_ORDERS; order++)
        cilk_store_release(&recording->stored[order]);
    for (size_t effect = 0; effect < CILK_EFFECTS; effect++)
        problems_release(&recording->problems[effect]);
}

const struct cilk_recording *cilk_recording_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct cilk_recording), build_recording,
                                          release_recording};
    return run_memo(scope, &type, err);
}

const struct cilk_record *cilk_record_at(struct cilk_cursor *cursor, size_t index)
{
    const struct cilk_recording *recording = cursor->recording;
    assert(index < recording->record_count);
    if (!recording->by_pedigree)
        return cilk_store_at(&recording->stored[cursor->order], &cursor->reader, index);
    if (cursor->order == CILK_BY_PEDIGREE)
        return recording->by_pedigree[index];
    const struct cilk_log *log = cursor->log;
    if (!log || index - log->records_before >= log->record_count) {
        size_t after;
        BISECT(after, recording->log_count, recording->logs[after].records_before <= index);
        log = cursor->log = &recording->logs[after - 1];
    }
    return &log->held.records.items[index - log->records_before];
}

void cilk_problems(const struct cilk_recording *recording, struct problems *out)
{
    for (size_t effect = 0; effect < CILK_EFFECTS; effect++)
        problems_join(out, &recording->problems[effect]);
}
