#include "formats/hpctoolkit/trace/trace.h"

#include "base/hash.h"
#include "formats/hpctoolkit/naming/symbols.h"
#include "formats/hpctoolkit/trace/stacks.h"
#include "model/spooled_trace.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FIRST_GPU_THREAD = 500 /* before 04.00, which says so itself */
};

struct hpc_trace {
    struct trace trace;
    struct streams streams;
    struct arena labels;
};

/* What converting one worker has found out. */
struct conversion {
    const struct hpc_worker *worker;
    struct buf label;
    enum worker_kind kind;
    bool unfinished;
    struct problems problems;
};

struct converter {
    struct env *env;
    const struct hpc_symbols *symbols;
    struct spool *spool;
    uint32_t *names; /* by function */
    uint32_t unknown;
    struct conversion *conversions;
    size_t count;
    struct problems lost; /* of workers whose trace is not there */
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
    *paths = (struct call_paths){&named->cct.ids, NULL, &named->frames, converter->names,
                                 converter->unknown};
    if (symbols->inputs->experiment) {
        const struct hpc_database *database = symbols->database;
        paths->ids = database->trace_ids.count ? &database->trace_ids : &database->rows;
        paths->frames = &database->frames;
        paths->complete = !database->problems.count;
        return 0;
    }
    if (!conversion->worker->values) {
        hpc_report_orphan(conversion->worker, &conversion->problems);
        return 0;
    }
    const int result = named_cct_read(named, symbols, &converter->env->files,
                                      conversion->worker->values, &conversion->problems, err);
    paths->frame_of = named->frame_of;
    paths->complete = named->cct.whole;
    return result;
}

static int convert_worker(void *arg, size_t index, struct error *err)
{
    const struct converter *converter = arg;
    struct conversion *conversion = &converter->conversions[index];
    struct spool_writer *writer = spool_writer(converter->spool, index, err);
    if (!writer)
        return error_code(err);
    struct named_cct named = {0};
    struct call_paths paths;
    struct samples samples = {converter->env, conversion->worker->trace, &named.cct.header,
                              &conversion->problems};
    int result = find_paths(converter, conversion, &named, &paths, err);
    if (result == 0)
        result = samples_to_calls(&samples, &paths, writer, err);
    conversion->kind = kind_of(conversion->worker, &named.cct.header, &samples);
    write_label(conversion, &named.cct.header, converter->symbols->scan->several_programs);
    conversion->unfinished = samples.cut_short;
    samples_release(&samples);
    named_cct_release(&named);
    converter->env->work_done += conversion->worker->trace->size;
    if (result == 0 && (conversion->label.failed || conversion->problems.failed))
        result = FAIL_MEMORY(err);
    return result < 0 ? result : spool_flush(writer, err);
}

/* All names are given out beforehand, so that none depends on the order of the threads. */
static bool add_names(struct converter *converter, struct trace *trace)
{
    const struct function_table *functions = &converter->symbols->names->functions;
    converter->names = array_new(functions->specs.count, sizeof *converter->names);
    converter->unknown = trace_name(trace, STR("<unknown call path>"), 0);
    if (!converter->names || converter->unknown == STRTAB_NONE)
        return false;
    for (size_t i = 0; i < functions->specs.count; i++) {
        const struct str name = functions->specs.items[i].name;
        const bool idle = str_is(name, IDLE_NAME);
        converter->names[i] = idle ? NO_CALL : trace_call_name(trace, name, call_type_of(name));
        if (!idle && converter->names[i] == STRTAB_NONE)
            return false;
    }
    return true;
}

/* A profile's header says whether its thread was traced. */
static int check_untraced(struct converter *converter, const struct input *profile,
                          struct error *err)
{
    struct cct cct = {0};
    const int result = cct_read_header(&cct, &converter->env->files, profile, err);
    if (cct.header.last_time)
        problems_add(&converter->lost, SEVERITY_ERROR, profile->path, NOWHERE,
                     "its thread was traced, but the .hpctrace of this name is missing");
    cct_release(&cct);
    return result;
}

