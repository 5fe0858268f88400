#include "analysis/steps/steps.h"

#include "analysis/scope.h"
#include "analysis/trace/cursor.h"
#include "base/hash.h"

#include <stdlib.h>

enum {
    LEAST_EXCESS_IN_A_STEP = 20 /* a function is named if it exceeds by this part of the step */
};

struct frame_owner {
    uint32_t name; /* the innermost function of the program, or else the innermost call */
    bool is_own, waits;
};

/* The ranks are read twice: to add up each function's time in a step, and to compare with that. */
struct pass {
    const struct timeline *timeline;
    struct step_costs *costs;
    size_t
        *first_rows; /* by worker of the trace; its rows follow each other until they are sorted */
    struct map totals; /* from a step and a function to the time of all ranks */
    struct map ranks;  /* from a step to how many ranks have it */
    bool compares, failed;

    /* Of the rank that is being read: */
    struct step_cost *row, *end;
    int64_t since;
    ARRAY(struct frame_owner) stack;
    struct map own; /* from a function to its time in `row` */
};

static uint64_t total_key(const struct step_cost *row, uint64_t function)
{
    return hash_u64((uint64_t)row->number, function);
}

static void add_to(struct pass *pass, struct map *map, uint64_t key, uint64_t amount)
{
    uint64_t *sum = map_put(map, key);
    if (sum)
        *sum += amount;
    pass->failed |= !sum;
}

static void choose_function(const struct pass *pass, struct step_cost *row)
{
    const uint64_t others = *map_find(&pass->ranks, (uint64_t)row->number) - 1;
    double most = (double)(row->end - row->start) / LEAST_EXCESS_IN_A_STEP;
    for (size_t i = 0; others && i < pass->own.capacity; i++) {
        const struct map_slot *own = &pass->own.slots[i];
        const uint64_t *total =
            own->used ? map_find(&pass->totals, total_key(row, own->key)) : NULL;
        const double excess =
            total ? (double)own->value - (double)(*total - own->value) / (double)others : 0;
        if (excess > most) {
            most = excess;
            row->function = (uint32_t)own->key;
        }
    }
}

static void end_step(struct pass *pass)
{
    if (pass->compares)
        choose_function(pass, pass->row);
    for (size_t i = 0; !pass->compares && i < pass->own.capacity; i++)
        if (pass->own.slots[i].used)
            add_to(pass, &pass->totals, total_key(pass->row, pass->own.slots[i].key),
                   pass->own.slots[i].value);
    map_clear(&pass->own);
    pass->row++;
}

static struct frame_owner innermost(const struct pass *pass)
{
    return pass->stack.count ? pass->stack.items[pass->stack.count - 1]
                             : (struct frame_owner){STRTAB_NONE};
}

static void advance(struct pass *pass, int64_t until)
{
    const struct frame_owner owner = innermost(pass);
    while (pass->row < pass->end) {
        const int64_t from = MAX(pass->since, pass->row->start), to = MIN(until, pass->row->end);
        if (from < to && owner.waits)
            pass->row->waiting += pass->compares ? 0 : to - from;
        else if (from < to && owner.name != STRTAB_NONE)
            add_to(pass, &pass->own, owner.name, (uint64_t)(to - from));
        if (until < pass->row->end)
            break;
        end_step(pass);
    }
    pass->since = until;
}

static void take_event(struct pass *pass, const struct event *event)
{
    if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
        return;
    advance(pass, event->time);
    if (event->kind == EVENT_LEAVE) {
        pass->stack.count -= pass->stack.count > 0;
        return;
    }
    const struct call_type call = trace_call(pass->timeline->trace, event->name);
    const bool is_own = call.kind == CALL_WORK && call.paradigm == PARADIGM_NONE;
    struct frame_owner owner = innermost(pass);
    owner.name = is_own || !owner.is_own ? event->name : owner.name;
    owner.is_own |= is_own;
    owner.waits |= call_communicates(call.kind);
    pass->failed |= !ARRAY_PUSH(&pass->stack, owner);
}

