#include "layout/folders/log.h"

#include "formats/logs/log.h"
#include "formats/logs/views.h"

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

int log_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    if (!(scope->run->traits & TRAIT_LOG))
        return 0;
    const struct log *log = scope->run->format->log(scope, err);
    if (!log)
        return error_code(err);
    problems_join(out, &log->problems);
    memo_put(log);
    return problems_check(out, err);
}

static const struct entry files[] = {
    {"all.log", "every line behind its [RANK], in time order", .open = open_all, .shareable = true},
    {"grouped.log", "lines that ranks share appear once, so the odd rank stands out",
     .open = open_grouped},
    {"errors.log", "errors and whole tracebacks, the earliest first", .open = open_errors},
    {"last.log", "who is missing, silent or stopped first, and each rank's last words",
     .render = render_last},
    {"follow.log", "as all.log, but it only grows, for tail -f", .follows = &log_follower},
    {0}};

const struct entry log_entries[] = {{.traits = TRAIT_LOG, .splice = files}, {0}};
