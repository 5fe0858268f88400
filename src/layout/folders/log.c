#include "layout/folders/log.h"

#include "merge/one_pass.h"
#include "views/logs/views.h"

typedef struct content *log_view(const struct scope *scope, const struct log *log,
                                 struct error *err);

static struct content *open_view(const struct scope *scope, log_view *view, struct error *err)
{
    const struct log *log = scope->run->format->log(scope, err);
    struct content *content = log ? view(scope, log, err) : NULL;
    memo_put(log);
    return content;
}

static struct content *open_all(const struct place *place, struct error *err)
{
    return open_view(&place->scope, all_log_open, err);
}

static int send_all(const struct place *place, struct sink *sink, struct error *err)
{
    const struct scope *scope = &place->scope;
    if (!scope->run->format->log_heads || !one_pass_suits(scope))
        return 0;
    const struct log *heads = scope->run->format->log_heads(scope, err);
    if (!heads)
        return error_code(err);
    const int result = heads->scanner ? all_log_send(scope, heads, sink, err) : 0;
    memo_put(heads);
    return result;
}

static struct content *open_grouped(const struct place *place, struct error *err)
{
    return open_view(&place->scope, grouped_log_open, err);
}

static struct content *open_errors(const struct place *place, struct error *err)
{
    return open_view(&place->scope, errors_log_open, err);
}

static struct content *open_batch(const struct scope *scope, struct batch *batch, struct error *err)
{
    const struct log *log = scope->run->format->log(scope, err);
    struct content *content = log ? follow_log_open(scope, log, batch, err) : NULL;
    memo_put(log);
    return content;
}

static const struct follower log_follower = {open_batch};

static int render_last(const struct place *place, struct buf *out, struct error *err)
{
    const struct log *log = place->scope.run->format->log(&place->scope, err);
    const int result = log ? last_log_render(&place->scope, log, out, err) : error_code(err);
    memo_put(log);
    return result;
}

int log_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    if (!(scope->run->traits & TRAIT_LOG))
        return 0;
    const struct scope whole = scope_whole(scope); /* a selection may leave files unread */
    const struct log *log = scope->run->format->log(&whole, err);
    if (!log)
        return error_code(err);
    problems_join(out, &log->problems);
    memo_put(log);
    return problems_check(out, err);
}

static const void *log_model(const struct scope *scope, struct error *err)
{
    return scope->run->format->log(scope, err);
}

static const struct entry files[] = {
    {"all.log", "every line behind its [RANK], in time order", .open = open_all, .send = send_all,
     .shareable = true},
    {"grouped.log", "lines that ranks share appear once, so the odd rank stands out",
     .open = open_grouped, .model = log_model},
    {"errors.log", "errors and whole tracebacks, the earliest first", .open = open_errors,
     .shareable = true},
    {"errors.tsv", "each distinct error once: causes, their consequences, and those survived",
     .table = errors_table, .model = log_model},
    {"last.log", "who is missing, silent or stopped first, and each rank's last words",
     .render = render_last, .model = log_model},
    {"follow.log", "as all.log, but it only grows, for tail -f", .follows = &log_follower},
    {0}};

const struct entry log_entries[] = {{.traits = TRAIT_LOG, .splice = files}, {0}};
