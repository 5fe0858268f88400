#include "formats/logs/find.h"
#include "formats/logs/log.h"
#include "formats/logs/views.h"
#include "layout/run_type.h"

static struct content *open_all(const struct place *place, struct error *err)
{
    return all_log_open(&place->scope, err);
}

static struct content *open_grouped(const struct place *place, struct error *err)
{
    return grouped_log_open(&place->scope, err);
}

static struct content *open_errors(const struct place *place, struct error *err)
{
    return errors_log_open(&place->scope, err);
}

static int render_last(const struct place *place, struct buf *out, struct error *err)
{
    return last_log_render(&place->scope, out, err);
}

static int render_workers(const struct place *place, struct buf *out, struct error *err)
{
    return log_workers_table(&place->scope, out, err);
}

static int find_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct log *log = log_get(scope, err);
    if (!log)
        return error_code(err);
    problems_join(out, &log->problems);
    memo_put(log);
    return problems_check(out, err);
}

static const struct entry entries[] = {
    {"all.log", "every line behind its [RANK], in time order", .open = open_all, .shareable = true},
    {"grouped.log", "lines that ranks share appear once, so the odd rank stands out",
     .open = open_grouped},
    {"errors.log", "errors and whole tracebacks, the earliest first", .open = open_errors},
    {"last.log", "who is missing, silent or stopped first, and each rank's last words",
     .render = render_last},
    {"follow.log", "as all.log, but it only grows, for tail -f", .follows = &log_follower},
    {0}};

const struct run_type logs_run_type = {
    .name = "logs",
    .title = "Per-rank logs",
    .looks_for = "text files whose names differ in one number, and the output of Open MPI, "
                 "torchrun, glog and HPCToolkit; -o logs=out.%r.txt names others",
    .find = logs_find,
    .entries = entries,
    .workers = render_workers,
    .problems = find_problems,
};
