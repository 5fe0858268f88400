#include "formats/tau/trace/ends.h"

#include <assert.h>

int tau_ends_read(struct tau_ends *ends, struct files *files, const struct input *input,
                  size_t kept, struct error *err)
{
    struct byte_reader reader;
    struct buf *tail = &ends->tail;
    byte_reader_open(&reader, files, input);
    ssize_t got = byte_reader_append(&reader, kept, &ends->head, err);
    buf_str_add(tail, buf_str(&ends->head));
    while (got == (ssize_t)kept && !tail->failed) {
        memmove(tail->data, tail->data + tail->size - kept, kept);
        tail->size = kept;
        got = byte_reader_append(&reader, kept, tail, err);
    }
    ends->size = reader.produced;
    byte_reader_check(&reader, &ends->flaw);
    byte_reader_close(&reader);
    return got < 0 ? (int)got : buf_check(tail, err);
}

const char *tau_ends_at(const struct tau_ends *ends, uint64_t offset, size_t size)
{
    const uint64_t tail_start = ends->size - ends->tail.size;
    if (offset + size <= ends->head.size)
        return buf_str(&ends->head).data + offset;
    assert(offset >= tail_start && offset + size <= ends->size);
    return ends->tail.data + (offset - tail_start);
}

void tau_ends_release(struct tau_ends *ends)
{
    buf_release(&ends->head);
    buf_release(&ends->tail);
}
