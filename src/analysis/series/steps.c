#include "analysis/series/steps.h"

#include "base/hash.h"
#include "formats/format.h"
#include "index/sorter.h"
#include "index/spool.h"

#include <stdlib.h>

#define SIGN_BIT (UINT64_C(1) << 63)

struct sorting {
    const struct series *series;
    unsigned roles;
    struct sorter *sorter;
    uint64_t serial;
};

static int add_row(void *arg, const struct series_worker *worker, const struct series_row *row,
                   struct error *err)
{
    struct sorting *sorting = arg;
    struct str cells = row->cells;
    for (struct series_cell cell; series_cell_take(worker, &cells, &cell);) {
        if (!cell.is_number ||
            !(sorting->roles >> sorting->series->columns.items[cell.column].role & 1))
            continue;
        const struct sort_key key = {(uint64_t)row->at.step ^ SIGN_BIT, cell.column,
                                     worker->id.rank, sorting->serial++};
        char *room = sorter_add(sorting->sorter, &key, sizeof cell.value, err);
        if (!room)
            return error_code(err);
        memcpy(room, &cell.value, sizeof cell.value);
    }
    return 0;
}

/* `repeats` is how many values the last rank has so far. */
static void add_value(struct step_values *values, uint32_t rank, double value, uint64_t *repeats)
{
    if (!values->rank_count || values->ranks[values->rank_count - 1].rank != rank) {
        values->ranks[values->rank_count++] = (struct rank_value){rank};
        *repeats = 0;
    }
    struct rank_value *own = &values->ranks[values->rank_count - 1];
    own->value += (value - own->value) / (double)++*repeats;
    spread_add(&values->spread, rank, value);
}

static int visit_sorted(struct sorter *sorter, struct rank_value *room, step_visitor *visit,
                        void *arg, struct error *err)
{
    struct sorted next;
    int more = sorter_next(sorter, &next, err);
    while (more > 0) {
        const struct sort_key first = next.key;
        struct step_values values = {(int64_t)(first.group ^ SIGN_BIT), (uint32_t)first.time,
                                     .ranks = room};
        for (uint64_t repeats = 0;
             more > 0 && next.key.group == first.group && next.key.time == first.time;
             more = sorter_next(sorter, &next, err)) {
            double value;
            memcpy(&value, next.bytes.data, sizeof value);
            if (isfinite(value))
                add_value(&values, (uint32_t)next.key.tie, value, &repeats);
            else
                values.not_finite++;
        }
        if (more >= 0 && visit(arg, &values, err) < 0)
            return error_code(err);
    }
    return more;
}

int series_each_step(const struct scope *scope, const struct series *series, unsigned roles,
                     step_visitor *visit, void *arg, struct error *err)
{
    struct sorting sorting = {series, roles,
                              sorter_new(scope->env, scope->env->options->memory / 4, err)};
    if (!sorting.sorter)
        return error_code(err);
    struct rank_value *room = array_new(series->worker_count, sizeof *room);
    int result = room ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < series->worker_count; i++)
        if (selection_has_rank(scope->selection, series->workers[i].id.rank))
            result = series_each_row(scope->env, &series->workers[i], add_row, &sorting, err);
    if (result == 0)
        result = sorter_finish(sorting.sorter, err);
    if (result == 0)
        result = visit_sorted(sorting.sorter, room, visit, arg, err);
    sorter_free(sorting.sorter);
    free(room);
    return result;
}

struct request {
    const struct scope *scope;
    const struct series *series;
};

static int write_record(void *writer, struct step_values *values, struct error *err)
{
    const struct spread *spread = &values->spread;
    const struct step_record record = {values->step,
                                       values->not_finite,
                                       spread_mean(spread),
                                       spread->count ? spread->min : NAN,
                                       spread->count ? spread->max : NAN,
                                       values->column,
                                       (uint32_t)values->rank_count,
                                       spread->min_rank,
                                       spread->max_rank};
    return spool_add(writer, record.step, (struct str){(const char *)&record, sizeof record}, err);
}

static int write_steps(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    (void)metadata;
    const struct request *request = arg;
    struct spool_writer *writer = spool_writer(spool, 0, err);
    return writer ? series_each_step(request->scope, request->series, ~(1U << ROLE_STEP),
                                     write_record, writer, err)
                  : error_code(err);
}

static bool is_one_stream(void *arg, const struct streams *streams)
{
    (void)arg;
    return streams->count == 1;
}

static int build_steps(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct series_steps *steps = value;
    steps->series = scope->run->format->series(scope, err);
    if (!steps->series)
        return error_code(err);
    struct request request = {scope, steps->series};
    const struct spool_recipe recipe = {
        hash_u64(run_slot(scope->run, "steps"), selection_hash(scope->selection)),
        steps->series->identity, &request, write_steps, is_one_stream};
    const int result = spool_get(&steps->streams, scope->env, &recipe, err);
    *cost = streams_cost(&steps->streams);
    return result;
}

static void release_steps(void *value)
{
    struct series_steps *steps = value;
    streams_release(&steps->streams);
    memo_put(steps->series);
}

const struct series_steps *series_steps_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct series_steps), build_steps, release_steps};
    return scope_memo(scope, &type, err);
}

int series_steps_read(struct env *env, const struct series_steps *steps, size_t part,
                      void (*visit)(void *arg, const struct step_record *record), void *arg,
                      struct error *err)
{
    struct span_reader reader = {env, steps->streams.items, part + 1};
    const char *bytes = span_read(&reader, part, err);
    struct step_record record;
    for (size_t at = 0; bytes && at + sizeof record <= reader.span.length; at += sizeof record) {
        memcpy(&record, bytes + at, sizeof record);
        if (record.column < steps->series->columns.count)
            visit(arg, &record);
    }
    const int result = bytes ? 0 : error_code(err);
    span_reader_release(&reader);
    return result;
}
