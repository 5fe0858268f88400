#include "formats/flight/flight.h"

#include "formats/flight/dump.h"

static int write_workers(const struct scope *scope, struct table *out, struct error *err)
{
    (void)err;
    const struct run *run = scope->run;
    table_worker_columns(out, NULL);
    uint32_t twin = 0;
    for (size_t i = 0; i < run->input_count && run->inputs[i].role < MOST_FLIGHT_RANKS; i++) {
        twin = i && run->inputs[i].role == run->inputs[i - 1].role ? twin + 1 : 0;
        table_worker(out, (struct worker){run->inputs[i].role, NO_THREAD, twin},
                     run->inputs[i].file.path);
        table_end_row(out);
    }
    return 0;
}

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct history *history = flight_history(scope, err);
    if (!history)
        return error_code(err);
    problems_join(out, &history->problems);
    memo_put(history);
    return problems_check(out, err);
}

const struct format flight_format = {
    .name = "flight",
    .title = "Flight recorder",
    .looks_for = "PyTorch's dumps of collectives, pickled or JSON, with the rank in their names",
    .find = flight_find,
    .history = flight_history,
    .workers = write_workers,
    .problems = list_problems,
};
