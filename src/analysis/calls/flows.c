#include "analysis/calls/flows.h"

#include "analysis/calls/messages.h"
#include "index/share.h"

#include <stdlib.h>

struct numbering {
    const struct flows *flows;
    struct spool *spool;
    struct rank_workers *ranks;
    struct work_list due; /* the ranks that this process numbers */
};

struct thread_numbers {
    struct spool_writer *writer;
    struct buf pending;
};

static int add_number(void *arg, size_t thread, const struct event *event, uint32_t number,
                      struct error *err)
{
    (void)event;
    struct buf *pending = &((struct thread_numbers *)arg)[thread].pending;
    buf_add(pending, &number, sizeof number);
    return buf_check(pending, err);
}

static int end_span(void *arg, size_t thread, const struct span *span, struct error *err)
{
    struct thread_numbers *numbers = &((struct thread_numbers *)arg)[thread];
    const struct span own = {.first_key = span->first_key, .last_key = span->last_key};
    const int result = spool_add_span(numbers->writer, own, buf_str(&numbers->pending), err);
    numbers->pending.size = 0;
    return result;
}

static int number_rank(void *arg, size_t step, struct error *err)
{
    const struct numbering *numbering = arg;
    const struct work_item item = numbering->due.items[step];
    const struct rank_workers *rank = &numbering->ranks[item.index];
    struct thread_numbers *threads = array_new(rank->count, sizeof *threads);
    if (!threads)
        return FAIL_MEMORY(err);
    int result = 0;
    for (size_t i = 0; result == 0 && i < rank->count; i++) {
        threads[i].writer = spool_writer(numbering->spool, rank->workers[i], err);
        result = threads[i].writer ? 0 : error_code(err);
    }
    const struct message_sink sink = {add_number, end_span, threads};
    if (result == 0)
        result = messages_read(numbering->flows->env, numbering->flows->calls, rank, &sink, err);
    for (size_t i = 0; i < rank->count; i++)
        buf_release(&threads[i].pending);
    free(threads);
    numbering->flows->env->work_done += item.size;
    return result;
}

static int plan_numbering(struct numbering *numbering, struct error *err)
{
    const struct calls *calls = numbering->flows->calls;
    size_t count;
    numbering->ranks = ranks_of(calls, &count);
    if (!numbering->ranks || !ARRAY_RESERVE(&numbering->due, count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++) {
        struct work_item item = {i, 0};
        for (size_t j = 0; j < numbering->ranks[i].count; j++) {
            const size_t worker = numbering->ranks[i].workers[j];
            if (calls->workers[worker].totals.messages)
                item.size += stream_size(calls->trace->workers[worker].stream);
        }
        numbering->due.items[numbering->due.count++] = item;
    }
    return share_choose(numbering->flows->env, &numbering->due, err);
}

static int number_all(void *flows, struct spool *spool, struct buf *metadata, struct error *err)
{
    (void)metadata;
    struct numbering numbering = {flows, spool};
    struct env *env = numbering.flows->env;
    int result = plan_numbering(&numbering, err);
    if (result == 0)
        result = pool_for(env_readers(env), numbering.due.count, number_rank, &numbering, err);
    free(numbering.ranks);
    free(numbering.due.items);
    return result;
}

static bool fits_trace(void *arg, const struct streams *numbers)
{
    const struct flows *flows = arg;
    const struct trace *trace = flows->calls->trace;
    bool fits = numbers->count == trace->worker_count;
    for (size_t i = 0; fits && i < trace->worker_count; i++)
        fits = flows->calls->workers[i].totals.messages == 0 ||
               numbers->items[i].span_count == trace->workers[i].stream->span_count;
    return fits;
}

static int build_flows(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct calls_scope *request = arg;
    struct flows *flows = value;
    flows->calls = request->calls;
    flows->env = request->scope->env;
    const struct spool_recipe recipe = {run_slot(request->scope->run, "flows"),
                                        flows->calls->trace->identity,
                                        flows,
                                        number_all,
                                        fits_trace,
                                        .shared = true};
    const int result = spool_get(&flows->numbers, flows->env, &recipe, err);
    *cost = streams_cost(&flows->numbers);
    return result;
}

static void release_flows(void *value)
{
    streams_release(&((struct flows *)value)->numbers);
}

const struct flows *flows_get(const struct scope *scope, const struct trace *trace,
                              struct error *err)
{
    static const struct memo_type type = {sizeof(struct flows), build_flows, release_flows};
    const struct scope whole = scope_whole(scope);
    return calls_memo(&whole, trace, &type, err);
}

int flows_fill(const struct flows *flows, size_t worker, size_t span, struct events *events,
               struct buf *scratch, struct error *err)
{
    const struct stream *stream = &flows->numbers.items[worker];
    if (span >= stream->span_count || stream_span(stream, span).length == 0)
        return stream_check(stream, err);
    struct span_reader reader = {flows->env, stream, .bytes = *scratch};
    const char *bytes = span_read(&reader, span, err);
    *scratch = reader.bytes;
    if (!bytes)
        return error_code(err);
    struct unpacker in = {.rest = {bytes, reader.span.length}};
    const uint32_t rank = flows->calls->trace->workers[worker].id.rank;
    for (struct event *event = events->items; event != events->items + events->count; event++) {
        if (event->kind != EVENT_SEND && event->kind != EVENT_RECV)
            continue;
        uint32_t number;
        unpack(&in, &number, sizeof number);
        event->flow = message_id(flows->calls, rank, event, number);
    }
    return 0;
}
