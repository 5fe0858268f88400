#include "index/index.h"

#include "base/hash.h"
#include "base/holes.h"
#include "index/bundle.h"
#include "index/share.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_SPAN = 10 * 1024,
    MOST_SPAN = 48 * 1024, /* a seek reads a span of each worker, however large the files are */
    READ_SIZE = 256 * 1024,
    SMALL_INPUT = 64 * 1024 /* indexing it is mostly waiting for open */
};

struct indexing {
    struct env *env;
    const struct scanner *scanner;
    const struct run_input *const *inputs;
    struct stream *streams;
    struct scan *resumes; /* each stream's summary as it was before its last span */
    struct bundle cached;
    struct bundle_writer writer;
    struct work_list due; /* the streams that the bundle does not cover */
};

size_t span_wanted(const struct options *options, uint64_t offset)
{
    if (options->span_size)
        return options->span_size;
    const uint64_t length = (uint64_t)(8 * sqrt((double)offset));
    return (size_t)MIN(MAX(length, LEAST_SPAN), MOST_SPAN);
}

/* The same wherever RESULTS begins, so that mounts of a folder and of its parent share a bundle. */
static uint64_t signature_of(const struct input *input)
{
    struct input nameless = *input;
    nameless.path = "";
    return input_hash(0, &nameless);
}

static void reset(struct stream *stream)
{
    stream_release(stream);
    stream->scan = EMPTY_SCAN;
}

/* Takes what the bundle has of an input that is unchanged or longer. True if that is all of it. */
static bool load_cached(struct indexing *indexing, size_t i)
{
    struct stream *stream = &indexing->streams[i];
    struct unpacker in = bundle_take(&indexing->cached, hash_text(0, indexing->inputs[i]->name));
    if (in.failed)
        return false;
    stream_unpack(stream, &in, indexing->cached.file, stream->input->size);
    const bool unchanged = unpack_u64(&in) == signature_of(stream->input);
    const uint64_t size = unpack_u64(&in);
    unpack(&in, &indexing->resumes[i], sizeof *indexing->resumes);
    if (in.failed || (!unchanged && size >= stream->input->size))
        reset(stream);
    return unchanged && !in.failed;
}

static int span_still_matches(struct env *env, const struct stream *stream, size_t i,
                              struct buf *scratch, struct error *err)
{
    const struct span span = stream_span(stream, i);
    char *bytes = buf_room(scratch, span.length);
    if (!bytes)
        return FAIL_MEMORY(err);
    if (input_read(&env->files, stream->input, bytes, span.length, span.offset, err) < 0)
        return error_code(err);
    const bool matches = stream_verify(stream, i, bytes);
    return stream_check(stream, err) < 0 ? error_code(err) : matches;
}

/* A longer file counts as appended to if its first and last spans are as they were. */
static int rewind_to_resume(struct indexing *indexing, size_t i, struct buf *scratch,
                            struct error *err)
{
    struct stream *stream = &indexing->streams[i];
    int matches = stream->span_count > 1;
    if (matches > 0)
        matches = span_still_matches(indexing->env, stream, 0, scratch, err);
    if (matches > 0)
        matches = span_still_matches(indexing->env, stream, stream->span_count - 1, scratch, err);
    if (matches > 0) {
        /* The last span was cut short by the file's end; a fresh index would not have it. */
        stream_truncate(stream, stream->span_count - 1);
        stream->scan = indexing->resumes[i];
    } else {
        reset(stream);
    }
    return MIN(matches, 0);
}

/* Makes the window at least `least` bytes long, or reach `end`. */
static int extend_window(struct env *env, struct scan_window *window, size_t least, uint64_t end,
                         struct buf *memory, struct error *err)
{
    if (window->last || window->bytes.size >= least)
        return 0;
    const struct input *input = &window->input->file;
    const uint64_t from = window->offset + window->bytes.size;
    const size_t more = (size_t)MIN(end - from, MAX(least, READ_SIZE));
    if (window->bytes.size)
        memmove(memory->data, window->bytes.data, window->bytes.size);
    memory->size = window->bytes.size;
    char *room = buf_room(memory, more + SPAN_SLACK);
    if (!room)
        return FAIL_MEMORY(err);
    if (input_read(&env->files, input, room, more, from, err) < 0)
        return error_code(err);
    memset(room + more, 0, SPAN_SLACK);
    window->bytes = (struct str){memory->data, memory->size + more};
    window->last = from + more == end;
    return pool_check(env->cpus, err);
}

