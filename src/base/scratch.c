#include "base/scratch.h"

#include "base/array.h"
#include "base/io.h"

#include <assert.h>
#include <unistd.h>

enum {
    MOST_IN_MEMORY = 256 << 10,
    DESCRIPTOR_COST = 16 << 20
};

static int write_tail(struct scratch *scratch, struct error *err)
{
    if (!scratch->has_file) {
        scratch->fd = open_unlinked();
        if (scratch->fd < 0)
            return FAIL_ERRNO(err, "cannot make a temporary file in $TMPDIR");
        scratch->has_file = true;
    }
    if (write_at(scratch->fd, scratch->tail.data, scratch->tail.size, scratch->written) < 0)
        return FAIL_ERRNO(err, "cannot write a temporary file in $TMPDIR");
    scratch->written += scratch->tail.size;
    scratch->tail.size = 0;
    if (scratch->tail.capacity > 2 * (size_t)MOST_IN_MEMORY)
        buf_release(&scratch->tail);
    return 0;
}

int scratch_add(struct scratch *scratch, const void *bytes, size_t size, struct error *err)
{
    const size_t most = scratch->has_file ? MOST_IN_MEMORY : MAX(scratch->room, MOST_IN_MEMORY);
    if (scratch->tail.size + size > most && write_tail(scratch, err) < 0)
        return error_code(err);
    buf_add(&scratch->tail, bytes, size);
    return buf_check(&scratch->tail, err);
}

void scratch_adopt(struct scratch *scratch, struct buf bytes)
{
    assert(!scratch->tail.data && !scratch->written);
    scratch->tail = bytes;
}

int scratch_read(const struct scratch *scratch, void *bytes, size_t size, uint64_t offset,
                 struct error *err)
{
    assert(offset <= scratch_size(scratch) && size <= scratch_size(scratch) - offset);
    const size_t filed = offset < scratch->written ? MIN(size, scratch->written - offset) : 0;
    if (filed) {
        const ssize_t got = read_at(scratch->fd, bytes, filed, offset);
        if (got < 0)
            return FAIL_ERRNO(err, "cannot read a temporary file");
        if ((size_t)got < filed)
            return FAIL(err, EIO, "a temporary file has been cut short");
    }
    if (filed < size)
        memcpy((char *)bytes + filed, scratch->tail.data + (offset + filed - scratch->written),
               size - filed);
    return 0;
}

size_t scratch_cost(const struct scratch *scratch)
{
    return scratch->tail.capacity + (scratch->has_file ? DESCRIPTOR_COST : 0);
}

void scratch_release(struct scratch *scratch)
{
    if (scratch->has_file)
        close(scratch->fd);
    buf_release(&scratch->tail);
    *scratch = (struct scratch){0};
}
