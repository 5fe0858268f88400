#include "index/inflated.h"

#include "base/byte_reader.h"
#include "base/hash.h"
#include "index/parts.h"

#include <assert.h>
#include <stdlib.h>

struct inflating {
    struct env *env;
    const struct scanner *scanner;
    const struct run_input *const *inputs;
    size_t count;
};

/* Drops `used` bytes, and reads on until there are `size`. Returns 1 at the end of the file. */
static int refill(struct byte_reader *reader, struct buf *bytes, size_t used, size_t size,
                  struct error *err)
{
    bytes->size -= used;
    if (bytes->size)
        memmove(bytes->data, bytes->data + used, bytes->size);
    const size_t more = size - MIN(size, bytes->size);
    const ssize_t got = byte_reader_append(reader, more, bytes, err);
    if (got < 0)
        return input_is_unreadable(err) ? 1 : (int)got;
    return buf_room(bytes, SPAN_SLACK) ? (size_t)got < more : FAIL_MEMORY(err);
}

static int scan_all(const struct inflating *inflating, struct scan_window window,
                    struct byte_reader *reader, struct buf *bytes, struct spool_writer *writer,
                    struct error *err)
{
    for (size_t used = 0, least = 0; least <= LONGEST_RECORD;) {
        window.wanted = span_wanted(inflating->env->options, window.offset);
        const size_t size = MAX(window.wanted + window.wanted / 8, least);
        const int ended = refill(reader, bytes, used, size, err);
        if (ended < 0 || pool_check(inflating->env->cpus, err) < 0)
            return error_code(err);
        window.bytes = buf_str(bytes);
        window.last = ended;
        window.seed = hash_text(window.offset, window.input->name);
        struct scan scan = *spool_scan(writer);
        struct span span = {0};
        inflating->scanner->scan(inflating->scanner->arg, &window, &scan, &span);
        used = span.length;
        least = used ? 0 : 2 * size;
        if (!used && ended)
            break;
        if (!used)
            continue;
        if (spool_add_span(writer, span, (struct str){window.bytes.data, used}, err) < 0)
            return error_code(err);
        *spool_scan(writer) = scan;
        window.offset += used;
    }
    return spool_flush(writer, err);
}

static int inflate_one(void *arg, struct part_draft *draft, struct error *err)
{
    const struct inflating *inflating = arg;
    const struct run_input *input = inflating->inputs[draft->index];
    struct spool_writer *writer = spool_writer(draft->spool, draft->first_place, err);
    if (!writer)
        return error_code(err);
    struct byte_reader reader;
    struct buf bytes = {0};
    byte_reader_open(&reader, &inflating->env->files, &input->file);
    const int result =
        scan_all(inflating, (struct scan_window){input}, &reader, &bytes, writer, err);
    byte_reader_close(&reader);
    buf_release(&bytes);
    return result;
}

static struct part_source source_of(void *arg, size_t index)
{
    return part_of_input(&((const struct inflating *)arg)->inputs[index]->file);
}

static void check_part(void *arg, size_t index, struct part *part)
{
    (void)arg, (void)index;
    part->metadata.failed |= part->stream_count != 1;
}

static int inflate_all(struct streams *streams, const struct scope *scope,
                       struct inflating *inflating, struct error *err)
{
    const struct parts_recipe recipe = {
        .slot = hash_text(run_slot(scope->run, inflating->scanner->name), "inflated"),
        .version = inflating->scanner->settings,
        .count = inflating->count,
        .arg = inflating,
        .source = source_of,
        .write = inflate_one,
        .read = check_part};
    return parts_get(streams, scope->env, &recipe, err);
}

/* Moves the streams of both kinds into `all`, in the order of the inputs. */
static int interleave(struct streams *all, struct streams *kinds, const bool *compressed,
                      size_t count, struct error *err)
{
    assert(kinds[false].count + kinds[true].count == count && !kinds[false].spools);
    all->items = array_new(count, sizeof *all->items);
    if (!all->items)
        return FAIL_MEMORY(err);
    for (size_t next[2] = {0}; all->count < count; all->count++) {
        const bool kind = compressed[all->count];
        all->items[all->count] = kinds[kind].items[next[kind]++];
    }
    all->spools = kinds[true].spools;
    kinds[true].spools = NULL;
    kinds[false].count = kinds[true].count = 0;
    return 0;
}

int index_build_inflating(struct streams *streams, const struct scope *scope,
                          const struct scanner *scanner, const struct run_input *const *inputs,
                          const bool *compressed, size_t count, struct error *err)
{
    size_t plain = 0;
    for (size_t i = 0; i < count; i++)
        plain += !compressed[i];
    if (plain == count)
        return index_build(streams, scope, scanner, inputs, count, err);
    const struct run_input **sorted = array_new(count, sizeof *sorted);
    if (!sorted)
        return FAIL_MEMORY(err);
    for (size_t i = 0, next[] = {0, plain}; i < count; i++)
        sorted[next[compressed[i]]++] = inputs[i];
    struct streams kinds[2] = {0};
    struct inflating inflating = {scope->env, scanner, sorted + plain, count - plain};
    const bool done = index_build(&kinds[false], scope, scanner, sorted, plain, err) == 0 &&
                      inflate_all(&kinds[true], scope, &inflating, err) == 0 &&
                      interleave(streams, kinds, compressed, count, err) == 0;
    streams_release(&kinds[false]);
    streams_release(&kinds[true]);
    free(sorted);
    return done ? 0 : error_code(err);
}
