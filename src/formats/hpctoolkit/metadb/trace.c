/*
 * trace.db as a trace. Each traced worker is a part (index/parts.h) with one stream. All have the
 * same names, those of meta.db, so a worker costs no memory for them.
 */
#include "formats/hpctoolkit/metadb/metadb.h"

#include "base/number.h"
#include "formats/hpctoolkit/naming/symbols.h"
#include "formats/hpctoolkit/trace/stacks.h"
#include "index/parts.h"
#include "model/spooled_trace.h"

#include <inttypes.h>
#include <stdlib.h>

struct metadb_trace {
    struct trace trace;
    struct streams streams;
    struct arena labels;
};

struct converter {
    const struct scope *scope;
    const struct hpc_symbols *symbols;
    ARRAY(const struct hpc_worker *) traced;
    struct call_names names;
    struct metadb_trace *result;
};

/* Where the reading of one thread's records is. */
struct cursor {
    struct db_file file;
    uint64_t at, left;
    int64_t earliest, latest;
};

/*
 * One damaged time far ahead would drag all later records with it, so times must lie near the range
 * in the file's header. That may be damaged itself, and counts only if the middle record agrees.
 */
static int set_bounds(struct cursor *cursor, const struct metadb *metadb, struct error *err)
{
    struct buf bytes = {0};
    const uint64_t middle = cursor->at + cursor->left / 2 * DB_RECORD_SIZE;
    const int result = db_read(&cursor->file, middle, sizeof(uint64_t), &bytes, err);
    const int64_t time = (int64_t)db_number(buf_str(&bytes), 0, 8);
    buf_release(&bytes);
    const bool agrees = time > 0 && time >= metadb->first_time && time <= metadb->last_time;
    cursor->earliest = agrees ? add_saturating(metadb->first_time, -DISORDER_SLACK) : 0;
    cursor->latest = agrees ? add_saturating(metadb->last_time, DISORDER_SLACK) : INT64_MAX;
    return MIN(result, 0);
}

static int read_records(struct samples *samples, uint64_t most, struct error *err)
{
    struct cursor *cursor = samples->source;
    const uint64_t count = MIN(most, cursor->left);
    if (db_read(&cursor->file, cursor->at, count * DB_RECORD_SIZE, &samples->bytes, err) < 0)
        return error_code(err);
    if (!ARRAY_RESERVE(&samples->batch, count))
        return FAIL_MEMORY(err);
    const struct str bytes = buf_str(&samples->bytes);
    for (size_t at = 0; at < bytes.size; at += DB_RECORD_SIZE) {
        const uint64_t time = db_number(bytes, at, 8);
        const struct sample sample = {(int64_t)time, cursor->at + at,
                                      (uint32_t)db_number(bytes, at + 8, 4)};
        samples_add(samples, sample, time,
                    sample.time >= cursor->earliest && sample.time <= cursor->latest);
    }
    cursor->at += bytes.size;
    cursor->left -= count;
    samples->exhausted = !cursor->left;
    return pool_check(samples->env->cpus, err);
}

static int write_part(void *arg, struct part_draft *draft, struct error *err)
{
    struct converter *converter = arg;
    struct env *env = converter->scope->env;
    const struct hpc_database *database = converter->symbols->database;
    const struct hpc_worker *worker = converter->traced.items[draft->index];
    struct problems problems = {0};
    struct cursor cursor = {{&env->files, worker->trace, &problems},
                            worker->stored->records,
                            worker->stored->record_count};
    struct samples samples = {env,
                              worker->trace,
                              &(struct cct_header){0},
                              &problems,
                              .read = read_records,
                              .source = &cursor,
                              .intervals = worker->stored->on_gpu};
    const struct call_paths paths = {&database->trace_ids,
                                     NULL,
                                     &database->frames,
                                     &database->names.functions,
                                     database->frames.count && !database->problems.count,
                                     .of_metadb = true};
    struct spool_writer *writer = spool_writer(draft->spool, draft->first_place, err);
    int result =
        writer ? set_bounds(&cursor, converter->symbols->inputs->metadb, err) : error_code(err);
    if (result == 0)
        result = samples_to_calls(&samples, &paths, &converter->names, writer, err);
    if (result == 0)
        result = problems_check(&problems, err);
    problems_pack(&problems, &draft->metadata);
    problems_release(&problems);
    samples_release(&samples);
    return result < 0 ? result : spool_flush(writer, err);
}

