#include "formats/chrome/import/import.h"

#include "base/hash.h"
#include "formats/chrome/import/lanes.h"
#include "formats/chrome/import/pairs.h"
#include "formats/chrome/import/phases.h"

#include <stdlib.h>

enum {
    MOST_AT_ONCE = 32,      /* files; each may hold two descriptors for sorting */
    LEAST_BUDGET = 8 << 20, /* rather than give each file less, fewer are read at once */
    REPORT_EVERY = 1 << 12  /* events between two reports of progress */
};

struct import {
    const struct scope *scope;
    struct spool *spool;
    size_t budget;        /* of memory, for sorting one file */
    struct buf *metadata; /* by input */
    atomic_size_t next;   /* the first input that nobody has taken */
    /* Ranks have nearly the same names, so the metadata has each once. Their order is chance. */
    struct strtab names;
    pthread_mutex_t names_lock;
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

static int write_streams(const struct import *import, size_t index, struct event_parser *parser,
                         struct error *err)
{
    const struct pairing pairing = {parser->unpaired, parser->events, parser->last_time,
                                    parser->file, parser->problems};
    if (pair_slices(&pairing, err) < 0)
        return error_code(err);
    const struct lane_request request = {.env = import->scope->env,
                                         .events = parser->events,
                                         .spool = import->spool,
                                         .first_place = (uint64_t)index << 32,
                                         .tracks = parser->tracks.all.items,
                                         .file = parser->file,
                                         .problems = parser->problems};
    return write_lanes(&request, err);
}

static void pack_facts(const struct file_facts *facts, struct buf *out)
{
    pack_u64(out, (uint64_t)facts->base);
    pack_u64(out, facts->rank);
    pack_u64(out, facts->world_size);
    const bool flags[] = {facts->has_base, facts->has_rank, facts->has_trace_keys,
                          facts->cut_short};
    buf_add(out, flags, sizeof flags);
}

static void pack_file(struct import *import, const struct file_facts *facts,
                      const struct event_parser *parser, struct buf *out)
{
    pack_facts(facts, out);
    tracks_pack(&parser->tracks, out);
    problems_pack(parser->problems, out);
    pack_u64(out, strtab_count(&parser->names));
    pthread_mutex_lock(&import->names_lock);
    for (uint32_t i = 0; i < strtab_count(&parser->names); i++) {
        const uint32_t shared = strtab_add(&import->names, strtab_get(&parser->names, i));
        out->failed |= shared == STRTAB_NONE;
        buf_add(out, &shared, sizeof shared);
    }
    pthread_mutex_unlock(&import->names_lock);
}

static int import_file(struct import *import, size_t index, struct error *err)
{
    struct env *env = import->scope->env;
    const struct run_input *input = &import->scope->run->inputs[index];
    struct problems problems = {0};
    struct event_parser parser = {
        .file = input->file.path, .salt = hash_text(0, input->name), .problems = &problems};
    struct reader reader;
    reader_open(&reader, &env->files, &input->file, UINT64_MAX, &problems);
    const bool done = (parser.events = sorter_new(env, import->budget / 3 * 2, err)) &&
                      (parser.unpaired = sorter_new(env, import->budget / 3, err)) &&
                      read_events(env, &reader, &parser, err) == 0 &&
                      write_streams(import, index, &parser, err) == 0 &&
                      problems_check(&problems, err) == 0;
    if (done)
        pack_file(import, &reader.facts, &parser, &import->metadata[index]);
    reader_close(&reader);
    sorter_free(parser.events);
    sorter_free(parser.unpaired);
    parser_release(&parser);
    problems_release(&problems);
    return done ? buf_check(&import->metadata[index], err) : error_code(err);
}

static int import_files(void *arg, size_t turn, struct error *err)
{
    (void)turn;
    struct import *import = arg;
    const size_t count = import->scope->run->input_count;
    for (size_t index; (index = import->next++) < count;) {
        if (import_file(import, index, err) < 0) {
            import->next = count;
            return error_code(err);
        }
    }
    return 0;
}

struct request {
    const struct scope *scope;
    struct chrome_file *files;
    struct trace *trace;
};

static int write_spool(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    const struct scope *scope = ((const struct request *)arg)->scope;
    struct env *env = scope->env;
    const size_t count = scope->run->input_count, memory = env->options->memory / 3;
    const size_t at_once =
        MAX(MIN(MIN(pool_threads(env->cpus), count), MIN(memory / LEAST_BUDGET, MOST_AT_ONCE)), 1);
    struct import import = {.scope = scope,
                            .spool = spool,
                            .budget = memory / at_once,
                            .metadata = array_new(count, sizeof *metadata),
                            .names_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!import.metadata)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        env->work_planned += scope->run->inputs[i].file.size;
    const int result = pool_for(env->cpus, at_once, import_files, &import, err);
    strtab_pack(&import.names, metadata);
    strtab_release(&import.names);
    for (size_t i = 0; i < count; i++) {
        buf_str_add(metadata, buf_str(&import.metadata[i]));
        buf_release(&import.metadata[i]);
    }
    free(import.metadata);
    return result;
}

static void unpack_facts(struct file_facts *facts, struct unpacker *in)
{
    facts->base = (int64_t)unpack_u64(in);
    facts->rank = (uint32_t)unpack_u64(in);
    facts->world_size = (uint32_t)unpack_u64(in);
    facts->has_base = unpack_bool(in);
    facts->has_rank = unpack_bool(in);
    facts->has_trace_keys = unpack_bool(in);
    facts->cut_short = unpack_bool(in);
}

static void unpack_file(struct chrome_file *file, const struct strtab *names, struct trace *trace,
                        struct unpacker *in)
{
    unpack_facts(&file->facts, in);
    tracks_unpack(&file->tracks, in);
    struct problems problems = {0};
    problems_unpack(&problems, in);
    problems_join(&trace->problems, &problems);
    problems_release(&problems);
    file->name_count = unpack_count(in, sizeof(uint32_t));
    file->names = array_new(file->name_count, sizeof *file->names);
    in->failed |= !file->names;
    for (size_t i = 0; i < file->name_count && file->names && !in->failed; i++) {
        uint32_t shared;
        unpack(in, &shared, sizeof shared);
        in->failed |= shared >= strtab_count(names);
        const struct str name = in->failed ? STR("") : strtab_get(names, shared);
        file->names[i] = trace_call_name(trace, name, call_type_of(name));
        in->failed |= file->names[i] == STRTAB_NONE;
    }
}

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *in)
{
    const struct request *request = arg;
    struct strtab names = {0};
    strtab_unpack(&names, in);
    size_t lanes = 0;
    for (size_t i = 0; i < request->scope->run->input_count && !in->failed; i++) {
        unpack_file(&request->files[i], &names, request->trace, in);
        lanes += tracks_lane_count(&request->files[i].tracks);
    }
    in->failed |= lanes != streams->count;
    strtab_release(&names);
}

int chrome_import(const struct scope *scope, struct streams *streams, struct chrome_file *files,
                  struct trace *trace, struct error *err)
{
    struct request request = {scope, files, trace};
    const struct spool_recipe recipe = {run_slot(scope->run, "chrome spool"), scope->run->version,
                                        &request, write_spool, .read = read_metadata};
    return spool_get(streams, scope->env, &recipe, err);
}