static int scan_rest(struct indexing *indexing, size_t i, struct buf *memory, uint64_t *counted,
                     struct error *err)
{
    struct stream *stream = &indexing->streams[i];
    struct scan_window window = {indexing->inputs[i], STR(""), stream_length(stream)};
    struct hole hole;
    int result = hole_find(&indexing->env->files, stream->input, window.offset, &hole, err);
    for (size_t least = 0; result == 0 && window.offset < hole.start;) {
        window.wanted = span_wanted(indexing->env->options, window.offset);
        window.seed = hash_text(window.offset, window.input->name);
        least = MAX(least, window.wanted + window.wanted / 4 + 64);
        result = extend_window(indexing->env, &window, least, hole.start, memory, err);
        if (result != 0)
            break;
        struct scan scan = stream->scan;
        struct span span = {.offset = window.offset};
        indexing->scanner->scan(indexing->scanner->arg, &window, &scan, &span);
        if (span.length == 0 && (window.last || least > LONGEST_RECORD))
            break;
        least = span.length ? 0 : MIN(window.bytes.size * 2, LONGEST_RECORD + READ_SIZE);
        if (span.length == 0)
            continue;
        stream_append(stream, span, window.bytes.data);
        result = stream_spill(stream, &indexing->writer.draft, err);
        indexing->resumes[i] = stream->scan;
        stream->scan = scan;
        window.bytes = str_from(window.bytes, span.length);
        window.offset += span.length;
        indexing->env->work_done += span.length;
        *counted += span.length;
    }
    return result;
}

static int index_one(void *arg, size_t step, struct error *err)
{
    struct indexing *indexing = arg;
    const size_t i = indexing->due.items[step].index;
    struct stream *stream = &indexing->streams[i];
    struct buf memory = {0};
    uint64_t counted = 0;
    int result = rewind_to_resume(indexing, i, &memory, err);
    if (result == 0)
        result = scan_rest(indexing, i, &memory, &counted, err);
    if (result == 0)
        result = input_check(&indexing->env->files, stream->input, err);
    if (result == 0)
        result = stream_seal(stream, &indexing->writer.draft, err);
    buf_release(&memory);
    indexing->env->work_done += stream->input->size - counted;
    if (result == 0 || !input_is_unreadable(err))
        return result;
    reset(stream);
    stream->error = err->code;
    return 0;
}

static void pack_stream(struct indexing *indexing, size_t i)
{
    struct stream *stream = &indexing->streams[i];
    struct bundle_writer *writer = &indexing->writer;
    if (stream->error)
        return;
    const size_t begun = bundle_begin_entry(writer, hash_text(0, indexing->inputs[i]->name), 1);
    stream_pack(stream, &writer->draft, &writer->record);
    pack_u64(&writer->record, signature_of(stream->input));
    pack_u64(&writer->record, stream->input->size);
    buf_add(&writer->record, &indexing->resumes[i], sizeof *indexing->resumes);
    bundle_end_entry(writer, begun);
}

/* The bundle's entries for the inputs of the run that are not asked for. */
static void keep_others(struct indexing *indexing, const struct run *run)
{
    for (size_t i = 0; i < run->input_count && indexing->cached.entries.count; i++)
        bundle_move_entry(&indexing->writer, &indexing->cached, hash_text(0, run->inputs[i].name));
}

static int index_due(struct indexing *indexing, size_t count, struct error *err)
{
    struct env *env = indexing->env;
    const struct work_list *due = &indexing->due;
    if (share_choose(env, &indexing->due, err) < 0)
        return error_code(err);
    uint64_t bytes = 0;
    for (size_t i = 0; i < due->count; i++)
        bytes += due->items[i].size;
    struct pool *pool = bytes < due->count * SMALL_INPUT ? env->waiters : env_readers(env);
    if (pool_for(pool, due->count, index_one, indexing, err) < 0)
        return error_code(err);

    const bool sharing = env->share.members != 0;
    for (size_t i = 0; i < (sharing ? due->count : count); i++)
        pack_stream(indexing, sharing ? due->items[i].index : i);
    return bundle_store(&indexing->writer, err);
}

int index_build(struct streams *streams, const struct scope *scope, const struct scanner *scanner,
                const struct run_input *const *inputs, size_t count, struct error *err)
{
    struct env *env = scope->env;
    const uint64_t slot = run_slot(scope->run, scanner->name);
    const uint64_t version = hash_u64(scanner->settings, env->options->span_size);
    struct indexing indexing = {.env = env, .scanner = scanner, .inputs = inputs};
    indexing.streams = streams->items = array_new(count, sizeof *streams->items);
    indexing.resumes = array_new(count, sizeof *indexing.resumes);
    int result = 0;
    if (!indexing.streams || !indexing.resumes || !ARRAY_RESERVE(&indexing.due, count))
        result = FAIL_MEMORY(err);

    bundle_load(&indexing.cached, env->cache, slot, version);
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct input *input = &inputs[i]->file;
        streams->items[streams->count++] = (struct stream){
            .input = input, .spool = -1, .slot = slot, .scan = EMPTY_SCAN, .error = input->error};
        if (input->size && !load_cached(&indexing, i))
            indexing.due.items[indexing.due.count++] = (struct work_item){i, input->size};
    }
    bundle_writer_init(&indexing.writer, env, slot, version);
    if (indexing.due.count && !env->share.members)
        keep_others(&indexing, scope->run);
    bundle_release(&indexing.cached);
    if (result == 0 && indexing.due.count)
        result = index_due(&indexing, count, err);
    bundle_writer_release(&indexing.writer);
    free(indexing.due.items);
    free(indexing.resumes);
    return result;
}