static struct part_source source_of(void *arg, size_t index)
{
    const struct metadb_thread *thread = ((struct converter *)arg)->traced.items[index]->stored;
    return (struct part_source){thread->number, 0, thread->record_count * DB_RECORD_SIZE};
}

static void read_part(void *arg, size_t index, struct part *part)
{
    const struct converter *converter = arg;
    const struct hpc_worker *worker = converter->traced.items[index];
    const struct metadb_thread *thread = worker->stored;
    struct trace *trace = &converter->result->trace;
    problems_unpack(&trace->problems, &part->metadata);
    const char *label = thread->on_gpu ? arena_printf(&converter->result->labels,
                                                      "GPU context %" PRIu32 " stream %" PRIu32,
                                                      thread->gpu_context, thread->gpu_stream)
                                       : NULL;
    part->metadata.failed |= part->stream_count != 1 || (thread->on_gpu && !label);
    trace->workers[trace->worker_count++] =
        (struct trace_worker){worker->id,
                              worker->trace->path,
                              label,
                              part->streams,
                              thread->trace_cut_short,
                              .kind = thread->on_gpu ? WORKER_GPU_STREAM : WORKER_THREAD};
}

static int convert_all(struct converter *converter, struct error *err)
{
    const struct hpc_inputs *inputs = converter->symbols->inputs;
    const struct run *run = converter->scope->run;
    struct trace *trace = &converter->result->trace;
    trace->workers = array_new(inputs->workers.count, sizeof *trace->workers);
    if (!trace->workers || !ARRAY_RESERVE(&converter->traced, inputs->workers.count) ||
        !call_names_fill(&converter->names, &converter->symbols->names->functions))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (inputs->workers.items[i].trace)
            converter->traced.items[converter->traced.count++] = &inputs->workers.items[i];
    problems_join(&trace->problems, &converter->symbols->problems);
    problems_join(&trace->problems, &inputs->metadb->trace_problems);
    const struct parts_recipe recipe = {.slot = run_slot(run, "trace.db events"),
                                        .version = run->version,
                                        .count = converter->traced.count,
                                        .arg = converter,
                                        .source = source_of,
                                        .write = write_part,
                                        .read = read_part};
    return parts_get(&converter->result->streams, converter->scope->env, &recipe, err);
}

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    spooled_decode(decoding, trace->name_info.count, out);
}

static int build_trace(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const struct trace_ops ops = {decode};
    const struct scope *scope = arg;
    struct metadb_trace *own = value;
    own->trace = (struct trace){.ops = &ops, .tick = 1, .sampled = true};
    struct converter converter = {scope, hpc_symbols_get(scope, err), .names = {&own->trace},
                                  .result = own};
    const int result = converter.symbols ? convert_all(&converter, err) : error_code(err);
    memo_put(converter.symbols);
    free(converter.traced.items);
    free(converter.names.of_function);
    if (result < 0)
        return result;
    *cost = trace_seal(&own->trace) + streams_cost(&own->streams) + own->labels.cost;
    env_report(scope->env, &own->trace.problems);
    return problems_check(&own->trace.problems, err);
}

static void release_trace(void *value)
{
    struct metadb_trace *own = value;
    trace_release(&own->trace);
    streams_release(&own->streams);
    arena_release(&own->labels);
}

const struct trace *metadb_trace_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct metadb_trace), build_trace, release_trace};
    return run_memo(scope, &type, err);
}
