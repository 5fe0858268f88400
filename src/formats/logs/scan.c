#include "formats/logs/scan.h"

#include "base/hash.h"
#include "formats/logs/source.h"
#include "index/spool.h"

#include <stdlib.h>

enum {
    SPANS_PER_READ = 8 /* of a file that is decoded */
};

/* A line's time or NO_TIME, with what else its prefix tells. */
static int64_t read_prefix(struct str text, const struct calendar *calendar, struct scan *scan,
                           bool *dated)
{
    struct log_line line;
    line_parse(text, calendar->kinds, &line);
    if (line.rank != NO_RANK && !scan->own[FACT_RANK])
        scan->own[FACT_RANK] = line.rank + 1ULL;
    const enum stamp_kind kind = line.forwarded.kind ? line.forwarded.kind : line.own.kind;
    *dated = kind == STAMP_DATED || kind == STAMP_EPOCH;
    return line_time(&line, calendar, scan->key);
}

static inline void scan_line(struct str text, const struct calendar *calendar,
                             struct minute *minute, struct scan *scan, struct span *span)
{
    uint64_t *facts = scan->own;
    facts[FACT_LINES]++;
    bool dated = true;
    int64_t time = iso_time(text, calendar, minute);
    if (time == NO_TIME)
        time = read_prefix(text, calendar, scan, &dated);
    if (time != NO_TIME) {
        if (scan->key == NO_TIME)
            facts[FACT_FIRST_TIME] = (uint64_t)time;
        if (!dated)
            facts[FACT_UNDATED]++;
        else if (!facts[FACT_FIRST_DATED])
            facts[FACT_FIRST_DATED] = (uint64_t)time;
        if (time < scan->key && !facts[FACT_STEPS_BACK]++)
            facts[FACT_FIRST_STEP_BACK] = facts[FACT_LINES];
        scan->key = MAX(scan->key, time);
        scan->earliest = MIN(scan->earliest, time);
    }
    if (!span->count++) {
        span->first_key = scan->key;
        span->state = hash_bytes(0, text.data, text.size) << SPAN_FLAG_BITS;
    }
    span->last_key = scan->key;
    span->length += (uint32_t)text.size;
    span->state |= text.data[text.size - 1] == '\n' ? 0 : SPAN_UNENDED;
}

/* Leaves an unended last line alone: once the file has grown, the index goes on from its start. */
static void scan_lines(const void *arg, const struct scan_window *window, struct scan *scan,
                       struct span *span)
{
    struct minute minute = {0};
    const size_t sample = span_sample(window->seed, MIN(window->wanted, window->bytes.size));
    span->length = span->count = 0;
    span->state = 0;
    while (span->length < window->wanted && !(span->state & SPAN_UNENDED)) {
        const struct str rest = str_from(window->bytes, span->length);
        const char *end = memchr(rest.data, '\n', MIN(rest.size, LONGEST_LOG_LINE));
        if (!end && rest.size < LONGEST_LOG_LINE) {
            if (!window->last)
                span->length = 0;
            return;
        }
        const size_t size = end ? (size_t)(end + 1 - rest.data) : LONGEST_LOG_LINE;
        const bool sampled = span->length <= sample;
        scan_line((struct str){rest.data, size}, arg, &minute, scan, span);
        span->sample_key = sampled ? scan->key : span->sample_key;
        if (!end && !scan->own[FACT_FIRST_BROKEN])
            scan->own[FACT_FIRST_BROKEN] = scan->own[FACT_LINES];
    }
}

struct build {
    struct env *env;
    const struct calendar *calendar;
    const struct run_input *const *inputs;
    bool *encoded; /* for each input */
    struct log_streams *streams;

    struct spool *spool;
    struct problems *troubles; /* for each input that is decoded */
};

static int classify(void *arg, size_t index, struct error *err)
{
    const struct build *build = arg;
    const struct input *input = &build->inputs[index]->file;
    struct buf head = {0};
    const int result =
        input->size ? input_load(&build->env->files, input, ENCODING_PEEK, &head, err) : 0;
    build->encoded[index] = needs_decoding(buf_str(&head));
    buf_release(&head);
    return result < 0 && !input_is_unreadable(err) ? result : 0;
}

