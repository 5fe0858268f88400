/* The files of a run as one trace: on one clock, with ranks and workers. */
#include "formats/chrome/chrome.h"

#include "base/date.h"
#include "base/hash.h"
#include "base/number.h"
#include "formats/chrome/derive/derive.h"
#include "formats/chrome/model.h"
#include "formats/chrome/ranks.h"

#include <stdlib.h>

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    const struct chrome_model *model = (const struct chrome_model *)trace;
    const struct chrome_file *file = &model->files[model->workers[decoding->worker].file];
    size_t i = out->count;
    spooled_decode_mapped(decoding, &file->names, out);
    for (; i < out->count; i++) {
        struct event *event = &out->items[i];
        event->key = event->time = add_saturating(event->time, file->facts.base);
    }
}

static uint64_t context_hash(const struct trace *trace, size_t worker, const struct span *span)
{
    (void)span;
    const struct chrome_model *model = (const struct chrome_model *)trace;
    const struct chrome_file *file = &model->files[model->workers[worker].file];
    return hash_u64(file->names.hash + trace->workers[worker].has_all_counters,
                    (uint64_t)file->facts.base);
}

/*
 * PyTorch may write the base time last, so a file that is cut short can lose it, and would lie
 * decades before the others. The ranks of a job share their base.
 */
static void inherit_base(struct chrome_model *model, const struct run *run)
{
    const struct file_facts *known = NULL;
    for (size_t i = 0; i < model->file_count && !known; i++)
        if (model->files[i].facts.has_base)
            known = &model->files[i].facts;
    const struct stream *first = model->streams.items;
    for (size_t i = 0; i < model->file_count && known; i++) {
        struct file_facts *facts = &model->files[i].facts;
        const size_t count = tracks_lane_count(&model->files[i].tracks);
        if (count && !facts->has_base && first->scan.earliest < known->base / 2) {
            facts->base = facts->cut_short ? known->base : 0;
            problems_add(&model->trace.problems, SEVERITY_NOTE, run->inputs[i].file.path, NOWHERE,
                         "has no baseTimeNanoseconds, %s",
                         facts->cut_short
                             ? "and takes that of the other files"
                             : "so its events lie far before those of the other files");
        }
        first += count;
    }
}

static int note_ranks(struct chrome_model *model, const struct run *run,
                      const struct file_rank *ranks, struct error *err)
{
    struct ranges present = {0};
    struct buf text = {0};
    uint32_t world_size = 0;
    for (size_t i = 0; i < model->file_count; i++) {
        world_size = MAX(world_size, model->files[i].facts.world_size);
        text.failed |= !ranges_add(&present, ranks[i].rank, ranks[i].rank);
        if (ranks[i].source == RANK_ASSIGNED)
            problems_add(&model->trace.problems, SEVERITY_NOTE, run->inputs[i].file.path, NOWHERE,
                         "has no rank in distributedInfo or in its name, and is assigned rank %u",
                         ranks[i].rank);
    }
    model->trace.world_size = (uint32_t)MAX(world_size, ranges_size(&present));
    ranges_format(&present, &text);
    if (world_size && present.count &&
        (present.items[0].first > 0 || present.items[0].last < world_size - 1))
        problems_add(&model->trace.problems, SEVERITY_NOTE, "", NOWHERE,
                     "the job had %u ranks, but there are traces only of %s", world_size,
                     buf_cstr(&text));
    const int result = buf_check(&text, err);
    buf_release(&text);
    ranges_release(&present);
    return result;
}

/* Makes a worker of each stream, and puts the streams on the common clock. */
static void list_workers(struct chrome_model *model, const struct file_rank *ranks)
{
    size_t stream = 0;
    for (size_t i = 0; i < model->file_count; i++) {
        const struct track *tracks = model->files[i].tracks.all.items;
        for (size_t t = 0; t < model->files[i].tracks.all.count; t++) {
            for (uint32_t lane = 0; lane < tracks[t].lane_count; lane++, stream++) {
                model->workers[stream] = (struct chrome_worker){
                    {ranks[i].rank}, i, stream, &tracks[t], &tracks[tracks[t].process], lane};
                stream_shift_keys(&model->streams.items[stream], model->files[i].facts.base);
            }
        }
    }
    workers_number(model->workers, stream);
}

