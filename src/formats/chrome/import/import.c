#include "formats/chrome/import/import.h"

#include "base/hash.h"
#include "formats/chrome/import/lanes.h"
#include "formats/chrome/import/pairs.h"
#include "formats/chrome/import/phases.h"
#include "index/parts.h"
#include "run/memory_limit.h"

#include <math.h>

enum {
    MOST_AT_ONCE = 32,      /* files; each may hold two descriptors for sorting */
    LEAST_BUDGET = 8 << 20, /* rather than give each file less, fewer are read at once */
    SPILL_READ = 128 << 10, /* of each sorted run, when they are merged */
    REPORT_EVERY = 1 << 12  /* events between two reports of progress */
};

struct import {
    const struct scope *scope;
    struct chrome_file *files;
    struct trace *trace;
    unsigned at_once;
    size_t budget; /* of memory, for sorting one file */
    size_t cost;   /* of the tracks and names that have been unpacked */
};

/* As reader_next, but a file that cannot be read ends there, with a problem. */
static int next_event(struct reader *reader, struct written_event *event, struct problems *problems,
                      struct error *err)
{
    const int result = reader_next(reader, event, err);
    return result < 0 ? run_blame(reader->input, err, problems) : result;
}

static int read_events(struct env *env, struct reader *reader, struct event_parser *parser,
                       struct error *err)
{
    struct written_event event;
    uint64_t reported = 0;
    int result = parser_start(parser, err);
    for (uint64_t n = 1;
         result == 0 && (result = next_event(reader, &event, parser->problems, err)) > 0; n++) {
        result = parser_take(parser, &event, err);
        if (result == 0 && n % REPORT_EVERY == 0) {
            env->work_done += reader->source.offset - reported;
            reported = reader->source.offset;
            result = pool_check(env->cpus, err);
        }
    }
    env->work_done += reader->input->size - reported;
    parser_finish(parser);
    return result;
}

static int write_streams(const struct import *import, const struct part_draft *draft,
                         struct event_parser *parser, struct error *err)
{
    const struct pairing pairing = {parser->unpaired, parser->events, parser->last_time,
                                    parser->file, parser->problems};
    if (pair_slices(&pairing, err) < 0)
        return error_code(err);
    const struct lane_request request = {.env = import->scope->env,
                                         .events = parser->events,
                                         .spool = draft->spool,
                                         .first_place = draft->first_place,
                                         .tracks = parser->tracks.all.items,
                                         .file = parser->file,
                                         .problems = parser->problems,
                                         .first_time = parser_first_time(parser)};
    return write_lanes(&request, err);
}

static void pack_facts(const struct file_facts *facts, struct buf *out)
{
    pack_u64(out, (uint64_t)facts->base);
    pack_u64(out, facts->rank);
    pack_u64(out, facts->world_size);
    pack_u64(out, facts->first_pid);
    pack_u64(out, facts->group_count);
    buf_add(out, facts->groups, facts->group_count * sizeof *facts->groups);
    const bool flags[] = {facts->has_base, facts->has_rank, facts->has_trace_keys,
                          facts->cut_short};
    buf_add(out, flags, sizeof flags);
}

static void pack_file(const struct file_facts *facts, const struct event_parser *parser,
                      struct buf *out)
{
    pack_facts(facts, out);
    tracks_pack(&parser->tracks, out);
    problems_pack(parser->problems, out);
    strtab_pack(&parser->names, out);
}

static struct part_source source_of(void *arg, size_t index)
{
    return part_of_input(&((const struct import *)arg)->scope->run->inputs[index].file);
}

static int divide_memory(void *arg, const struct work_list *due, struct error *err)
{
    (void)err;
    struct import *import = arg;
    import->budget = import->scope->env->options->memory / 3 / MIN(import->at_once, due->count);
    return 0;
}

/*
 * Events that will not fit anyway are sorted in runs as short as the merge allows. Those are
 * written while they are still in the processor's cache, and need few fresh pages.
 */
static size_t budget_for_events(size_t most, const struct input *file)
{
    const size_t enough = (size_t)sqrt((double)file->size * SPILL_READ);
    return file->size / 2 > most ? MIN(enough, most) : most;
}

