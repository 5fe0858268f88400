#include "formats/logs/log.h"

void log_walk_start(struct log_walk *walk, struct env *env, const struct log *log,
                    const struct log_worker *worker, size_t first, size_t end)
{
    walk->log = log;
    walk->reader.env = env;
    span_reader_aim(&walk->reader, worker->stream, end);
    walk->next_span = first;
    walk->rest = STR("");
}

int log_walk_next(struct log_walk *walk, struct error *err)
{
    const struct span *spans = walk->reader.stream->spans;
    while (!walk->rest.size) {
        if (walk->next_span >= walk->reader.end)
            return 0;
        if (pool_check(walk->reader.env->cpus, err) < 0)
            return error_code(err);
        const char *bytes = span_read(&walk->reader, walk->next_span, err);
        if (!bytes)
            return error_code(err);
        walk->rest = (struct str){bytes, spans[walk->next_span].length};
        walk->keying = keying_of(&spans[walk->next_span++], &walk->log->calendar);
    }
    walk->text = take_line(&walk->rest);
    walk->key = next_key(&walk->keying, walk->text);
    return 1;
}

void log_walk_release(struct log_walk *walk)
{
    span_reader_release(&walk->reader);
}
