#include "views/cilk/views.h"

#include "base/escape.h"
#include "formats/cilk/find.h"
#include "views/check/problems.h"
#include "views/table/text.h"

enum {
    SHOWN_PROBLEMS = 10,
    SHOWN_WORKERS = 64
};

static void add_banner(const struct cilk_recording *const *recordings, size_t count,
                       struct buf *out)
{
    struct problems all = {0};
    for (size_t i = 0; i < count; i++)
        cilk_problems(recordings[i], &all);
    problems_banner(&all, out);
    problems_release(&all);
}

static void add_name(const struct cilk_recording *recording, struct buf *out)
{
    escape_plain(out, str_of(path_base(recording->run->folder)));
}

static void add_counts(const struct cilk_recording *recording, struct buf *out)
{
    const struct cilk_counts *total = &recording->total;
    buf_text(out, "Cilk recording ");
    add_name(recording, out);
    if (recording->workers)
        buf_printf(out, "\nWorkers: %u; the main thread is worker %u", recording->workers,
                   recording->workers - 1);
    else
        buf_text(out, "\nWorkers: unknown");
    buf_printf(out, "\nFiles: %u\nRecords: %zu (%zu Steal, %zu Orphaned, %zu Sync)\n",
               recording->log_count, recording->record_count, total->records[CILK_STEAL],
               total->records[CILK_ORPHANED], total->records[CILK_SYNC]);
    buf_printf(out,
               "Each Steal's Orphaned: %zu at the victim, %zu on another worker (which is "
               "normal), %zu missing\n",
               total->records[CILK_STEAL] - total->elsewhere - total->missing, total->elsewhere,
               total->missing);
    const enum cilk_completeness completeness = cilk_completeness(recording);
    if (completeness == CILK_INCOMPLETE)
        buf_printf(out, "Complete: no. Steals without an Orphaned: %zu; the reverse: %zu\n",
                   total->missing, recording->strays);
    else if (completeness == CILK_DAMAGED)
        buf_text(out, "Complete: unknown, because of the damage below\n");
    else
        buf_text(out, "Complete: yes, unless it was killed between parallel regions\n");
}

static void add_problems(const struct problems *problems, const char *heading, struct buf *out)
{
    if (problems->count)
        buf_printf(out, "\n%s:\n", heading);
    for (size_t i = 0; i < MIN(problems->count, SHOWN_PROBLEMS); i++) {
        buf_text(out, "  ");
        problem_format(&problems->items[i], out);
        buf_char(out, '\n');
    }
    if (problems->count > SHOWN_PROBLEMS)
        buf_printf(out, "  ... and %zu more in check/problems.tsv\n",
                   problems->count - SHOWN_PROBLEMS);
}

/* For the inside of a shell's single quotes, where a backslash stands for itself. */
static void add_quoted(struct str text, struct buf *out)
{
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\'' && text.data[i] != '\\')
            continue;
        escape_plain(out, (struct str){text.data + start, i - start});
        buf_text(out, text.data[i] == '\'' ? "'\\''" : "\\");
        start = i + 1;
    }
    escape_plain(out, str_from(text, start));
}

static void add_command(const struct cilk_recording *recording, struct buf *out)
{
    const uint32_t workers = recording->workers;
    buf_text(out, "  ");
    if (workers)
        buf_printf(out, "CILK_NWORKERS=%u ", workers);
    if (workers && recording->log_count != cilk_usual_files(workers))
        buf_printf(out, "CILK_MAX_USER_WORKERS=%u ", recording->log_count - workers + 1);
    buf_text(out, "CILK_REPLAY_LOG='replay/");
    add_quoted(cilk_prefix(recording->run), out);
    buf_text(out, "' PROGRAM\n");
}

static void add_replay(const struct cilk_recording *recording, struct buf *out)
{
    const struct problems *problems = recording->problems;
    const enum cilk_effect outlook = cilk_replay_outlook(recording);
    if (outlook == CILK_FATAL) {
        buf_text(out, "Replay: this set cannot replay.\n");
    } else {
        buf_printf(out, "Replay: %s. From this folder:\n",
                   outlook == CILK_RISKY   ? "replay/ loads, but replay may hang"
                   : outlook == CILK_FIXED ? "replay/ is ready; the original files are not"
                                           : "replay/ is ready");
        add_command(recording, out);
    }
    add_problems(&problems[CILK_FATAL], "Why it cannot replay", out);
    add_problems(&problems[CILK_RISKY], "Why replay may hang", out);
    add_problems(&problems[CILK_FIXED], "What replay/ mends", out);
    add_problems(&problems[CILK_HARMLESS], "Also", out);
}

