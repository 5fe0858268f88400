/*
 * Each traced worker is a part (index/parts.h) with one stream and its own names. One more part, in
 * front of them, has the problems that are about no trace.
 */
#include "formats/hpctoolkit/trace/trace.h"

#include "base/hash.h"
#include "formats/hpctoolkit/naming/symbols.h"
#include "formats/hpctoolkit/trace/stacks.h"
#include "index/parts.h"
#include "model/spooled_trace.h"

#include <inttypes.h>
#include <stdlib.h>

struct hpc_trace {
    struct trace trace;
    struct streams streams;
    struct name_map *names; /* by worker */
    struct arena labels;
};

/* What converting one worker has found out. */
struct conversion {
    const struct hpc_worker *worker;
    struct buf label;
    enum worker_kind kind;
    bool unfinished;
    struct trace own; /* only its names and problems */
};

struct converter {
    const struct scope *scope;
    const struct hpc_symbol_files *symbol_files;
    const struct hpc_symbols *symbols; /* pinned, once there is a part to write */
    ARRAY(const struct hpc_worker *) traced;
    struct hpc_trace *result;
};

static enum worker_kind kind_of(const struct hpc_worker *worker, const struct cct_header *header,
                                const struct samples *samples)
{
    const bool on_gpu = header->device == DEVICE_UNKNOWN
                            ? samples->intervals || worker->id.thread >= FIRST_GPU_THREAD
                            : header->device == DEVICE_GPU;
    return on_gpu ? WORKER_GPU_STREAM : WORKER_THREAD;
}

static void write_label(struct conversion *conversion, const struct cct_header *header,
                        bool several_programs)
{
    const struct hpc_worker *worker = conversion->worker;
    struct buf *label = &conversion->label;
    if (several_programs)
        buf_str_add(label, worker->stem.program);
    const char *gap = label->size ? " " : "";
    if (header->device == DEVICE_GPU)
        buf_printf(label, "%sGPU context %" PRIu64 " stream %" PRIu64, gap, header->gpu_context,
                   header->gpu_stream);
    else if (conversion->kind == WORKER_GPU_STREAM)
        buf_printf(label, "%sGPU stream", gap);
}

/* Reads the worker's profile into `named`, unless the run is a database. */
static int find_paths(const struct converter *converter, struct conversion *conversion,
                      struct named_cct *named, struct call_paths *paths, struct error *err)
{
    const struct hpc_symbols *symbols = converter->symbols;
    *paths = (struct call_paths){&named->cct.ids, NULL, &named->frames, &symbols->names->functions};
    if (symbols->inputs->database) {
        const struct hpc_database *database = symbols->database;
        paths->ids = database->trace_ids.count ? &database->trace_ids : &database->rows;
        paths->frames = &database->frames;
        paths->complete = !database->problems.count;
        return 0;
    }
    if (!conversion->worker->values) {
        hpc_report_orphan(conversion->worker, &conversion->own.problems);
        return 0;
    }
    const int result = named_cct_read(named, symbols, &converter->scope->env->files,
                                      conversion->worker->values, &conversion->own.problems, err);
    paths->frame_of = named->frame_of;
    paths->complete = named->cct.whole;
    return result;
}

static int convert(const struct converter *converter, struct conversion *conversion,
                   struct spool_writer *writer, struct error *err)
{
    struct named_cct named = {0};
    struct call_paths paths;
    struct call_names names = {&conversion->own};
    struct samples samples = {converter->scope->env, conversion->worker->trace, &named.cct.header,
                              &conversion->own.problems};
    int result = find_paths(converter, conversion, &named, &paths, err);
    if (result == 0)
        result = samples_to_calls(&samples, &paths, &names, writer, err);
    conversion->kind = kind_of(conversion->worker, &named.cct.header, &samples);
    write_label(conversion, &named.cct.header, converter->symbols->scan->several_programs);
    conversion->unfinished = samples.cut_short;
    free(names.of_function);
    samples_release(&samples);
    named_cct_release(&named);
    if (result == 0 && (conversion->label.failed || conversion->own.problems.failed))
        result = FAIL_MEMORY(err);
    return result < 0 ? result : spool_flush(writer, err);
}

static int write_worker(const struct converter *converter, struct part_draft *draft,
                        struct error *err)
{
    struct conversion conversion = {converter->traced.items[draft->index - 1]};
    struct spool_writer *writer = spool_writer(draft->spool, draft->first_place, err);
    const int result = writer ? convert(converter, &conversion, writer, err) : error_code(err);
    problems_pack(&conversion.own.problems, &draft->metadata);
    trace_pack_names(&conversion.own, &draft->metadata);
    pack_bytes(&draft->metadata, buf_str(&conversion.label).data, conversion.label.size);
    pack_u64(&draft->metadata, conversion.unfinished);
    pack_u64(&draft->metadata, conversion.kind);
    buf_release(&conversion.label);
    trace_release(&conversion.own);
    return result;
}

/* A profile's header says whether its thread was traced. */
static int check_untraced(struct env *env, const struct input *profile, struct problems *problems,
                          struct error *err)
{
    struct cct cct = {0};
    const int result = cct_read_header(&cct, &env->files, profile, err);
    if (cct.header.last_time)
        problems_add(problems, SEVERITY_ERROR, profile->path, NOWHERE,
                     "its thread was traced, but the .hpctrace of this name is missing");
    cct_release(&cct);
    return result;
}

