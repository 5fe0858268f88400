#include "views/cilk/views.h"

#include "base/table.h"
#include "run/worker.h"
#include "views/output/rows.h"
#include "views/svg/heatmap.h"

#include <stdlib.h>

uint32_t cilk_shown_workers(const struct cilk_recording *recording)
{
    uint32_t count = recording->log_count;
    while (count > MAX(recording->workers, 1) && !recording->logs[count - 1].records.count &&
           !recording->counts[count - 1].times_victim)
        count--;
    return count;
}

const char *cilk_thread_kind(const struct cilk_recording *recording, uint32_t worker)
{
    if (recording->workers == 0)
        return NULL;
    return worker + 1 < recording->workers ? "runtime"
           : worker < recording->workers   ? "main"
                                           : "user";
}

enum cilk_state cilk_worker_state(const struct cilk_recording *recording, uint32_t worker)
{
    const struct cilk_log *log = &recording->logs[worker];
    if (!log->input || log->input->error)
        return CILK_MISSING;
    /* The main thread runs the program even if nothing is ever stolen. */
    const bool busy = log->records.count || recording->counts[worker].times_victim ||
                      worker + 1 == recording->workers;
    return busy ? CILK_BUSY : CILK_IDLE;
}

const char *cilk_state_name(enum cilk_state state)
{
    static const char *const names[] = {"busy", "idle", "missing"};
    return names[state];
}

void cilk_workers_table(const struct cilk_recording *recording, struct buf *out)
{
    buf_text(out, WORKER_COLUMNS "\tkind\tstate\tsteals\tsyncs\torphaned\torphaned_unmatched\t"
                                 "times_victim\n");
    for (uint32_t worker = 0; worker < recording->log_count; worker++) {
        const struct input *input = recording->logs[worker].input;
        const struct cilk_counts *counts = &recording->counts[worker];
        const enum cilk_state state = cilk_worker_state(recording, worker);
        const size_t own[] = {counts->records[CILK_STEAL], counts->records[CILK_SYNC],
                              counts->records[CILK_ORPHANED], counts->unmatched};
        worker_cells(out, (struct worker){worker, NO_THREAD}, input ? input->path : NULL);
        cell_text(out, cilk_thread_kind(recording, worker));
        cell_text(out, cilk_state_name(state));
        for (size_t i = 0; i < COUNT_OF(own); i++) {
            if (state != CILK_MISSING)
                cell_u64(out, own[i]);
            else
                cell_unknown(out);
        }
        cell_u64(out, counts->times_victim);
        row_end(out);
    }
}

static void cell_pedigree(struct buf *out, const char *key)
{
    cilk_add_pedigree(out, key);
    buf_char(out, '\t');
}

static void write_record(const void *model, size_t index, struct buf *out)
{
    const struct cilk_recording *recording = model;
    const struct cilk_record *record = recording->order[index];
    cell_u64(out, record->worker);
    cell_u64(out, record->line);
    cell_text(out, cilk_type_names[record->type]);
    cell_pedigree(out, record->key);
    if (record->type == CILK_STEAL)
        cell_u64(out, record->victim);
    else
        cell_unknown(out);
    const bool matched = record->matched || record->victim_line;
    cell_text(out, record->type == CILK_SYNC ? NULL : matched ? "yes" : "no");
    row_end(out);
}

struct content *cilk_records_table(struct env *env, const struct cilk_recording *recording,
                                   struct error *err)
{
    static const char header[] = "worker\tline\ttype\tpedigree\tvictim\tmatched\n";
    return rows_open(env, (struct rows){recording, header, write_record, recording->record_count},
                     err);
}

