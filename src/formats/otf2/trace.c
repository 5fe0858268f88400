/* An archive as a trace. Each location's events are translated once, into a part of a spool. */
#include "formats/otf2/numbering.h"

#include "base/hash.h"
#include "index/parts.h"

#include <inttypes.h>
#include <stdlib.h>

struct archive {
    struct trace trace;
    const struct definitions *definitions; /* pinned */
    struct streams streams;
    struct numbering *numberings; /* by location */
};

/* What a look at a location's files has found. */
struct checked {
    struct problems problems;
    bool unfinished;
};

struct reading {
    const struct scope *scope;
    struct archive *archive;
    struct joiner joiner;

    /* The locations to translate, with an item for each in the two arrays. */
    const struct work_list *due; /* valid while they are checked */
    struct location_order *orders;
    struct checked *checked;
    size_t due_count, done;
    struct reader reader;
    bool is_reading;
    struct translator translator;
    struct trace own; /* the present location's names and problems */
};

static int check_location(void *arg, size_t index, struct error *err)
{
    const struct reading *reading = arg;
    const struct definitions *definitions = reading->archive->definitions;
    const struct location *location =
        &definitions->locations.items[reading->due->items[index].index];
    struct problems *problems = &reading->checked[index].problems;
    bool *unfinished = &reading->checked[index].unfinished;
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
    reading->orders[index] = (struct location_order){location->id, local.records, events.records};
    return 0;
}

static int check_due(void *arg, const struct work_list *due, struct error *err)
{
    struct reading *reading = arg;
    reading->due = due;
    reading->orders = array_new(due->count, sizeof *reading->orders);
    reading->checked = array_new(due->count, sizeof *reading->checked);
    if (!reading->orders || !reading->checked)
        return FAIL_MEMORY(err);
    reading->due_count = due->count;
    return pool_for(reading->scope->env->cpus, due->count, check_location, reading, err);
}

/* After a failure, a new child goes on with the next location. */
static int translate(struct reading *reading, const char *file, struct error *err)
{
    const struct order order = {.locations = reading->orders + reading->done,
                                .location_count = reading->due_count - reading->done};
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
        problems_add(&reading->own.problems, SEVERITY_ERROR, file, NOWHERE,
                     "libotf2 cannot read all of this file, or of its .def: %s",
                     reading->reader.failure);
        reading->checked[reading->done].unfinished = true;
        otf2_reader_close(&reading->reader);
        reading->is_reading = false;
    }
    return 0;
}

static int read_location(struct reading *reading, size_t index, struct spool_writer *writer,
                         struct error *err)
{
    const struct location *location = &reading->archive->definitions->locations.items[index];
    translator_begin(&reading->translator, location, writer);
    if (translate(reading, reading->archive->trace.workers[index].file, err) < 0)
        return error_code(err);
    translator_end(&reading->translator);

    const struct run_input *const files[] = {location->events, location->definitions};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && check_unchanged(reading->scope->env, &files[i]->file, err) < 0)
            return error_code(err);
    return problems_check(&reading->own.problems, err) < 0 ? error_code(err)
                                                           : spool_flush(writer, err);
}

static int write_part(void *arg, struct part_draft *draft, struct error *err)
{
    struct reading *reading = arg;
    struct trace *own = &reading->own;
    const struct checked *checked = &reading->checked[reading->done];
    trace_release(own);
    *own = (struct trace){.exact_channels = true};
    problems_join(&own->problems, &checked->problems);
    struct spool_writer *writer = spool_writer(draft->spool, draft->first_place, err);
    if (!writer || read_location(reading, draft->index, writer, err) < 0)
        return error_code(err);
    numbering_pack(&reading->translator, &draft->metadata);
    problems_pack(&own->problems, &draft->metadata);
    const bool flags[] = {checked->unfinished, own->exact_channels, own->sampled};
    buf_add(&draft->metadata, flags, sizeof flags);
    reading->done++;
    return 0;
}

