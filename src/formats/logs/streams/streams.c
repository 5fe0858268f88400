#include "formats/logs/streams/streams.h"

#include "base/hash.h"
#include "base/lines.h"
#include "formats/logs/find/find.h"
#include "index/parts.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SPANS_PER_READ = 8 /* of a file that is decoded */
};

enum treatment {
    IN_PLACE,
    DECODED, /* also if it is left out, since only that finds its damage */
    UNREAD,
    TREATMENTS
};

struct classified {
    enum treatment treatment;
    int error; /* why it cannot be read, or 0 */
};

struct build {
    struct env *env;
    const struct log_syntax *syntax;
    const struct run_input *const *inputs; /* all at first, and later those that are decoded */
    size_t count;
    struct classified *classified; /* for each of all inputs */
    struct log_streams *streams;
    struct problems *problems;
    const struct selection *selection;
};

int log_is_plain(struct files *files, const struct input *input, struct error *err)
{
    struct buf head = {0};
    struct hole hole = {0};
    int result = input->size ? input_load(files, input, TEXT_PEEK, &head, err) : 0;
    if (result == 0)
        result = hole_find(files, input, 0, &hole, err);
    const bool plain = !text_needs_decoding(buf_str(&head)) && hole.start == hole.end;
    buf_release(&head);
    return result < 0 ? result : plain;
}

static int classify(void *arg, size_t index, struct error *err)
{
    const struct build *build = arg;
    const struct input *input = &build->inputs[index]->file;
    const int result = log_is_plain(&build->env->files, input, err);
    const bool encoded = result == 0;
    const bool selected =
        selection_has_rank(build->selection, role_number(build->inputs[index]->role));
    build->classified[index] = (struct classified){encoded    ? DECODED
                                                   : selected ? IN_PLACE
                                                              : UNREAD,
                                                   result < 0 ? err->code : input->error};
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
    const size_t size = (size_t)MIN(stream->input->size - span.offset, LONGEST_LOG_LINE);
    char *bytes = malloc(size);
    if (!bytes)
        return FAIL_MEMORY(err);
    const int result = input_read(&build->env->files, stream->input, bytes, size, span.offset, err);
    if (result == 0) {
        log_span_of_tail(build->syntax, (struct str){bytes, size}, &stream->scan, &span);
        stream_append(stream, span, bytes);
    }
    free(bytes);
    return result < 0 ? result : stream_check(stream, err);
}

/* A file's text on its way into the spool. */
struct decoding {
    struct lines lines;
    struct buf text;
    size_t used; /* of `text` */
    bool exhausted;
    struct problems *problems;
};

/* Drops the text that is used, and appends more. A cut, damage or a limit ends the file. */
static int read_more(struct decoding *decoding, size_t size, struct error *err)
{
    struct buf *text = &decoding->text;
    text->size -= decoding->used;
    if (text->size)
        memmove(text->data, text->data + decoding->used, text->size);
    decoding->used = 0;
    const int result = lines_append(&decoding->lines, MAX(size, text->size), text, err);
    decoding->exhausted = result <= 0;
    if (result >= 0)
        return 0;
    const struct byte_reader *bytes = &decoding->lines.bytes;
    return run_blame_at(bytes->input, bytes->codec ? AT_BYTE(bytes->offset) : NOWHERE, err,
                        decoding->problems);
}

static int copy_to_spool(const struct build *build, struct decoding *decoding,
                         struct spool_writer *writer, struct error *err)
{
    const char *path = decoding->lines.bytes.input->path;
    for (uint64_t offset = 0; decoding->used < decoding->text.size || !decoding->exhausted;) {
        const struct scan_window window = {.bytes =
                                               str_from(buf_str(&decoding->text), decoding->used),
                                           .wanted = span_wanted(build->env->options, offset),
                                           .seed = hash_text(offset, path),
                                           .last = decoding->exhausted};
        struct scan scan = *spool_scan(writer);
        struct span span = {0};
        log_span_fill(build->syntax, &window, &scan, &span);
        if (!span.length && !window.last) {
            if (pool_check(build->env->cpus, err) < 0 ||
                read_more(decoding, window.wanted * SPANS_PER_READ, err) < 0)
                return error_code(err);
            continue;
        }
        if (!span.length)
            log_span_of_tail(build->syntax, window.bytes, &scan, &span);
        if (spool_add_span(writer, span, (struct str){window.bytes.data, span.length}, err) < 0)
            return error_code(err);
        *spool_scan(writer) = scan;
        decoding->used += span.length;
        offset += span.length;
    }
    return 0;
}

static struct part_source source_of(void *arg, size_t index)
{
    return part_of_input(&((const struct build *)arg)->inputs[index]->file);
}