static void write_metadata(const struct converter *converter, const struct trace *named,
                           struct buf *metadata)
{
    struct problems problems = {0};
    problems_join(&problems, &converter->symbols->problems);
    problems_join(&problems, &converter->lost);
    trace_pack_names(named, metadata);
    for (size_t i = 0; i < converter->count; i++) {
        const struct conversion *conversion = &converter->conversions[i];
        pack_bytes(metadata, buf_str(&conversion->label).data, conversion->label.size);
        pack_u64(metadata, conversion->unfinished);
        pack_u64(metadata, conversion->kind);
        problems_join(&problems, &conversion->problems);
    }
    problems_pack(&problems, metadata);
    metadata->failed |= problems.failed;
    problems_release(&problems);
}

static int convert_all(struct converter *converter, struct buf *metadata, struct error *err)
{
    const struct hpc_inputs *inputs = converter->symbols->inputs;
    struct trace named = {0};
    converter->conversions = array_new(inputs->workers.count, sizeof *converter->conversions);
    int result = converter->conversions && add_names(converter, &named) ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < inputs->workers.count; i++) {
        const struct hpc_worker *worker = &inputs->workers.items[i];
        if (worker->trace) {
            converter->conversions[converter->count++].worker = worker;
            converter->env->work_planned += worker->trace->size;
        } else {
            result = check_untraced(converter, worker->values, err);
        }
    }
    if (result == 0)
        result = pool_for(converter->env->cpus, converter->count, convert_worker, converter, err);
    if (result == 0)
        write_metadata(converter, &named, metadata);
    for (size_t i = 0; i < converter->count; i++) {
        buf_release(&converter->conversions[i].label);
        problems_release(&converter->conversions[i].problems);
    }
    free(converter->conversions);
    free(converter->names);
    problems_release(&converter->lost);
    trace_release(&named);
    return result;
}

struct trace_request {
    const struct scope *scope;
    const struct hpc_symbol_files *symbol_files;
    struct hpc_trace *own; /* while it is being built */
};

static int write_spool(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    const struct trace_request *request = arg;
    struct converter converter = {
        request->scope->env, hpc_symbols_from(request->scope, request->symbol_files, err), spool};
    const int result = converter.symbols ? convert_all(&converter, metadata, err) : error_code(err);
    memo_put(converter.symbols);
    return result;
}

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *in)
{
    const struct trace_request *request = arg;
    const struct hpc_inputs *inputs = request->symbol_files->scan->inputs;
    struct trace *trace = &request->own->trace;
    trace_unpack_names(trace, in);
    trace->workers = array_new(streams->count, sizeof *trace->workers);
    if (!trace->workers) {
        in->failed = true;
        return;
    }
    for (size_t i = 0; i < inputs->workers.count && trace->worker_count < streams->count; i++) {
        const struct hpc_worker *worker = &inputs->workers.items[i];
        if (!worker->trace)
            continue;
        const struct str text = unpack_bytes(in);
        const char *label = text.size ? arena_copy(&request->own->labels, text) : NULL;
        in->failed |= text.size && !label;
        trace->workers[trace->worker_count] =
            (struct trace_worker){worker->id, worker->trace->path, label,
                                  &streams->items[trace->worker_count], unpack_u64(in)};
        trace->workers[trace->worker_count++].kind = (enum worker_kind)unpack_u64(in);
    }
    problems_unpack(&trace->problems, in);
    in->failed |= trace->problems.failed;
}

static int build_trace(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct trace_request request = *(const struct trace_request *)arg;
    struct hpc_trace *own = request.own = value;
    struct env *env = request.scope->env;
    const struct spool_recipe recipe = {run_slot(request.scope->run, "hpctoolkit events"),
                                        request.symbol_files->identity, &request, write_spool,
                                        .read = read_metadata};
    if (spool_get(&own->streams, env, &recipe, err) < 0)
        return error_code(err);
    own->trace.ops = &spooled_trace_ops;
    own->trace.tick = 1;
    own->trace.sampled = true;
    *cost = trace_seal(&own->trace) + streams_cost(&own->streams) + own->labels.cost;
    /* The labels and problems may change with a binary even if no event does. */
    own->trace.identity = hash_u64(own->trace.identity, request.symbol_files->identity);
    env_report(env, &own->trace.problems);
    return 0;
}

static void release_trace(void *value)
{
    struct hpc_trace *own = value;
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
                 &(struct trace_request){scope, symbol_files}, symbol_files, err);
    memo_put(symbol_files);
    return trace;
}