static void read_part(void *arg, size_t index, struct part *part)
{
    struct reading *reading = arg;
    struct trace *trace = &reading->archive->trace;
    struct unpacker *in = &part->metadata;
    numbering_unpack(&reading->archive->numberings[index], &reading->joiner, in);
    problems_unpack(&trace->problems, in);
    trace->workers[index].stream = part->streams;
    trace->workers[index].unfinished = unpack_bool(in);
    trace->exact_channels &= unpack_bool(in);
    trace->sampled |= unpack_bool(in);
    in->failed |= part->stream_count != 1;
}

static struct part_source source_of(void *arg, size_t index)
{
    const struct location *location =
        &((const struct reading *)arg)->archive->definitions->locations.items[index];
    struct part_source source = {location->id, hash_text(0, worker_name(location->worker).text)};
    if (location->events) {
        source.version = input_hash(source.version, &location->events->file);
        source.size = location->events->file.size;
    }
    if (location->definitions)
        source.version = input_hash(source.version, &location->definitions->file);
    return source;
}

/* Covers the anchor and the global definitions, on which every location depends. */
static uint64_t hash_of_definitions(const struct run *run, const struct definitions *definitions)
{
    uint64_t hash = hash_bytes(0, definitions->world.items,
                               definitions->world.count * sizeof *definitions->world.items);
    for (size_t i = 0; i < run->input_count; i++)
        if (run->inputs[i].role == OTF2_ROLE_ANCHOR || run->inputs[i].role == OTF2_ROLE_DEFINITIONS)
            hash = input_hash(hash, &run->inputs[i].file);
    return hash;
}

static int read_locations(struct archive *archive, const struct scope *scope, struct error *err)
{
    struct reading reading = {scope,
                              archive,
                              {archive->definitions, &archive->trace},
                              .translator = {archive->definitions, &reading.own}};
    const struct parts_recipe recipe = {.slot = run_slot(scope->run, "otf2 events"),
                                        .version =
                                            hash_of_definitions(scope->run, archive->definitions),
                                        .count = archive->trace.worker_count,
                                        .arg = &reading,
                                        .source = source_of,
                                        .prepare = check_due,
                                        .write = write_part,
                                        .read = read_part,
                                        .at_once = 1};
    const int result = parts_get(&archive->streams, scope->env, &recipe, err);
    otf2_reader_close(&reading.reader);
    translator_release(&reading.translator);
    trace_release(&reading.own);
    joiner_release(&reading.joiner);
    for (size_t i = 0; i < reading.due_count; i++)
        problems_release(&reading.checked[i].problems);
    free(reading.checked);
    free(reading.orders);
    return result;
}

static int list_workers(struct archive *archive, const struct run *run, struct error *err)
{
    const struct definitions *definitions = archive->definitions;
    struct trace *trace = &archive->trace;
    trace->workers = array_new(definitions->locations.count, sizeof *trace->workers);
    archive->numberings = array_new(definitions->locations.count, sizeof *archive->numberings);
    if (!trace->workers || !archive->numberings)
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

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    numbering_decode(&((const struct archive *)trace)->numberings[decoding->worker], decoding, out);
}

static uint64_t context_hash(const struct trace *trace, size_t worker, const struct span *span)
{
    (void)span;
    return ((const struct archive *)trace)->numberings[worker].hash;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const struct trace_ops ops = {decode, context_hash};
    const struct scope *scope = arg;
    struct archive *archive = value;
    struct trace *trace = &archive->trace;
    *trace = (struct trace){.ops = &ops, .tick = 1, .exact_channels = true};
    archive->definitions = definitions_get(scope, err);
    if (!archive->definitions || list_workers(archive, scope->run, err) < 0)
        return error_code(err);
    trace->epoch = archive->definitions->date;
    trace->dated = trace->epoch != 0;
    problems_join(&trace->problems, &archive->definitions->problems);
    if (read_locations(archive, scope, err) < 0 || problems_check(&trace->problems, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < trace->worker_count; i++)
        *cost += numbering_seal(&archive->numberings[i], trace);
    env_report(scope->env, &trace->problems);
    *cost += trace_seal(trace) + streams_cost(&archive->streams);
    return 0;
}

static void release(void *value)
{
    struct archive *archive = value;
    for (size_t i = 0; i < archive->trace.worker_count; i++)
        numbering_release(&archive->numberings[i]);
    free(archive->numberings);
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
