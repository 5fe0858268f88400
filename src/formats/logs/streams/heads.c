#include "formats/logs/streams/heads.h"

#include "index/indexer.h"

/* How many bytes without a stamp are looked through: in all, and more for each file. */
enum {
    UNSTAMPED_IN_ALL = 512 << 10,
    UNSTAMPED_PER_FILE = 16 << 10
};

struct heads {
    struct env *env;
    const struct scanner *scanner;
    const struct run_input *const *inputs;
    struct stream *streams;
    atomic_int_fast64_t bytes_left; /* of those without a stamp */
    atomic_bool given_up;
};

/* 1 if it has come to a stamp or to the end. */
static int scan_to_stamp(struct heads *heads, struct indexer *indexer, struct error *err)
{
    struct stream *stream = indexer->stream;
    struct span span = {0};
    int found = 1;
    indexer->read_size = 0;
    indexer->longest = UNSTAMPED_IN_ALL;
    while (found > 0 && stream->scan.key == NO_TIME && heads->bytes_left > 0) {
        heads->bytes_left -= span.length;
        found = indexer_next(indexer, &span, err);
    }
    if (found < 0 || stream->scan.key != NO_TIME)
        return found < 0 ? found : 1;
    if (found || !indexer_has_read_all(indexer))
        return 0;
    if (indexer->window.bytes.size) {
        span = (struct span){.offset = indexer->window.offset};
        log_span_of_tail(indexer->scanner->arg, indexer->window.bytes, &stream->scan, &span);
        stream_append(stream, span, indexer->window.bytes.data);
    }
    return stream_check(stream, err) < 0 ? error_code(err) : 1;
}

static int scan_head(void *arg, size_t i, struct error *err)
{
    struct heads *heads = arg;
    struct stream *stream = &heads->streams[i];
    if (heads->given_up)
        return 0;
    struct indexer indexer = {heads->env, heads->scanner, stream};
    int result = stream->input->error ? 0 : log_is_plain(&heads->env->files, stream->input, err);
    if (result > 0)
        result = indexer_begin(&indexer, heads->inputs[i], err) < 0
                     ? error_code(err)
                     : scan_to_stamp(heads, &indexer, err);
    indexer_release(&indexer);
    if (result <= 0)
        heads->given_up = true;
    return result < 0 && !input_is_unreadable(err) ? result : 0;
}

int log_heads_scan(struct log_streams *streams, struct env *env, const struct scanner *scanner,
                   const struct run_input *const *inputs, size_t count, struct error *err)
{
    struct streams *plain = &streams->plain;
    plain->items = array_new(count, sizeof *plain->items);
    streams->of_input = array_new(count, sizeof *streams->of_input);
    if (!plain->items || !streams->of_input)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++) {
        plain->items[plain->count++] =
            (struct stream){.input = &inputs[i]->file, .spool = -1, .scan = EMPTY_SCAN};
        streams->of_input[i] = &plain->items[i];
    }
    struct heads heads = {env, scanner, inputs, plain->items,
                          UNSTAMPED_IN_ALL + (int64_t)count * UNSTAMPED_PER_FILE};
    return pool_for(env->waiters, count, scan_head, &heads, err) < 0 ? error_code(err)
                                                                     : !heads.given_up;
}