static int write_problems(const struct converter *converter, struct buf *out, struct error *err)
{
    const struct hpc_inputs *inputs = converter->symbols->inputs;
    struct problems problems = {0};
    problems_join(&problems, &converter->symbols->problems);
    int result = 0;
    for (size_t i = 0; result == 0 && i < inputs->workers.count; i++)
        if (!inputs->workers.items[i].trace)
            result = check_untraced(converter->scope->env, inputs->workers.items[i].values,
                                    &problems, err);
    if (result == 0)
        result = problems_check(&problems, err);
    problems_pack(&problems, out);
    problems_release(&problems);
    return result;
}

static int write_part(void *arg, struct part_draft *draft, struct error *err)
{
    return draft->index ? write_worker(arg, draft, err)
                        : write_problems(arg, &draft->metadata, err);
}

static struct part_source source_of(void *arg, size_t index)
{
    const struct converter *converter = arg;
    if (index == 0)
        return (struct part_source){.version = converter->symbol_files->identity};
    const struct hpc_worker *worker = converter->traced.items[index - 1];
    struct part_source source = part_of_input(worker->trace);
    source.version = hash_u64(source.version, worker->id.thread);
    if (worker->values)
        source.version = input_hash(source.version, worker->values);
    return source;
}

static int get_symbols(void *arg, const struct work_list *due, struct error *err)
{
    (void)due;
    struct converter *converter = arg;
    converter->symbols = hpc_symbols_from(converter->scope, converter->symbol_files, err);
    return converter->symbols ? 0 : error_code(err);
}

static void read_part(void *arg, size_t index, struct part *part)
{
    const struct converter *converter = arg;
    struct hpc_trace *result = converter->result;
    struct trace *trace = &result->trace;
    struct unpacker *in = &part->metadata;
    problems_unpack(&trace->problems, in);
    in->failed |= part->stream_count != (index != 0);
    if (index == 0 || in->failed)
        return;
    name_map_unpack(&result->names[trace->worker_count], trace, in);
    const struct hpc_worker *worker = converter->traced.items[index - 1];
    const struct str text = unpack_bytes(in);
    const char *label = text.size ? arena_copy(&result->labels, text) : NULL;
    in->failed |= text.size && !label;
    trace->workers[trace->worker_count] = (struct trace_worker){
        worker->id, worker->trace->path, label, part->streams, unpack_u64(in)};
    trace->workers[trace->worker_count++].kind = (enum worker_kind)unpack_u64(in);
}

static int convert_all(struct converter *converter, struct error *err)
{
    const struct hpc_inputs *inputs = converter->symbol_files->scan->inputs;
    struct hpc_trace *result = converter->result;
    if (!ARRAY_RESERVE(&converter->traced, inputs->workers.count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (inputs->workers.items[i].trace)
            converter->traced.items[converter->traced.count++] = &inputs->workers.items[i];
    result->trace.workers = array_new(converter->traced.count, sizeof *result->trace.workers);
    result->names = array_new(converter->traced.count, sizeof *result->names);
    if (!result->trace.workers || !result->names)
        return FAIL_MEMORY(err);
    const struct parts_recipe recipe = {
        .slot = run_slot(converter->scope->run, "hpctoolkit events"),
        .version = hpc_naming_hash(converter->symbol_files, converter->scope->env->options),
        .count = 1 + converter->traced.count,
        .arg = converter,
        .source = source_of,
        .prepare = get_symbols,
        .write = write_part,
        .read = read_part};
    return parts_get(&result->streams, converter->scope->env, &recipe, err);
}

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    spooled_decode_mapped(decoding, &((const struct hpc_trace *)trace)->names[decoding->worker],
                          out);
}

static uint64_t context_hash(const struct trace *trace, size_t worker, const struct span *span)
{
    (void)span;
    return ((const struct hpc_trace *)trace)->names[worker].hash;
}

static int build_trace(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const struct trace_ops ops = {decode, context_hash};
    struct converter converter = *(const struct converter *)arg;
    struct hpc_trace *own = converter.result = value;
    own->trace = (struct trace){.ops = &ops, .tick = 1, .sampled = true};
    const int result = convert_all(&converter, err);
    memo_put(converter.symbols);
    free(converter.traced.items);
    if (result < 0)
        return result;
    for (size_t i = 0; i < own->trace.worker_count; i++) {
        name_map_seal(&own->names[i], &own->trace);
        *cost += sizeof *own->names + own->names[i].count * sizeof *own->names[i].ids;
    }
    *cost += trace_seal(&own->trace) + streams_cost(&own->streams) + own->labels.cost;
    /* The labels and problems may change with a binary even if no event does. */
    own->trace.identity = hash_u64(own->trace.identity, converter.symbol_files->identity);
    env_report(converter.scope->env, &own->trace.problems);
    return 0;
}

static void release_trace(void *value)
{
    struct hpc_trace *own = value;
    for (size_t i = 0; i < own->trace.worker_count; i++)
        free(own->names[i].ids);
    free(own->names);
    trace_release(&own->trace);
    streams_release(&own->streams);
    arena_release(&own->labels);
}

const struct trace *hpc_trace_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_trace), build_trace, release_trace};
    const struct hpc_symbol_files *symbol_files = hpc_symbol_files_get(scope, err);
    if (!symbol_files)
        return NULL;
    const struct trace *trace =
        memo_get(scope->env->models, &type, symbol_files->identity,
                 &(struct converter){scope, symbol_files}, symbol_files, err);
    memo_put(symbol_files);
    return trace;
}