/* Gives an indexed stream its unended last line, as a span that the cache does not know of. */
static int add_tail(void *arg, size_t index, struct error *err)
{
    const struct build *build = arg;
    struct stream *stream = &build->streams->plain.items[index];
    struct span span = {.offset = stream_length(stream)};
    if (stream->error || span.offset >= stream->input->size)
        return 0;
    struct span *spans = realloc(stream->spans, (stream->span_count + 1) * sizeof *spans);
    if (!spans)
        return FAIL_MEMORY(err);
    stream->spans = spans;
    const size_t size = (size_t)MIN(stream->input->size - span.offset, LONGEST_LOG_LINE);
    char *bytes = malloc(size);
    if (!bytes)
        return FAIL_MEMORY(err);
    const int result = input_read(&build->env->files, stream->input, bytes, size, span.offset, err);
    if (result == 0) {
        scan_line((struct str){bytes, size}, build->calendar, &(struct minute){0}, &stream->scan,
                  &span);
        span.hash =
            span_hash(stream->span_count ? &spans[stream->span_count - 1] : NULL, bytes, size);
        spans[stream->span_count++] = span;
    }
    free(bytes);
    return result;
}

/* A line that is too long to decode ends the text. */
static int read_more(struct log_source *source, size_t size, struct buf *text,
                     struct problems *problems, struct error *err)
{
    const int result = source_read(source, size, text, err);
    if (result != -EFBIG)
        return result;
    source->exhausted = true;
    return run_blame(source->input, err, problems);
}

static int copy_to_spool(const struct build *build, struct log_source *source,
                         struct spool_writer *writer, struct buf *text, struct problems *problems,
                         struct error *err)
{
    struct scan scan = *spool_scan(writer);
    uint64_t offset = 0;
    for (size_t used = 0; used < text->size || !source->exhausted;) {
        const struct scan_window window = {.bytes = str_from(buf_str(text), used),
                                           .wanted = span_wanted(build->env->options, offset),
                                           .seed = hash_text(offset, source->input->path),
                                           .last = source->exhausted};
        struct scan next = scan;
        struct span span = {0};
        scan_lines(build->calendar, &window, &next, &span);
        if (!span.length && !window.last) {
            if (text->data)
                memmove(text->data, window.bytes.data, window.bytes.size);
            text->size = window.bytes.size;
            used = 0;
            if (pool_check(build->env->cpus, err) < 0 ||
                read_more(source, MAX(window.wanted * SPANS_PER_READ, text->size), text, problems,
                          err) < 0)
                return error_code(err);
            continue;
        }
        if (!span.length)
            scan_line(window.bytes, build->calendar, &(struct minute){0}, &next, &span);
        if (spool_add_span(writer, span, (struct str){window.bytes.data, span.length}, err) < 0)
            return error_code(err);
        *spool_scan(writer) = scan = next;
        used += span.length;
        offset += span.length;
    }
    return 0;
}

static int decode(void *arg, size_t index, struct error *err)
{
    const struct build *build = arg;
    const struct input *input = &build->inputs[index]->file;
    struct spool_writer *writer = spool_writer(build->spool, index, err);
    if (!writer)
        return error_code(err);
    struct log_source source = {&build->env->files, input};
    struct buf text = {0};
    const int result = copy_to_spool(build, &source, writer, &text, &build->troubles[index], err);
    const enum gunzip_end end = source.gunzip.end;
    if (end != GUNZIP_WHOLE)
        problems_add(&build->troubles[index],
                     end == GUNZIP_TRUNCATED ? SEVERITY_UNFINISHED : SEVERITY_ERROR, input->path,
                     AT_BYTE(source.gunzip.offset), "%s", gunzip_trouble(end));
    buf_release(&text);
    source_close(&source);
    return result < 0 ? result : spool_flush(writer, err);
}

