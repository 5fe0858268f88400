#include "index/index.h"

#include "base/hash.h"
#include "index/bundle.h"
#include "index/indexer.h"
#include "index/share.h"

#include <stdlib.h>

enum {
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

static int scan_rest(struct indexing *indexing, size_t i, uint64_t *counted, struct error *err)
{
    struct indexer indexer = {indexing->env, indexing->scanner, &indexing->streams[i],
                              &indexing->writer, .resume = indexing->resumes[i]};
    struct span span;
    int result = indexer_begin(&indexer, indexing->inputs[i], err);
    while (result >= 0 && (result = indexer_next(&indexer, &span, err)) > 0) {
        indexing->env->work_done += span.length;
        *counted += span.length;
    }
    indexing->resumes[i] = indexer.resume;
    indexer_release(&indexer);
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
        result = scan_rest(indexing, i, &counted, err);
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

static void pack_stream(struct bundle_writer *writer, const struct run_input *input,
                        struct stream *stream, const struct scan *resume)
{
    if (stream->error)
        return;
    const size_t begun = bundle_begin_entry(writer, hash_text(0, input->name), 1);
    stream_pack(stream, &writer->draft, &writer->record);
    pack_u64(&writer->record, signature_of(stream->input));
    pack_u64(&writer->record, stream->input->size);
    buf_add(&writer->record, resume, sizeof *resume);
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
    for (size_t step = 0; step < (sharing ? due->count : count); step++) {
        const size_t i = sharing ? due->items[step].index : step;
        pack_stream(&indexing->writer, indexing->inputs[i], &indexing->streams[i],
                    &indexing->resumes[i]);
    }
    return bundle_store(&indexing->writer, err);
}

static uint64_t version_of(const struct scope *scope, const struct scanner *scanner)
{
    return hash_u64(scanner->settings, scope->env->options->span_size);
}

int index_build(struct streams *streams, const struct scope *scope, const struct scanner *scanner,
                const struct run_input *const *inputs, size_t count, struct error *err)
{
    struct env *env = scope->env;
    const uint64_t slot = run_slot(scope->run, scanner->name);
    const uint64_t version = version_of(scope, scanner);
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
    index_writer_init(&indexing.writer, scope, scanner);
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

bool index_is_cached(const struct scope *scope, const struct scanner *scanner)
{
    struct bundle bundle = {0};
    const bool cached = bundle_load(&bundle, scope->env->cache, run_slot(scope->run, scanner->name),
                                    version_of(scope, scanner));
    bundle_release(&bundle);
    return cached;
}

void index_writer_init(struct bundle_writer *writer, const struct scope *scope,
                       const struct scanner *scanner)
{
    bundle_writer_init(writer, scope->env, run_slot(scope->run, scanner->name),
                       version_of(scope, scanner));
}

int index_writer_add(const struct indexer *indexer, struct error *err)
{
    if (stream_seal(indexer->stream, &indexer->writer->draft, err) < 0)
        return error_code(err);
    pack_stream(indexer->writer, indexer->window.input, indexer->stream, &indexer->resume);
    return 0;
}