static void add_workers(const struct cilk_recording *recording, uint32_t shown, struct buf *out)
{
    static const struct text_column columns[] = {{{"worker", COLUMN_U64}, 6},
                                                 {{"steals", COLUMN_U64}, 9, 1, .unknown = "?"},
                                                 {{"stolen from", COLUMN_U64}, 13, 1},
                                                 {{"syncs", COLUMN_U64}, 9, 1, .unknown = "?"},
                                                 {{""}, 0, 2},
                                                 {{""}, 0, 2}};
    static const char *const threads[] = {
        [CILK_MAIN_THREAD] = "main thread", [CILK_USER_THREAD] = "user thread"};
    buf_char(out, '\n');
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (uint32_t worker = 0; worker < MIN(shown, SHOWN_WORKERS); worker++) {
        const struct cilk_counts *counts = &recording->counts[worker];
        const enum cilk_state state = cilk_worker_state(recording, worker);
        table_u64(table, worker);
        table_u64_if(table, state != CILK_MISSING, counts->records[CILK_STEAL]);
        table_u64(table, counts->times_victim);
        table_u64_if(table, state != CILK_MISSING, counts->records[CILK_SYNC]);
        table_text(table, threads[cilk_thread_of(recording, worker)]);
        table_text(table, state == CILK_BUSY ? NULL : cilk_state_name(state));
        table_end_row(table);
    }
    text_table_end(&text);
    if (shown > SHOWN_WORKERS)
        buf_printf(out, "  ... and %u more in workers.tsv\n", shown - SHOWN_WORKERS);
}

int cilk_summary(const struct cilk_recording *recording, struct buf *out, struct error *err)
{
    const uint32_t shown = cilk_shown_workers(recording);
    add_banner(&recording, 1, out);
    add_counts(recording, out);
    add_replay(recording, out);
    add_workers(recording, shown, out);
    const int result = cilk_matrix_text(recording, out, err);
    buf_text(out, "\nThe logs have no times: records.tsv is in pedigree order, which is not the "
                  "order of events.\n");
    return result;
}

static void add_steal(const struct cilk_recording *recording, const struct cilk_record *steal,
                      struct buf *out)
{
    buf_text(out, "  in ");
    add_name(recording, out);
    if (!steal->line) {
        buf_text(out, ": not stolen\n");
        return;
    }
    buf_printf(out, ": worker %u stole it from worker %u (", steal->worker, steal->victim);
    escape_plain(out, str_of(recording->logs[steal->worker].input->path));
    buf_printf(out, ", line %u)\n", steal->line);
}

static int add_divergence(const struct cilk_comparison *comparison, struct buf *out,
                          struct error *err)
{
    struct cilk_reader reader = {0};
    const struct cilk_difference first = cilk_difference_at(comparison, &reader, 0);
    buf_text(out, "In pedigree order, the schedules first part at ");
    cilk_add_pedigree(out, first.key);
    buf_printf(out, " (equal steals before it: %zu):\n", comparison->same_before);
    const size_t *only = comparison->only;
    for (size_t side = 0; side < 2; side++)
        add_steal(comparison->sides[side], &first.steals[side], out);
    buf_printf(out, "\nSteals:\n%9zu the same in both\n%9zu with another thief or victim\n",
               comparison->same, comparison->difference_count - only[0] - only[1]);
    for (size_t side = 0; side < 2; side++) {
        buf_printf(out, "%9zu only in ", only[side]);
        add_name(comparison->sides[side], out);
        buf_char(out, '\n');
    }
    buf_text(out, "differences.tsv has all that differ.\n");
    return cilk_reader_close(&reader, err);
}

int cilk_comparison_summary(const struct cilk_comparison *comparison, struct buf *out,
                            struct error *err)
{
    const struct cilk_recording *const *sides = comparison->sides;
    add_banner(sides, sides[0] == sides[1] ? 1 : 2, out);
    buf_text(out, "Cilk recording ");
    add_name(sides[0], out);
    buf_text(out, " against ");
    add_name(sides[1], out);
    buf_char(out, '\n');
    if (sides[0]->workers && sides[1]->workers && sides[0]->workers != sides[1]->workers)
        buf_printf(out, "They have %u and %u workers, so their main threads differ in number.\n",
                   sides[0]->workers, sides[1]->workers);
    if (comparison->difference_count)
        return add_divergence(comparison, out, err);
    buf_printf(out, "The schedules are the same. Steals: %zu\n", comparison->same);
    return 0;
}