static void report_holes(const struct byte_reader *bytes, struct problems *problems)
{
    if (bytes->skipped)
        problems_add(problems, SEVERITY_NOTE, bytes->input->path, AT_BYTE(bytes->first_skipped),
                     "has holes that were never written; their %" PRIu64 " bytes are left out",
                     bytes->skipped);
}

/* A part's metadata is the problems of its file. */
static int decode(void *arg, struct part_draft *draft, struct error *err)
{
    const struct build *build = arg;
    struct spool_writer *writer = spool_writer(draft->spool, draft->first_place, err);
    if (!writer)
        return error_code(err);
    struct problems problems = {0};
    struct decoding decoding = {.problems = &problems};
    lines_open(&decoding.lines, &build->env->files, &build->inputs[draft->index]->file);
    decoding.lines.bytes.skips_holes = true;
    int result = copy_to_spool(build, &decoding, writer, err);
    report_holes(&decoding.lines.bytes, &problems);
    if (result == 0)
        result = problems_check(&problems, err);
    problems_pack(&problems, &draft->metadata);
    problems_release(&problems);
    buf_release(&decoding.text);
    lines_close(&decoding.lines);
    return result < 0 ? result : spool_flush(writer, err);
}

static void read_part(void *arg, size_t index, struct part *part)
{
    (void)index;
    problems_unpack(((const struct build *)arg)->problems, &part->metadata);
    part->metadata.failed |= part->stream_count != 1;
}

static int build_decoded(struct build *build, uint64_t slot, uint64_t version, struct error *err)
{
    const struct parts_recipe recipe = {slot,      version,         build->count,     build,
                                        source_of, .write = decode, .read = read_part};
    return parts_get(&build->streams->decoded, build->env, &recipe, err);
}

static int leave_unread(const struct build *build, size_t count, struct error *err)
{
    struct streams *unread = &build->streams->unread;
    unread->items = array_new(count, sizeof *unread->items);
    if (!unread->items)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < build->count; i++)
        if (build->classified[i].treatment == UNREAD)
            unread->items[unread->count++] = (struct stream){.input = &build->inputs[i]->file,
                                                             .spool = -1,
                                                             .scan = EMPTY_SCAN,
                                                             .error = build->classified[i].error};
    return 0;
}

/* `sorted` has room for all inputs. */
static int build_all(struct build *build, const struct scope *scope, const char *purpose,
                     const struct run_input **sorted, struct error *err)
{
    const size_t count = build->count;
    if (pool_for(build->env->waiters, count, classify, build, err) < 0)
        return error_code(err);
    size_t counts[TREATMENTS] = {0};
    for (size_t i = 0; i < count; i++)
        counts[build->classified[i].treatment]++;
    const size_t plain = counts[IN_PLACE];
    for (size_t i = 0, next[] = {0, plain, plain + counts[DECODED]}; i < count; i++)
        sorted[next[build->classified[i].treatment]++] = build->inputs[i];
    if (leave_unread(build, counts[UNREAD], err) < 0)
        return error_code(err);

    const struct scanner scanner = log_scanner(purpose, build->syntax);
    struct log_streams *streams = build->streams;
    build->inputs = sorted + plain;
    build->count = counts[DECODED];
    if (index_build(&streams->plain, scope, &scanner, sorted, plain, err) < 0 ||
        pool_for(build->env->cpus, plain, add_tail, build, err) < 0 ||
        (build->count && build_decoded(build, hash_text(run_slot(scope->run, purpose), "decoded"),
                                       scanner.settings, err) < 0))
        return error_code(err);
    struct stream *next[] = {streams->plain.items, streams->decoded.items, streams->unread.items};
    for (size_t i = 0; i < count; i++)
        streams->of_input[i] = next[build->classified[i].treatment]++;
    return 0;
}

int log_streams_build(struct log_streams *streams, const struct scope *scope, const char *purpose,
                      const struct log_syntax *syntax, const struct run_input *const *inputs,
                      size_t count, struct problems *problems, struct error *err)
{
    struct build build = {
        scope->env, syntax,   inputs,          count, array_new(count, sizeof(struct classified)),
        streams,    problems, scope->selection};
    const struct run_input **sorted = array_new(count, sizeof *sorted);
    streams->of_input = array_new(count, sizeof *streams->of_input);
    const int result = build.classified && sorted && streams->of_input
                           ? build_all(&build, scope, purpose, sorted, err)
                           : FAIL_MEMORY(err);
    free(sorted);
    free(build.classified);
    return result;
}

void log_streams_release(struct log_streams *streams)
{
    free(streams->of_input);
    streams_release(&streams->plain);
    streams_release(&streams->decoded);
    streams_release(&streams->unread);
    *streams = (struct log_streams){0};
}