static void write_steal(const void *recording, size_t index, struct buf *out)
{
    const struct cilk_record *steal = cilk_record_at(recording, index);
    if (steal->type != CILK_STEAL)
        return;
    cell_u64(out, steal->worker);
    cell_u64(out, steal->line);
    cell_pedigree(out, steal->key);
    cell_u64(out, steal->victim);
    if (steal->victim_line)
        cell_u64(out, steal->victim_line);
    else
        cell_unknown(out);
    if (steal->orphan) {
        cell_text(out, steal->orphan->worker == steal->victim ? "victim" : "elsewhere");
        cell_u64(out, steal->orphan->worker);
        cell_u64(out, steal->orphan->line);
    } else {
        cell_text(out, "missing");
        cell_unknown(out);
        cell_unknown(out);
    }
    row_end(out);
}

struct content *cilk_steals_table(struct env *env, const struct cilk_recording *recording,
                                  struct error *err)
{
    static const char header[] =
        "thief\tline\tpedigree\tvictim\tvictim_line\torphaned\torphaned_worker\torphaned_line\n";
    return rows_open(env, (struct rows){recording, header, write_steal, recording->record_count},
                     err);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void cilk_matrix_table(const struct cilk_recording *recording, struct buf *out)
{
    buf_text(out, "thief\tvictim\tsteals\n");
    uint32_t *counts = array_new(CILK_MOST_FILES, 2 * sizeof *counts);
    out->failed |= !counts;
    for (uint32_t thief = 0; counts && thief < recording->log_count; thief++) {
        const struct cilk_log *log = &recording->logs[thief];
        uint32_t *victims = counts + CILK_MOST_FILES;
        size_t victim_count = 0;
        for (size_t i = 0; i < log->records.count; i++) {
            const struct cilk_record *record = &log->records.items[i];
            if (record->type == CILK_STEAL && counts[record->victim]++ == 0)
                victims[victim_count++] = record->victim;
        }
        array_sort(victims, victim_count, sizeof *victims, compare_numbers);
        for (size_t i = 0; i < victim_count; i++) {
            cell_u64(out, thief);
            cell_u64(out, victims[i]);
            cell_u64(out, counts[victims[i]]);
            row_end(out);
            counts[victims[i]] = 0;
        }
    }
    free(counts);
}

void cilk_matrix_picture(const struct cilk_recording *recording, struct buf *out)
{
    const uint32_t shown = cilk_shown_workers(recording);
    struct buf subtitle = {0};
    if (recording->workers)
        buf_printf(&subtitle, "Worker %u is the main thread", recording->workers - 1);
    struct heatmap map = {.title = "Steals",
                          .subtitle = subtitle.size ? buf_cstr(&subtitle) : NULL,
                          .if_empty = "Nothing was stolen.",
                          .rows = {"thief", shown},
                          .columns = {"victim", shown}};
    for (uint32_t thief = 0; thief < shown; thief++) {
        const struct cilk_log *log = &recording->logs[thief];
        for (size_t i = 0; i < log->records.count; i++)
            if (log->records.items[i].type == CILK_STEAL)
                heatmap_add(&map, thief, log->records.items[i].victim, 1);
    }
    heatmap_svg(&map, out);
    heatmap_release(&map);
    out->failed |= subtitle.failed;
    buf_release(&subtitle);
}

static void write_difference(const void *model, size_t index, struct buf *out)
{
    const struct cilk_comparison *comparison = model;
    const struct cilk_difference *difference = &comparison->differences.items[index];
    const struct cilk_record *const *steals = difference->steals;
    cell_pedigree(out, cilk_difference_key(difference));
    cell_text(out, !steals[1] ? "only here" : !steals[0] ? "only there" : "other workers");
    for (size_t side = 0; side < 2; side++) {
        if (!steals[side]) {
            buf_text(out, "\t\t\t");
            continue;
        }
        cell_u64(out, steals[side]->worker);
        cell_u64(out, steals[side]->victim);
        cell_u64(out, steals[side]->line);
    }
    row_end(out);
}

struct content *cilk_differences_table(struct env *env, const struct cilk_comparison *comparison,
                                       struct error *err)
{
    static const char header[] =
        "pedigree\tdifference\tthief\tvictim\tline\tother_thief\tother_victim\tother_line\n";
    return rows_open(
        env, (struct rows){comparison, header, write_difference, comparison->differences.count},
        err);
}
