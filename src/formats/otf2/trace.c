/* An archive as a trace. Its events are translated once, into a spool. */
#include "formats/otf2/events.h"

#include "model/spooled_trace.h"

#include <inttypes.h>
#include <stdlib.h>

struct archive {
    struct trace trace;
    const struct definitions *definitions; /* pinned */
    struct streams streams;
};

struct request {
    const struct scope *scope;
    struct archive *archive;
};

/* What reading needs, with an item for each location. */
struct reading {
    const struct scope *scope;
    struct archive *archive;
    struct location_order *orders;
    struct problems *problems;
    struct spool *spool;
    struct reader reader;
    bool is_reading;
    struct translator translator;
};

static int check_location(void *arg, size_t index, struct error *err)
{
    const struct reading *reading = arg;
    const struct definitions *definitions = reading->archive->definitions;
    const struct location *location = &definitions->locations.items[index];
    struct problems *problems = &reading->problems[index];
    bool *unfinished = &reading->archive->trace.workers[index].unfinished;
    *unfinished = location->events || location->has_events;
    if (!location->events && location->has_events)
        problems_add(problems, SEVERITY_ERROR, reading->scope->run->inputs[0].file.path, NOWHERE,
                     "the events of worker %s are missing: there is no %" PRIu64
                     ".evt in the folder of this name",
                     worker_name(location->worker).text, location->id);
    if (!location->events || !definitions->chunk_sizes.events)
        return 0;
    if (!location->is_defined)
        problems_add(problems, SEVERITY_ERROR, location->events->file.path, NOWHERE,
                     "its location is not defined, so its rank is unknown; it is shown as rank %u",
                     location->worker.rank);
    if (!location->definitions)
        problems_add(problems, SEVERITY_NOTE, location->events->file.path, NOWHERE,
                     "has no .def file beside it, so its ids and clock are taken as they are");

    struct env *env = reading->scope->env;
    const struct chunk_sizes *sizes = &definitions->chunk_sizes;
    struct framing events, local = {0};
    if (check_framing(env, location->events, sizes, &events, problems, err) < 0 ||
        (location->definitions &&
         check_framing(env, location->definitions, sizes, &local, problems, err) < 0))
        return error_code(err);
    *unfinished = !events.complete;
    env->work_planned += events.records ? location->events->file.size : 0;
    reading->orders[index] = (struct location_order){location->id, local.records, events.records};
    return 0;
}

/* After a failure, a new child goes on with the next location. */
static int translate(struct reading *reading, size_t index, struct error *err)
{
    struct trace *trace = &reading->archive->trace;
    const struct order order = {.locations = reading->orders + index,
                                .location_count = trace->worker_count - index};
    if (!reading->is_reading && !order.locations->events)
        return 0;
    if (!reading->is_reading && otf2_reader_open(&reading->reader, reading->scope, order, err) < 0)
        return error_code(err);
    reading->is_reading = true;

    struct record record;
    do {
        if (otf2_reader_next(&reading->reader, &record, err) < 0 ||
            translator_take(&reading->translator, &record, err) < 0)
            return error_code(err);
    } while (record.kind != RECORD_DONE && record.kind != RECORD_FAILED);
    if (record.kind == RECORD_FAILED) {
        problems_add(&trace->problems, SEVERITY_ERROR, trace->workers[index].file, NOWHERE,
                     "libotf2 cannot read all of this file, or of its .def: %s",
                     reading->reader.failure);
        trace->workers[index].unfinished = true;
        otf2_reader_close(&reading->reader);
        reading->is_reading = false;
    }
    return 0;
}

static int read_location(struct reading *reading, size_t index, struct error *err)
{
    const struct location *location = &reading->archive->definitions->locations.items[index];
    struct spool_writer *writer = spool_writer(reading->spool, index, err);
    if (!writer)
        return error_code(err);
    problems_join(&reading->archive->trace.problems, &reading->problems[index]);
    translator_begin(&reading->translator, location, writer);
    if (translate(reading, index, err) < 0)
        return error_code(err);
    translator_end(&reading->translator);
    if (reading->orders[index].events)
        reading->scope->env->work_done += location->events->file.size;

    const struct run_input *const files[] = {location->events, location->definitions};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && check_unchanged(reading->scope->env, &files[i]->file, err) < 0)
            return error_code(err);
    return spool_flush(writer, err);
}

static void pack_metadata(const struct trace *trace, struct buf *out)
{
    trace_pack_names(trace, out);
    problems_pack(&trace->problems, out);
    pack_u64(out, trace->channel_count);
    pack_u64(out, trace->exact_channels);
    pack_bytes(out, trace->communicators.items,
               trace->communicators.count * sizeof *trace->communicators.items);
    pack_bytes(out, trace->members.items, trace->members.count * sizeof *trace->members.items);
    for (size_t i = 0; i < trace->worker_count; i++)
        buf_char(out, (char)trace->workers[i].unfinished);
}

