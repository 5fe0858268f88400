#include "formats/chrome/derive/derive.h"

#include "base/hash.h"
#include "formats/chrome/chrome.h"
#include "formats/chrome/derive/caveats.h"
#include "formats/chrome/derive/match.h"
#include "formats/chrome/derive/operations.h"
#include "formats/chrome/derive/sweep.h"
#include "index/parts.h"

#include <stdlib.h>

enum {
    MOST_AT_ONCE = 32,     /* ranks; each may hold a descriptor for sorting */
    LEAST_BUDGET = 8 << 20 /* rather than give each rank less, fewer are worked on at once */
};

/* A rank's part of the spool: a stream for each of its tracks, and then one for the rank. */
struct rank_part {
    struct name_map names;
    const struct stream *streams;
};

/* What both aspects are made of. A memo value. */
struct derivation {
    struct job job;          /* its recorded trace is pinned */
    struct rank_part *parts; /* by rank */
    struct streams streams;
    struct trace shared; /* has no workers */
    struct arena texts;
};

struct deriving {
    struct env *env;
    struct derivation *derivation;
    size_t budget; /* of memory, for sorting one rank */
};

static struct part_source source_of(void *arg, size_t index)
{
    const struct job *job = &((const struct deriving *)arg)->derivation->job;
    const struct job_rank *rank = &job->ranks.items[index];
    struct part_source source = {rank->number};
    for (size_t i = rank->first_worker; i < rank->first_worker + rank->worker_count; i++) {
        const struct trace_worker *worker = &job->recorded->trace.workers[i];
        const struct chrome_file *file = &job->recorded->files[job->recorded->workers[i].file];
        const uint64_t facts[] = {file->names.hash, (uint64_t)file->facts.base,
                                  stream_hash(worker->stream), job_begins_track(job, i),
                                  chrome_worker_is_main(&job->recorded->workers[i])};
        source.version = hash_bytes(source.version, facts, sizeof facts);
        source.size += stream_size(worker->stream);
    }
    return source;
}

static int write_rank(void *arg, struct part_draft *part, struct error *err)
{
    const struct deriving *deriving = arg;
    const struct job *job = &deriving->derivation->job;
    struct rank_draft draft = {deriving->env, job, job->ranks.items[part->index]};
    const bool done =
        operations_find(&draft, err) == 0 && draft_name_functions(&draft, err) == 0 &&
        sweep_rank(&draft, part->spool, part->first_place, deriving->budget, err) == 0;
    if (done) {
        struct operation *operations = draft.rank.operations.items;
        for (size_t i = 0; i < draft.rank.operations.count; i++)
            operations[i].name = draft.names.items[operations[i].name].function;
        trace_pack_names(&draft.functions, &part->metadata);
        job_pack_rank(&draft.rank, &part->metadata);
    }
    draft_release(&draft);
    return done ? buf_check(&part->metadata, err) : error_code(err);
}

static void read_rank(void *arg, size_t index, struct part *part)
{
    struct derivation *derivation = ((const struct deriving *)arg)->derivation;
    struct job_rank *rank = &derivation->job.ranks.items[index];
    struct rank_part *own = &derivation->parts[index];
    own->streams = part->streams;
    name_map_unpack(&own->names, &derivation->shared, &part->metadata);
    job_unpack_rank(rank, &own->names, &part->metadata);
    part->metadata.failed |= part->stream_count != (size_t)rank->track_count + 1;
}

static int get_parts(struct derivation *derivation, const struct scope *scope, struct error *err)
{
    struct env *env = scope->env;
    const size_t count = derivation->job.ranks.count, memory = env->options->memory / 3;
    const size_t at_once =
        MAX(MIN(MIN(pool_threads(env->cpus), count), MIN(memory / LEAST_BUDGET, MOST_AT_ONCE)), 1);
    struct deriving deriving = {env, derivation, memory / at_once};
    const struct parts_recipe recipe = {.slot = run_slot(scope->run, "chrome derived"),
                                        .count = count,
                                        .arg = &deriving,
                                        .source = source_of,
                                        .write = write_rank,
                                        .read = read_rank,
                                        .at_once = (unsigned)at_once};
    derivation->parts = array_new(count, sizeof *derivation->parts);
    return derivation->parts ? parts_get(&derivation->streams, env, &recipe, err)
                             : FAIL_MEMORY(err);
}

static int build_derivation(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct derivation *derivation = value;
    struct job *job = &derivation->job;
    job->recorded = (const struct chrome_model *)chrome_trace(arg, err);
    if (!job->recorded)
        return error_code(err);
    derivation->shared.world_size = job->recorded->trace.world_size;
    if (!job_list_ranks(job))
        return FAIL_MEMORY(err);
    if (get_parts(derivation, arg, err) < 0)
        return error_code(err);
    if (!match_operations(job, &derivation->shared) ||
        !caveats_add(&derivation->shared, job, &derivation->texts))
        return FAIL_MEMORY(err);
    *cost =
        job_cost(job) + streams_cost(&derivation->streams) + strtab_cost(&derivation->shared.names);
    for (size_t r = 0; r < job->ranks.count; r++) {
        name_map_seal(&derivation->parts[r].names, &derivation->shared);
        *cost += derivation->parts[r].names.count * sizeof(uint32_t);
    }
    return 0;
}

