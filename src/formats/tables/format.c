/* A table of numbers for each rank, as CSV, TSV or JSON lines. Logs have had their pick before. */
#include "formats/format.h"

#include "base/lines.h"
#include "base/words.h"
#include "formats/tables/dialect.h"
#include "formats/tables/series.h"
#include "run/file_names.h"
#include "run/worker_files.h"

/* Also in "loss.csv.3". */
static bool has_extension(struct str name, const char *list)
{
    return word_is_among(extension_of(without_last_number(name)), list);
}

static bool wants(struct str name)
{
    return has_extension(name, " csv tsv jsonl ndjson json dat txt out log ");
}

static bool holds(struct str name, struct str head)
{
    str_take(&head, UTF8_BOM);
    const struct dialect dialect = dialect_guess(head, false);
    struct str rest = head;
    take_whole_line(&rest);
    if (dialect.kind == DIALECT_JSON) /* one object alone holds settings */
        return dialect.has_rows && (has_extension(name, " jsonl ndjson ") ||
                                    (dialect.line == 1 && str_starts(rest, "{")));
    if (!has_extension(name, " csv tsv "))
        return dialect.has_rows && dialect.has_header && !has_extension(name, " json ");
    /* A job may have written only its header, or that may fill the head. */
    return dialect.has_rows || head.size == 0 || (dialect.has_header && !str_find(rest, "\n"));
}

static int add(struct finder *finder, const struct sibling_set *set, struct found **run,
               struct error *err)
{
    *run = worker_files_run(finder, "tables", set, err);
    if (!*run)
        return error_code(err);
    (*run)->selectors = SELECT_RANKS;
    (*run)->traits = set->kind == SIBLINGS_LABELLED   ? TRAIT_RANKS_LABELLED
                     : set->kind == SIBLINGS_ASSIGNED ? TRAIT_RANKS_ASSIGNED
                                                      : 0;
    for (size_t i = 0; i < set->count; i++)
        if (finder_add(finder, *run, set->items[i].path, set->items[i].rank, err) < 0)
            return error_code(err);
    return 0;
}

static int find(struct finder *finder, struct error *err)
{
    static const struct worker_files tables = {wants, holds, add};
    return worker_files_find(finder, &tables, err);
}

static int write_workers(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column more[] = {{"rows", COLUMN_U64}, {0}};
    const struct series *series = table_keep(out, tables_series(scope, err));
    if (!series)
        return error_code(err);
    table_worker_columns(out, more);
    for (size_t i = 0; i < series->worker_count; i++) {
        const struct series_worker *worker = &series->workers[i];
        if (!selection_has_rank(scope->selection, worker->id.rank))
            continue;
        table_worker(out, worker->id, worker->file);
        table_u64(out, stream_records(worker->stream));
        table_end_row(out);
    }
    return 0;
}

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct series *series = tables_series(scope, err);
    if (!series)
        return error_code(err);
    problems_join(out, &series->problems);
    memo_put(series);
    return problems_check(out, err);
}

const struct format tables_format = {
    .name = "tables",
    .title = "Metrics",
    .looks_for = "a table of numbers for each rank, as CSV, TSV or JSON lines",
    .find = find,
    .series = tables_series,
    .workers = write_workers,
    .problems = list_problems,
};