static bool fits_locations(void *arg, const struct streams *streams)
{
    return streams->count == ((const struct request *)arg)->archive->trace.worker_count;
}

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *in)
{
    (void)streams;
    struct trace *trace = &((const struct request *)arg)->archive->trace;
    trace_unpack_names(trace, in);
    problems_unpack(&trace->problems, in);
    trace->channel_count = (uint32_t)unpack_u64(in);
    trace->exact_channels = unpack_u64(in);
    trace->communicators.items =
        unpack_array(in, sizeof *trace->communicators.items, &trace->communicators.count);
    trace->members.items = unpack_array(in, sizeof *trace->members.items, &trace->members.count);
    trace->communicators.capacity = trace->communicators.count;
    trace->members.capacity = trace->members.count;
    for (size_t i = 0; i < trace->worker_count; i++)
        trace->workers[i].unfinished = unpack_bool(in);
    for (size_t i = 0; i < trace->communicators.count; i++) {
        const struct communicator group = trace->communicators.items[i];
        in->failed |=
            group.first > trace->members.count || group.count > trace->members.count - group.first;
    }
    in->failed |= !trace->communicators.items || !trace->members.items;
}

static int read_locations(struct reading *reading, struct error *err)
{
    struct trace *trace = &reading->archive->trace;
    trace->exact_channels = true;
    problems_join(&trace->problems, &reading->archive->definitions->problems);
    if (pool_for(reading->scope->env->cpus, trace->worker_count, check_location, reading, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < trace->worker_count; i++)
        if (read_location(reading, i, err) < 0)
            return error_code(err);
    return problems_check(&trace->problems, err);
}

static int list_workers(struct archive *archive, const struct run *run, struct error *err)
{
    const struct definitions *definitions = archive->definitions;
    struct trace *trace = &archive->trace;
    trace->workers = array_new(definitions->locations.count, sizeof *trace->workers);
    if (!trace->workers)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < definitions->locations.count; i++) {
        const struct location *location = &definitions->locations.items[i];
        trace->workers[trace->worker_count++] = (struct trace_worker){
            .id = location->worker,
            .kind = location->kind,
            .file = (location->events ? location->events : &run->inputs[0])->file.path,
            .label = definitions_string(definitions, location->name)};
    }
    return 0;
}

static int write_spool(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    const struct request *request = arg;
    struct archive fresh = {.definitions = request->archive->definitions};
    const size_t count = fresh.definitions->locations.count;
    struct reading reading = {.scope = request->scope,
                              .archive = &fresh,
                              .orders = array_new(count, sizeof *reading.orders),
                              .problems = array_new(count, sizeof *reading.problems),
                              .spool = spool,
                              .translator = {fresh.definitions, &fresh.trace}};
    int status = reading.orders && reading.problems ? list_workers(&fresh, request->scope->run, err)
                                                    : FAIL_MEMORY(err);
    if (status == 0)
        status = read_locations(&reading, err);
    if (status == 0)
        pack_metadata(&fresh.trace, metadata);
    otf2_reader_close(&reading.reader);
    translator_release(&reading.translator);
    for (size_t i = 0; reading.problems && i < count; i++)
        problems_release(&reading.problems[i]);
    free(reading.problems);
    free(reading.orders);
    trace_release(&fresh.trace);
    return status;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct archive *archive = value;
    struct trace *trace = &archive->trace;
    *trace = (struct trace){.ops = &spooled_trace_ops, .tick = 1};
    archive->definitions = definitions_get(scope, err);
    if (!archive->definitions || list_workers(archive, scope->run, err) < 0)
        return error_code(err);
    struct request request = {scope, archive};
    const struct spool_recipe recipe = {run_slot(scope->run, "otf2 events"),
                                        scope->run->version,
                                        &request,
                                        write_spool,
                                        fits_locations,
                                        read_metadata};
    if (spool_get(&archive->streams, scope->env, &recipe, err) < 0 ||
        problems_check(&trace->problems, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < trace->worker_count; i++)
        trace->workers[i].stream = &archive->streams.items[i];
    env_report(scope->env, &trace->problems);
    *cost = trace_seal(trace) + streams_cost(&archive->streams);
    return 0;
}

static void release(void *value)
{
    struct archive *archive = value;
    trace_release(&archive->trace);
    streams_release(&archive->streams);
    memo_put(archive->definitions);
}

const struct trace *otf2_trace(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct archive), build, release};
    return run_memo(scope, &type, err);
}

int otf2_definition_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct definitions *definitions = definitions_get(scope, err);
    if (!definitions)
        return error_code(err);
    problems_join(out, &definitions->problems);
    memo_put(definitions);
    return 0;
}