static void release_derivation(void *value)
{
    struct derivation *derivation = value;
    for (size_t r = 0; derivation->parts && r < derivation->job.ranks.count; r++)
        free(derivation->parts[r].names.ids);
    free(derivation->parts);
    streams_release(&derivation->streams);
    trace_release(&derivation->shared);
    arena_release(&derivation->texts);
    job_release(&derivation->job);
    memo_put(derivation->job.recorded);
}

struct derived_worker {
    size_t rank; /* an index */
    uint64_t context;
};

/* One aspect. A memo value. Its trace borrows all but its workers and steps from `shared`. */
struct derived {
    struct trace trace;
    const struct derivation *derivation; /* pinned */
    struct derived_worker *workers;      /* as the trace's */
};

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    const struct derived *derived = (const struct derived *)trace;
    const size_t rank = derived->workers[decoding->worker].rank;
    const size_t first = out->count;
    spooled_decode_mapped(decoding, &derived->derivation->parts[rank].names, out);
    if (trace->aspect == ASPECT_RANKS)
        match_fill_in(&derived->derivation->job.ranks.items[rank], out, first);
}

static uint64_t context_hash(const struct trace *trace, size_t worker, const struct span *span)
{
    (void)span;
    return ((const struct derived *)trace)->workers[worker].context;
}

static void add_workers(struct derived *derived, size_t index)
{
    const struct job *job = &derived->derivation->job;
    const struct job_rank *rank = &job->ranks.items[index];
    const struct rank_part *part = &derived->derivation->parts[index];
    struct trace *trace = &derived->trace;
    const bool whole = trace->aspect == ASPECT_RANKS;
    const struct derived_worker own = {index,
                                       hash_u64(part->names.hash, whole ? match_hash(rank) : 0)};
    const struct stream *stream = whole ? &part->streams[rank->track_count] : part->streams;
    for (size_t i = rank->first_worker; i < rank->first_worker + rank->worker_count; i++) {
        const struct trace_worker *source = &job->recorded->trace.workers[i];
        if (i == rank->first_worker || (!whole && job_begins_track(job, i))) {
            derived->workers[trace->worker_count] = own;
            struct trace_worker *added = &trace->workers[trace->worker_count++];
            *added = whole ? (struct trace_worker){source->id, source->file} : *source;
            added->stream = stream++;
        }
        trace->workers[trace->worker_count - 1].unfinished |= source->unfinished;
    }
}

struct request {
    const struct scope *scope;
    enum trace_aspect aspect;
};

static int build_aspect(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const struct memo_type type = {sizeof(struct derivation), build_derivation,
                                          release_derivation};
    static const struct trace_ops ops = {decode, context_hash, chrome_aspect};
    const struct request *request = arg;
    struct derived *derived = value;
    const struct derivation *derivation = derived->derivation =
        run_memo(request->scope, &type, err);
    if (!derivation)
        return error_code(err);
    const struct job *job = &derivation->job;
    struct trace *trace = &derived->trace;
    *trace = derivation->shared;
    trace->ops = &ops;
    trace->aspect = request->aspect;
    trace->recorded = &job->recorded->trace;
    trace->tick = trace->recorded->tick;
    trace->dated = trace->recorded->dated;
    trace->epoch = trace->recorded->epoch;
    trace->problems = trace->recorded->problems;
    trace->channel_count = 1;
    trace->exact_channels = true;
    trace->workers = array_new(derivation->streams.count, sizeof *trace->workers);
    derived->workers = array_new(derivation->streams.count, sizeof *derived->workers);
    if (!trace->workers || !derived->workers)
        return FAIL_MEMORY(err);
    for (size_t r = 0; r < job->ranks.count; r++) {
        const struct job_rank *rank = &job->ranks.items[r];
        add_workers(derived, r);
        for (size_t i = 0; i < rank->steps.count; i++)
            if (!ARRAY_PUSH(&trace->steps, rank->steps.items[i]))
                return FAIL_MEMORY(err);
    }
    *cost = trace_seal(trace) + derivation->streams.count * sizeof *derived->workers;
    /* The analyses start from the recorded trace's time, and quote its problems. */
    trace->identity = hash_u64(trace->identity, trace->recorded->identity);
    return 0;
}

static void release_aspect(void *value)
{
    struct derived *derived = value;
    free(derived->trace.workers);
    free(derived->trace.steps.items);
    free(derived->workers);
    memo_put(derived->derivation);
}

const struct trace *chrome_aspect(const struct scope *scope, enum trace_aspect aspect,
                                  struct error *err)
{
    static const struct memo_type type = {sizeof(struct derived), build_aspect, release_aspect};
    if (aspect == ASPECT_RECORDED)
        return chrome_trace(scope, err);
    const struct scope whole = scope_whole(scope);
    return memo_get(scope->env->models, &type, hash_u64(scope_key(&whole), aspect),
                    &(struct request){&whole, aspect}, NULL, err);
}