/* Sets `row` and `end` to the worker's rows. */
static void find_rows(struct pass *pass, size_t worker)
{
    const size_t first = pass->first_rows[worker];
    struct step_cost *const rows = pass->costs->rows.items + first;
    const uint32_t rank = pass->timeline->trace->workers[worker].id.rank;
    size_t count;
    BISECT(count, pass->costs->rows.count - first, rows[count].rank == rank);
    pass->row = rows;
    pass->end = rows + count;
}

static int read_rank(struct pass *pass, size_t worker, struct error *err)
{
    find_rows(pass, worker);
    pass->stack.count = 0;
    pass->since = INT64_MIN;
    struct cursor cursor;
    cursor_open(&cursor, pass->timeline, worker);
    int status = 0;
    while (pass->row < pass->end && (status = cursor_next(&cursor, err)) > 0)
        for (size_t i = 0; i < cursor.batch.count; i++)
            take_event(pass, &cursor.batch.items[i]);
    cursor_close(&cursor);
    advance(pass, INT64_MAX);
    return pass->failed ? FAIL_MEMORY(err) : MIN(status, 0);
}

static void list_steps(struct pass *pass, size_t worker)
{
    const struct timeline *timeline = pass->timeline;
    const struct window window = timeline_window(timeline, worker);
    size_t count;
    const struct step *steps =
        trace_steps_of(timeline->trace, timeline->trace->workers[worker].id.rank, &count);
    pass->first_rows[worker] = pass->costs->rows.count;
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &steps[i];
        if (!selection_has_step(&timeline->selection, step->number) || step->start >= window.to ||
            step->end < window.from || window.from >= window.to)
            continue;
        const struct step_cost row = {
            .number = step->number,
            .start = timeline_ns(timeline, worker, MAX(step->start, window.from)),
            .end = timeline_ns(timeline, worker, MIN(step->end, window.to)),
            .rank = step->rank,
            .function = STRTAB_NONE};
        pass->failed |= !ARRAY_PUSH(&pass->costs->rows, row);
        add_to(pass, &pass->ranks, (uint64_t)step->number, 1);
    }
}

/* Work between two steps counts towards the one before. */
static int add_charge(void *arg, const struct charge *charge, struct error *err)
{
    (void)err;
    struct pass *pass = arg;
    find_rows(pass, charge->worker);
    size_t at;
    BISECT(at, (size_t)(pass->end - pass->row), pass->row[at].start <= charge->at);
    if (pass->row < pass->end)
        pass->row[at ? at - 1 : 0].caused += charge->short_term + charge->long_term;
    return 0;
}

static int by_step(const void *left, const void *right)
{
    const struct step_cost *a = left, *b = right;
    if (a->number != b->number)
        return COMPARE(a->number, b->number);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->start, b->start);
}

static int measure(struct pass *pass, struct error *err)
{
    const struct timeline *timeline = pass->timeline;
    for (size_t i = 0; i < timeline->worker_count; i++)
        list_steps(pass, timeline->workers[i]);
    if (pass->failed)
        return FAIL_MEMORY(err);
    if (!pass->costs->rows.count)
        return 0;
    for (int round = 0; round < 2; round++) {
        pass->compares = round == 1;
        for (size_t i = 0; i < timeline->worker_count; i++)
            if (read_rank(pass, timeline->workers[i], err) < 0)
                return error_code(err);
    }
    return causes_visit(pass->costs->efficiency->causes, add_charge, pass, err);
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct step_costs *costs = value;
    costs->efficiency = scope_efficiency(arg, err);
    if (!costs->efficiency)
        return error_code(err);
    struct pass pass = {efficiency_causes_timeline(costs->efficiency), costs};
    pass.first_rows = array_new(pass.timeline->trace->worker_count, sizeof *pass.first_rows);
    const int result = pass.first_rows ? measure(&pass, err) : FAIL_MEMORY(err);
    array_sort(costs->rows.items, costs->rows.count, sizeof *costs->rows.items, by_step);
    free(pass.first_rows);
    free(pass.stack.items);
    map_release(&pass.totals);
    map_release(&pass.ranks);
    map_release(&pass.own);
    *cost = costs->rows.capacity * sizeof *costs->rows.items;
    return result;
}

static void release(void *value)
{
    struct step_costs *costs = value;
    free(costs->rows.items);
    memo_put(costs->efficiency);
}

const struct step_costs *step_costs_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct step_costs), build, release};
    return scope_memo(scope, &type, err);
}