static int import_file(void *arg, struct part_draft *draft, struct error *err)
{
    const struct import *import = arg;
    struct env *env = import->scope->env;
    const struct run_input *input = &import->scope->run->inputs[draft->index];
    struct problems problems = {0};
    struct event_parser parser = {
        .file = input->file.path, .salt = hash_text(0, input->name), .problems = &problems};
    struct reader reader;
    reader_open(&reader, &env->files, &input->file, UINT64_MAX, &problems);
    const bool done =
        (parser.events =
             sorter_new(env, budget_for_events(import->budget / 3 * 2, &input->file), err)) &&
        (parser.unpaired = sorter_new(env, import->budget / 3, err)) &&
        read_events(env, &reader, &parser, err) == 0 &&
        write_streams(import, draft, &parser, err) == 0 && problems_check(&problems, err) == 0;
    if (done)
        pack_file(&reader.facts, &parser, &draft->metadata);
    reader_close(&reader);
    sorter_free(parser.events);
    sorter_free(parser.unpaired);
    parser_release(&parser);
    problems_release(&problems);
    return done ? 0 : error_code(err);
}

static void unpack_facts(struct file_facts *facts, struct unpacker *in)
{
    facts->base = (int64_t)unpack_u64(in);
    facts->rank = (uint32_t)unpack_u64(in);
    facts->world_size = (uint32_t)unpack_u64(in);
    facts->first_pid = (uint32_t)unpack_u64(in);
    const uint64_t groups = unpack_u64(in);
    in->failed |= groups > MOST_GROUPS;
    facts->group_count = (uint32_t)MIN(groups, MOST_GROUPS);
    unpack(in, facts->groups, facts->group_count * sizeof *facts->groups);
    facts->has_base = unpack_bool(in);
    facts->has_rank = unpack_bool(in);
    facts->has_trace_keys = unpack_bool(in);
    facts->cut_short = unpack_bool(in);
}

static void unpack_names(struct name_map *names, struct trace *trace, struct unpacker *in)
{
    struct strtab own = {0};
    strtab_unpack(&own, in);
    names->ids = array_new(strtab_count(&own), sizeof *names->ids);
    in->failed |= !names->ids;
    for (uint32_t i = 0; names->ids && !in->failed && i < strtab_count(&own); i++) {
        const struct str name = strtab_get(&own, i);
        names->ids[names->count++] = trace_call_name(trace, name, call_type_of(name));
        in->failed = names->ids[i] == STRTAB_NONE;
    }
    strtab_release(&own);
}

static int check_memory(const struct import *import, struct error *err)
{
    return memory_check(import->scope->env, "the names and tracks of the Chrome traces",
                        import->cost + strtab_cost(&import->trace->names), err);
}

static void unpack_file(void *arg, size_t index, struct part *part)
{
    struct import *import = arg;
    struct chrome_file *file = &import->files[index];
    struct error refusal;
    if (check_memory(import, &refusal) < 0)
        return; /* chrome_import says so */
    struct unpacker *in = &part->metadata;
    unpack_facts(&file->facts, in);
    tracks_unpack(&file->tracks, in);
    problems_unpack(&import->trace->problems, in);
    unpack_names(&file->names, import->trace, in);
    in->failed |= tracks_lane_count(&file->tracks) != part->stream_count;
    import->cost += tracks_cost(&file->tracks) + file->names.count * sizeof *file->names.ids;
}

int chrome_import(const struct scope *scope, struct streams *streams, struct chrome_file *files,
                  struct trace *trace, struct error *err)
{
    struct env *env = scope->env;
    const uint64_t affordable = MIN(env->options->memory / 3 / LEAST_BUDGET, MOST_AT_ONCE);
    struct import import = {scope, files, trace,
                            (unsigned)MAX(MIN(pool_threads(env->cpus), affordable), 1)};
    const struct parts_recipe recipe = {.slot = run_slot(scope->run, "chrome spool"),
                                        .count = scope->run->input_count,
                                        .arg = &import,
                                        .source = source_of,
                                        .prepare = divide_memory,
                                        .write = import_file,
                                        .read = unpack_file,
                                        .at_once = import.at_once,
                                        .counts_as_done = true};
    return parts_get(streams, env, &recipe, err) < 0 ? error_code(err) : check_memory(&import, err);
}