static int fill_spool(struct build *build, size_t count, uint64_t slot, uint64_t version,
                      struct buf *notes, struct error *err)
{
    build->troubles = array_new(count, sizeof *build->troubles);
    if (!build->troubles)
        return FAIL_MEMORY(err);
    build->spool = spool_new(build->env, slot, err);
    int result =
        build->spool ? pool_for(build->env->cpus, count, decode, build, err) : error_code(err);
    struct problems all = {0};
    for (size_t i = 0; i < count; i++) {
        problems_join(&all, &build->troubles[i]);
        problems_release(&build->troubles[i]);
    }
    problems_pack(&all, notes);
    if (result == 0 && (all.failed || notes->failed))
        result = FAIL_MEMORY(err);
    if (result == 0)
        result = spool_finish(build->spool, version, notes, &build->streams->decoded, err);
    problems_release(&all);
    spool_free(build->spool);
    free(build->troubles);
    return result;
}

static int build_decoded(struct build *build, size_t count, uint64_t slot, uint64_t version,
                         struct problems *problems, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        version = input_hash(version, &build->inputs[i]->file);
    struct buf notes = {0};
    int result = 0;
    if (!spool_load(&build->streams->decoded, build->env, slot, version, &notes))
        result = fill_spool(build, count, slot, version, &notes, err);
    if (result == 0) {
        struct unpacker in = {buf_str(&notes)};
        problems_unpack(problems, &in);
        if (in.failed || build->streams->decoded.count != count)
            result = spool_refuse(build->env, slot, err);
    }
    buf_release(&notes);
    return result;
}

/* `sorted` has room for all inputs. */
static int build_both(struct build *build, const struct scope *scope, const char *purpose,
                      const struct run_input **sorted, size_t count, struct problems *problems,
                      struct error *err)
{
    if (pool_for(build->env->waiters, count, classify, build, err) < 0)
        return error_code(err);
    size_t plain = 0;
    for (size_t i = 0; i < count; i++)
        plain += !build->encoded[i];
    for (size_t i = 0, next[] = {0, plain}; i < count; i++)
        sorted[next[build->encoded[i]]++] = build->inputs[i];

    const struct calendar *calendar = build->calendar;
    const int64_t settings[] = {calendar->zone, calendar->anchor, calendar->kinds};
    const struct scanner scanner = {purpose, hash_bytes(0, settings, sizeof settings), scan_lines,
                                    calendar};
    struct log_streams *streams = build->streams;
    build->inputs = sorted + plain;
    if (index_build(&streams->plain, scope, &scanner, sorted, plain, err) < 0 ||
        pool_for(build->env->cpus, plain, add_tail, build, err) < 0 ||
        (plain < count &&
         build_decoded(build, count - plain, hash_text(run_slot(scope->run, purpose), "decoded"),
                       scanner.settings, problems, err) < 0))
        return error_code(err);
    struct stream *next[] = {streams->plain.items, streams->decoded.items};
    for (size_t i = 0; i < count; i++)
        streams->of_input[i] = next[build->encoded[i]]++;
    return 0;
}

int log_streams_build(struct log_streams *streams, const struct scope *scope, const char *purpose,
                      const struct calendar *calendar, const struct run_input *const *inputs,
                      size_t count, struct problems *problems, struct error *err)
{
    struct build build = {scope->env, calendar, inputs, array_new(count, sizeof(bool)), streams};
    const struct run_input **sorted = array_new(count, sizeof *sorted);
    streams->of_input = array_new(count, sizeof *streams->of_input);
    const int result = build.encoded && sorted && streams->of_input
                           ? build_both(&build, scope, purpose, sorted, count, problems, err)
                           : FAIL_MEMORY(err);
    free(sorted);
    free(build.encoded);
    return result;
}

void log_streams_release(struct log_streams *streams)
{
    free(streams->of_input);
    streams_release(&streams->plain);
    streams_release(&streams->decoded);
    *streams = (struct log_streams){0};
}
