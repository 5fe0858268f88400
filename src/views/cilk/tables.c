#include "views/cilk/views.h"

int cilk_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"kind"},
                                            {"state"},
                                            {"steals", COLUMN_U64},
                                            {"syncs", COLUMN_U64},
                                            {"orphaned", COLUMN_U64},
                                            {"orphaned_unmatched", COLUMN_U64},
                                            {"times_victim", COLUMN_U64},
                                            {0}};
    const struct cilk_recording *recording = table_keep(out, cilk_recording_get(scope, err));
    if (!recording)
        return error_code(err);
    table_worker_columns(out, columns);
    for (uint32_t worker = 0; worker < recording->log_count; worker++) {
        const struct input *input = recording->logs[worker].input;
        const struct cilk_counts *counts = &recording->counts[worker];
        const enum cilk_state state = cilk_worker_state(recording, worker);
        const size_t own[] = {counts->records[CILK_STEAL], counts->records[CILK_SYNC],
                              counts->records[CILK_ORPHANED], counts->unmatched};
        table_worker(out, (struct worker){worker, NO_THREAD}, input ? input->path : NULL);
        table_text(out, cilk_thread_name(cilk_thread_of(recording, worker)));
        table_text(out, cilk_state_name(state));
        for (size_t i = 0; i < COUNT_OF(own); i++)
            table_u64_if(out, state != CILK_MISSING, own[i]);
        table_u64(out, counts->times_victim);
        table_end_row(out);
    }
    return 0;
}

static void pedigree_cell(struct table *out, const char *key)
{
    cilk_add_pedigree(table_draft(out), key);
    table_add_draft(out);
}

static void record_row(const struct cilk_record *record, struct table *out)
{
    table_u64(out, record->worker);
    table_u64(out, record->line);
    table_text(out, cilk_type_names[record->type]);
    pedigree_cell(out, record->key);
    table_u64_if(out, record->type == CILK_STEAL, record->victim);
    table_bool_if(out, record->type != CILK_SYNC, record->matched || record->victim_line);
    table_end_row(out);
}

int cilk_records_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"worker", COLUMN_U64}, {"line", COLUMN_U64},     {"type"}, {"pedigree"},
        {"victim", COLUMN_U64}, {"matched", COLUMN_BOOL}, {0}};
    const struct cilk_recording *recording = table_keep(out, cilk_recording_get(scope, err));
    if (!recording)
        return error_code(err);
    table_columns(out, columns);
    struct cilk_cursor cursor = {recording, CILK_BY_PEDIGREE};
    for (uint64_t i; table_next_part(out, recording->record_count, &i);)
        record_row(cilk_record_at(&cursor, i), out);
    return cilk_cursor_close(&cursor, err);
}

static void steal_row(const struct cilk_record *steal, struct table *out)
{
    if (steal->type != CILK_STEAL)
        return;
    table_u64(out, steal->worker);
    table_u64(out, steal->line);
    pedigree_cell(out, steal->key);
    table_u64(out, steal->victim);
    table_u64_if(out, steal->victim_line, steal->victim_line);
    if (steal->orphan_line) {
        table_text(out, steal->orphan_worker == steal->victim ? "victim" : "elsewhere");
        table_u64(out, steal->orphan_worker);
        table_u64(out, steal->orphan_line);
    } else {
        table_text(out, "missing");
    }
    table_end_row(out);
}

int cilk_steals_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"thief", COLUMN_U64},           {"line", COLUMN_U64},          {"pedigree"},
        {"victim", COLUMN_U64},          {"victim_line", COLUMN_U64},   {"orphaned"},
        {"orphaned_worker", COLUMN_U64}, {"orphaned_line", COLUMN_U64}, {0}};
    const struct cilk_recording *recording = table_keep(out, cilk_recording_get(scope, err));
    if (!recording)
        return error_code(err);
    table_columns(out, columns);
    struct cilk_cursor cursor = {recording, CILK_BY_WORKER};
    for (uint64_t i; table_next_part(out, recording->record_count, &i);)
        steal_row(cilk_record_at(&cursor, i), out);
    return cilk_cursor_close(&cursor, err);
}

static void difference_row(struct cilk_difference difference, struct table *out)
{
    const struct cilk_record *steals = difference.steals;
    pedigree_cell(out, difference.key);
    table_text(out, !steals[1].line   ? "only here"
                    : !steals[0].line ? "only there"
                                      : "other workers");
    for (size_t side = 0; side < 2; side++) {
        const struct cilk_record *steal = &steals[side];
        table_u64_if(out, steal->line, steal->worker);
        table_u64_if(out, steal->line, steal->victim);
        table_u64_if(out, steal->line, steal->line);
    }
    table_end_row(out);
}

int cilk_differences_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"pedigree"},
                                            {"difference"},
                                            {"thief", COLUMN_U64},
                                            {"victim", COLUMN_U64},
                                            {"line", COLUMN_U64},
                                            {"other_thief", COLUMN_U64},
                                            {"other_victim", COLUMN_U64},
                                            {"other_line", COLUMN_U64},
                                            {0}};
    const struct cilk_comparison *comparison = table_keep(out, cilk_comparison_get(scope, err));
    if (!comparison)
        return error_code(err);
    table_columns(out, columns);
    struct cilk_reader reader = {0};
    for (uint64_t i; table_next_part(out, comparison->difference_count, &i);)
        difference_row(cilk_difference_at(comparison, &reader, i), out);
    return cilk_reader_close(&reader, err);
}
