#include "formats/tables/series.h"

#include "base/map.h"
#include "formats/tables/parse.h"
#include "formats/tables/roles.h"
#include "index/parts.h"

#include <math.h>
#include <stdlib.h>

#define EARLIEST_WALL_CLOCK 1e9 /* in seconds: September 2001 */

struct table_model {
    struct series series;
    struct streams streams;
};

struct loading {
    const struct scope *scope;
    struct series *series;
    enum series_order best_order;
    struct file_facts *files; /* by input */
    bool has_noted_limit;
};

static struct part_source source_of(void *arg, size_t index)
{
    const struct loading *loading = arg;
    return part_of_input(&loading->scope->run->inputs[index].file);
}

static int write_part(void *arg, struct part_draft *draft, struct error *err)
{
    const struct loading *loading = arg;
    struct env *env = loading->scope->env;
    const struct input *input = &loading->scope->run->inputs[draft->index].file;
    struct problems problems = {0};
    /* Any day will do for stamps without one, if it is the same for all files. */
    struct row_writer rows = {spool_writer(draft->spool, draft->first_place, err),
                              input->path,
                              {&env->options->zone, HALF_YEAR},
                              loading->best_order,
                              &problems};
    rows_begin(&rows);
    const int result =
        rows.out ? table_file_parse(&env->files, input, &rows, err) : error_code(err);
    buf_add(&draft->metadata, &rows.facts, sizeof rows.facts);
    strtab_pack(&rows.names, &draft->metadata);
    for (size_t i = 0; i < rows.columns.count; i++)
        buf_char(&draft->metadata, (char)(rows.columns.items[i].numbers != 0));
    problems_pack(&problems, &draft->metadata);
    draft->metadata.failed |= problems.failed;
    problems_release(&problems);
    rows_release(&rows);
    return result;
}

static uint32_t place_of(struct loading *loading, struct str name, const char *file, bool *failed)
{
    struct series *series = loading->series;
    if (strtab_find(&series->names, name) != STRTAB_NONE)
        return strtab_find(&series->names, name);
    if (series->columns.count < MOST_SERIES_COLUMNS) {
        *failed |= !ARRAY_PUSH(&series->columns, column_of_name(name)) ||
                   strtab_add(&series->names, name) == STRTAB_NONE;
        return *failed ? NO_COLUMN : strtab_count(&series->names) - 1;
    }
    if (!loading->has_noted_limit)
        problems_add(&series->problems, SEVERITY_ERROR, file, NOWHERE,
                     "brings the columns to more than %d, the limit; further ones are left out",
                     MOST_SERIES_COLUMNS);
    loading->has_noted_limit = true;
    return NO_COLUMN;
}

/* A clock that falls in every fourth row is a duration, and in a table that of a step. */
static bool has_clock(const struct file_facts *facts)
{
    return facts->clock_column != NO_COLUMN && facts->clock_falls * 4 < facts->rows;
}

static void read_part(void *arg, size_t index, struct part *part)
{
    struct loading *loading = arg;
    struct series *series = loading->series;
    struct series_worker *worker = &series->workers[index];
    struct file_facts *facts = &loading->files[index];
    struct unpacker *in = &part->metadata;
    struct strtab names = {0};
    unpack(in, facts, sizeof *facts);
    strtab_unpack(&names, in);
    in->failed |= part->stream_count != 1 || facts->order > loading->best_order;
    worker->places.count = 0;
    for (uint32_t i = 0; !in->failed && i < strtab_count(&names); i++) {
        struct str name = strtab_get(&names, i);
        const bool has_numbers = unpack_bool(in);
        const bool is_rank = str_is(name, "rank"); /* all.tsv has a column of that name */
        const uint32_t place = is_rank && facts->stated_rank != NO_STATED_RANK
                                   ? NO_COLUMN
                                   : place_of(loading, is_rank ? STR("rank_in_file") : name,
                                              worker->file, &in->failed);
        in->failed |= !ARRAY_PUSH(&worker->places, place);
        if (place == NO_COLUMN)
            continue;
        struct series_column *column = &series->columns.items[place];
        column->has_numbers |= has_numbers;
        if (i == facts->step_column)
            column->role = ROLE_STEP;
        else if (i == facts->clock_column)
            column->role = has_clock(facts) ? ROLE_CLOCK : ROLE_STEP_TIME;
    }
    struct problems problems = {0};
    problems_unpack(&problems, in);
    problems_join(&series->problems, &problems);
    problems_release(&problems);
    strtab_release(&names);
}

/* The best order that all files with rows allow. */
static enum series_order common_order(const struct loading *loading)
{
    bool clocks = true, steps = true;
    for (size_t i = 0; i < loading->series->worker_count; i++) {
        const struct file_facts *facts = &loading->files[i];
        clocks &= !facts->rows || has_clock(facts);
        steps &= !facts->rows || facts->step_column != NO_COLUMN;
    }
    loading->series->has_steps = steps;
    return clocks ? ORDER_BY_TIME : steps ? ORDER_BY_STEP : ORDER_BY_RANK;
}

