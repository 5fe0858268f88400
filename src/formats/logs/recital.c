#include "formats/logs/recital.h"

#include "formats/logs/likeness.h"

#include <stdlib.h>

enum {
    BATCH_BYTES = 2 << 20,
    BATCH_SPANS = 256
};

struct turn {
    int64_t key;
    bool timed;
    uint64_t first_line;
    size_t worker, span;
};

struct recital {
    struct env *env;
    const struct log *log;
    int64_t from, to;
    ARRAY(struct turn) turns;
    const struct turn *batch;
    struct passage passages[BATCH_SPANS]; /* of the batch */
};

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    if (a->timed != b->timed)
        return COMPARE(a->timed, b->timed);
    return a->first_line != b->first_line ? COMPARE(a->first_line, b->first_line)
                                          : COMPARE(a->worker, b->worker);
}

static int plan_turns(struct recital *recital, const struct selection *selection, struct error *err)
{
    for (size_t w = 0; w < recital->log->workers.count; w++) {
        const struct log_worker *worker = &recital->log->workers.items[w];
        if (!selection_has_rank(selection, worker->worker.rank))
            continue;
        uint64_t lines = 0;
        for (size_t s = 0; s < worker->stream->span_count; s++) {
            const struct span *span = &worker->stream->spans[s];
            if (span->last_key >= recital->from && span->first_key < recital->to &&
                !ARRAY_PUSH(&recital->turns,
                            (struct turn){span->first_key, is_timed(worker), lines, w, s}))
                return FAIL_MEMORY(err);
            lines += span->count;
        }
    }
    array_sort(recital->turns.items, recital->turns.count, sizeof(struct turn), compare_turns);
    return 0;
}

static int prepare(void *arg, size_t index, struct error *err)
{
    struct recital *recital = arg;
    const struct turn *turn = &recital->batch[index];
    const struct log_worker *worker = &recital->log->workers.items[turn->worker];
    struct passage passage = {.worker = turn->worker};
    struct log_walk walk = {0};
    struct buf visible = {0}, masked = {0};
    log_walk_start(&walk, recital->env, recital->log, worker, turn->span, turn->span + 1);
    int result;
    for (uint64_t number = turn->first_line; (result = log_walk_next(&walk, err)) > 0; number++) {
        if (walk.key < recital->from || walk.key >= recital->to)
            continue;
        const struct str text = line_visible(walk.text, &visible);
        struct log_line parts;
        line_parse(text, 0, &parts);
        const struct recited_line line = {
            walk.key, number, likeness(&parts, recital->log, worker, EXACT_DURATIONS, &masked),
            text.size, parts.said.size && is_blank(parts.said.data[0])};
        buf_str_add(&passage.text, text);
        passage.text.failed |= !ARRAY_PUSH(&passage.lines, line);
    }
    if (result == 0 && (passage.text.failed || visible.failed || masked.failed))
        result = FAIL_MEMORY(err);
    recital->passages[index] = passage;
    log_walk_release(&walk);
    buf_release(&visible);
    buf_release(&masked);
    return result;
}

static size_t batch_size(const struct recital *recital, size_t left)
{
    size_t count = 0;
    for (size_t bytes = 0; count < MIN(left, BATCH_SPANS) && bytes < BATCH_BYTES; count++) {
        const struct turn *turn = &recital->batch[count];
        bytes += recital->log->workers.items[turn->worker].stream->spans[turn->span].length;
    }
    return count;
}

int recite(const struct scope *scope, const struct log *log, passage_function *each, void *arg,
           struct error *err)
{
    struct recital recital = {.env = scope->env, .log = log};
    selection_window(scope->selection, log->start, &recital.from, &recital.to);
    int result = plan_turns(&recital, scope->selection, err);
    for (size_t first = 0, count; result == 0 && first < recital.turns.count; first += count) {
        recital.batch = &recital.turns.items[first];
        count = batch_size(&recital, recital.turns.count - first);
        result = pool_for(scope->env->cpus, count, prepare, &recital, err);
        for (struct passage *passage = recital.passages; passage < recital.passages + count;
             passage++) {
            if (result == 0)
                result = each(arg, passage, err);
            free(passage->lines.items);
            buf_release(&passage->text);
            *passage = (struct passage){0};
        }
    }
    free(recital.turns.items);
    return result;
}
