#include "index/indexer.h"

#include "base/hash.h"
#include "base/holes.h"

#include <math.h>

enum {
    LEAST_SPAN = 10 * 1024,
    MOST_SPAN = 48 * 1024, /* a seek reads a span of each worker, however large the files are */
    READ_SIZE = 256 * 1024
};

size_t span_wanted(const struct options *options, uint64_t offset)
{
    if (options->span_size)
        return options->span_size;
    const uint64_t length = (uint64_t)(8 * sqrt((double)offset));
    return (size_t)MIN(MAX(length, LEAST_SPAN), MOST_SPAN);
}

/* The window that usually holds the next span, with its last record. */
static size_t usual_window(const struct indexer *indexer)
{
    return indexer->window.wanted + indexer->window.wanted / 4 + 64;
}

static void move_window(struct indexer *indexer, uint64_t offset)
{
    struct scan_window *window = &indexer->window;
    window->offset = offset;
    window->wanted = span_wanted(indexer->env->options, offset);
    window->seed = hash_text(offset, window->input->name);
}

int indexer_begin(struct indexer *indexer, const struct run_input *input, struct error *err)
{
    indexer->read_size = READ_SIZE;
    indexer->longest = LONGEST_RECORD;
    indexer->window = (struct scan_window){input, STR("")};
    move_window(indexer, stream_length(indexer->stream));
    struct hole hole;
    if (hole_find(&indexer->env->files, &input->file, indexer->window.offset, &hole, err) < 0)
        return error_code(err);
    indexer->end = hole.start;
    return 0;
}

/* Makes the window at least `least` bytes long, or reach the end. */
static int extend_window(struct indexer *indexer, size_t least, struct error *err)
{
    struct scan_window *window = &indexer->window;
    struct buf *memory = &indexer->memory;
    if (window->last || window->bytes.size >= least)
        return 0;
    const uint64_t from = window->offset + window->bytes.size;
    const size_t more =
        (size_t)MIN(indexer->end - from, MAX(least - window->bytes.size, indexer->read_size));
    const size_t staying = indexer->kept + window->bytes.size;
    if (staying)
        memmove(memory->data, indexer_behind(indexer, indexer->kept), staying);
    memory->size = staying;
    char *room = buf_room(memory, more + SPAN_SLACK);
    if (!room)
        return FAIL_MEMORY(err);
    if (input_read(&indexer->env->files, &window->input->file, room, more, from, err) < 0)
        return error_code(err);
    memset(room + more, 0, SPAN_SLACK);
    memory->size += more;
    window->bytes = str_from(buf_str(memory), indexer->kept);
    window->last = from + more == indexer->end;
    return pool_check(indexer->env->cpus, err);
}

static int append(struct indexer *indexer, const struct span *span, const struct scan *scan,
                  struct error *err)
{
    struct stream *stream = indexer->stream;
    stream_append(stream, *span, indexer->window.bytes.data);
    indexer->resume = stream->scan;
    stream->scan = *scan;
    indexer->window.bytes = str_from(indexer->window.bytes, span->length);
    move_window(indexer, span->offset + span->length);
    const int result = indexer->writer ? stream_spill(stream, &indexer->writer->draft, err)
                                       : stream_check(stream, err);
    return result < 0 ? result : 1;
}

int indexer_next(struct indexer *indexer, struct span *span, struct error *err)
{
    const struct scan_window *window = &indexer->window;
    struct item_list *const items = window->items;
    const size_t listed = items ? items->count : 0;
    for (size_t least = usual_window(indexer); window->offset < indexer->end;) {
        if (extend_window(indexer, least, err) < 0)
            return error_code(err);
        struct scan scan = indexer->stream->scan;
        *span = (struct span){.offset = window->offset};
        indexer->scanner->scan(indexer->scanner->arg, window, &scan, span);
        if (span->length)
            return items && items->count - listed != span->count
                       ? FAIL_MEMORY(err)
                       : append(indexer, span, &scan, err);
        if (items)
            items->count = listed;
        if (window->last || least > indexer->longest)
            break;
        least = MIN(window->bytes.size * 2, indexer->longest + READ_SIZE);
    }
    return 0;
}

bool indexer_has_next_span(const struct indexer *indexer)
{
    return indexer->window.last || indexer->window.bytes.size >= usual_window(indexer);
}

void indexer_release(struct indexer *indexer)
{
    buf_release(&indexer->memory);
}