/* No machine has been up for as long as it took until 2001. */
static bool counts_from_1970(const struct streams *streams)
{
    for (size_t i = 0; i < streams->count; i++)
        if (streams->items[i].scan.earliest < date_time(2001, 1, 1))
            return false;
    return streams->count > 0;
}

static void mark_sole_counters(struct trace *trace)
{
    struct trace_worker *last = NULL;
    for (size_t i = 0; i < trace->worker_count; i++) {
        struct trace_worker *worker = &trace->workers[i];
        if (worker->kind != WORKER_COUNTERS)
            continue;
        worker->has_all_counters = !last || last->id.rank != worker->id.rank;
        if (!worker->has_all_counters)
            last->has_all_counters = false;
        last = worker;
    }
}

static int add_workers(struct chrome_model *model, const struct run *run, struct file_rank *ranks,
                       struct error *err)
{
    struct trace *trace = &model->trace;
    for (size_t i = 0; i < model->file_count; i++)
        ranks[i] = rank_of_facts(&model->files[i].facts);
    if (ranks_complete(run, ranks, err) < 0 || note_ranks(model, run, ranks, err) < 0)
        return error_code(err);
    model->workers = array_new(model->streams.count, sizeof *model->workers);
    trace->workers = array_new(model->streams.count, sizeof *trace->workers);
    if (!model->workers || !trace->workers)
        return FAIL_MEMORY(err);
    inherit_base(model, run);
    list_workers(model, ranks);
    trace->dated = counts_from_1970(&model->streams);
    for (size_t i = 0; i < model->streams.count; i++) {
        const struct chrome_worker *worker = &model->workers[i];
        const char *label = worker_label(worker, &model->labels);
        if (!label)
            return FAIL_MEMORY(err);
        trace->workers[trace->worker_count++] =
            (struct trace_worker){.id = worker->id,
                                  .kind = chrome_worker_kind(worker),
                                  .device = chrome_worker_device(worker),
                                  .file = run->inputs[worker->file].file.path,
                                  .label = label,
                                  .stream = &model->streams.items[worker->stream],
                                  .unfinished = model->files[worker->file].facts.cut_short};
    }
    mark_sole_counters(trace);
    return problems_check(&trace->problems, err);
}

static int build_model(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const struct trace_ops ops = {decode, context_hash, chrome_aspect};
    const struct scope *scope = arg;
    struct chrome_model *model = value;
    model->trace = (struct trace){.ops = &ops, .tick = 1};
    model->files = array_new(scope->run->input_count, sizeof *model->files);
    if (!model->files)
        return FAIL_MEMORY(err);
    model->file_count = scope->run->input_count;
    if (chrome_import(scope, &model->streams, model->files, &model->trace, err) < 0)
        return error_code(err);
    struct file_rank *ranks = array_new(model->file_count, sizeof *ranks);
    const int result = ranks ? add_workers(model, scope->run, ranks, err) : FAIL_MEMORY(err);
    free(ranks);
    if (result < 0)
        return result;

    for (size_t i = 0; i < model->file_count; i++) {
        struct chrome_file *file = &model->files[i];
        name_map_seal(&file->names, &model->trace);
        *cost += sizeof *file + tracks_cost(&file->tracks) + file->names.count * sizeof(uint32_t);
    }
    *cost += trace_seal(&model->trace) + streams_cost(&model->streams) + model->labels.cost +
             model->streams.count * sizeof *model->workers;
    env_report(scope->env, &model->trace.problems);
    return 0;
}

static void release_model(void *value)
{
    struct chrome_model *model = value;
    for (size_t i = 0; i < model->file_count; i++) {
        tracks_release(&model->files[i].tracks);
        free(model->files[i].names.ids);
    }
    free(model->files);
    free(model->workers);
    arena_release(&model->labels);
    trace_release(&model->trace);
    streams_release(&model->streams);
}

const struct trace *chrome_trace(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct chrome_model), build_model, release_model};
    return run_memo(scope, &type, err);
}

int chrome_tracks_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct trace *trace = chrome_trace(scope, err);
    if (!trace)
        return error_code(err);
    const struct chrome_model *model = (const struct chrome_model *)trace;
    table_worker_columns(out, track_columns);
    for (size_t i = 0; i < trace->worker_count; i++) {
        if (selection_has_rank(scope->selection, trace->workers[i].id.rank)) {
            table_worker(out, trace->workers[i].id, trace->workers[i].file);
            track_cells(&model->workers[i], out);
            table_end_row(out);
        }
    }
    memo_put(trace);
    return 0;
}