static int load(struct table_model *model, struct loading *loading, struct error *err)
{
    const struct run *run = loading->scope->run;
    const struct parts_recipe recipe = {run_slot(run, "rows") + loading->best_order,
                                        zone_hash(&loading->scope->env->options->zone),
                                        run->input_count,
                                        loading,
                                        source_of,
                                        .write = write_part,
                                        .read = read_part};
    streams_release(&model->streams);
    problems_release(&model->series.problems);
    loading->has_noted_limit = false;
    return parts_get(&model->streams, loading->scope->env, &recipe, err);
}

/* Each file is keyed as well as it can be. Only if they differ in that are they read again. */
static int load_in_order(struct table_model *model, struct loading *loading, struct error *err)
{
    if (load(model, loading, err) < 0)
        return error_code(err);
    model->series.order = loading->best_order = common_order(loading);
    for (size_t i = 0; i < model->series.worker_count; i++)
        if (loading->files[i].rows && loading->files[i].order != model->series.order)
            return load(model, loading, err);
    return 0;
}

/* Ranks that the files state count if each has one, and they differ as the names do. */
static int states_ranks(const struct loading *loading, struct error *err)
{
    const struct run *run = loading->scope->run;
    struct map seen = {0};
    int result = !(run->traits & TRAIT_RANKS_LABELLED);
    for (size_t i = 0; result > 0 && i < run->input_count; i++) {
        const int64_t stated = loading->files[i].stated_rank;
        uint64_t *named = map_put(&seen, (uint64_t)stated);
        if (!named) {
            result = FAIL_MEMORY(err);
            break;
        }
        result =
            stated >= 0 && stated < UINT32_MAX && (!*named || *named == run->inputs[i].role + 1ULL);
        *named = run->inputs[i].role + 1ULL;
    }
    map_release(&seen);
    return result;
}

static int by_rank(const void *left, const void *right)
{
    const struct series_worker *a = left, *b = right;
    return a->id.rank != b->id.rank ? COMPARE(a->id.rank, b->id.rank)
                                    : COMPARE(a->stream, b->stream);
}

static int name_workers(struct table_model *model, const struct loading *loading, struct error *err)
{
    struct series *series = &model->series;
    const struct run *run = loading->scope->run;
    const int stated = states_ranks(loading, err);
    series->start = series->end = NAN;
    for (size_t i = 0; i < series->worker_count; i++) {
        const struct file_facts *facts = &loading->files[i];
        series->workers[i].id = (struct worker){
            stated > 0 ? (uint32_t)facts->stated_rank : run->inputs[i].role, NO_THREAD};
        series->workers[i].stream = &model->streams.items[i];
        if (series->order == ORDER_BY_TIME) {
            series->start = fmin(series->start, facts->start);
            series->end = fmax(series->end, facts->end);
        }
    }
    series->since_1970 = series->start > EARLIEST_WALL_CLOCK &&
                         series->end < (double)date_time(LAST_YEAR, 1, 1) / (double)SECOND;
    array_sort(series->workers, series->worker_count, sizeof *series->workers, by_rank);
    for (size_t i = 1; i < series->worker_count; i++)
        if (series->workers[i].id.rank == series->workers[i - 1].id.rank)
            series->workers[i].id.twin = series->workers[i - 1].id.twin + 1;
    if (stated == 0 && run->traits & TRAIT_RANKS_ASSIGNED)
        problems_add(&series->problems, SEVERITY_NOTE, "", NOWHERE,
                     "neither the names nor a column called rank give the ranks, so they are "
                     "assigned; see workers.tsv");
    return stated < 0 ? stated : problems_check(&series->problems, err);
}

static int build_model(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct table_model *model = value;
    struct series *series = &model->series;
    const size_t count = scope->run->input_count;
    struct loading loading = {scope, series, ORDER_BY_TIME,
                              array_new(count, sizeof *loading.files)};
    series->workers = array_new(count, sizeof *series->workers);
    series->worker_count = series->workers ? count : 0;
    for (size_t i = 0; i < series->worker_count; i++)
        series->workers[i].file = scope->run->inputs[i].file.path;
    int result =
        series->workers && loading.files ? load_in_order(model, &loading, err) : FAIL_MEMORY(err);
    if (result == 0)
        result = name_workers(model, &loading, err);
    free(loading.files);
    series->identity = scope->run->version;
    *cost = streams_cost(&model->streams) + strtab_cost(&series->names) +
            problems_cost(&series->problems);
    for (size_t i = 0; i < series->worker_count; i++)
        *cost += sizeof *series->workers + series->workers[i].places.capacity * sizeof(uint32_t);
    if (result == 0)
        env_report(scope->env, &series->problems);
    return result;
}

static void release_model(void *value)
{
    struct table_model *model = value;
    series_release(&model->series);
    streams_release(&model->streams);
}

const struct series *tables_series(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct table_model), build_model, release_model};
    return run_memo(scope, &type, err);
}
