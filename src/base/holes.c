#include "base/holes.h"

#include "base/array.h"

#include <unistd.h>

enum {
    STEP = 4096,
    LARGEST_BLOCK = 16 << 20 /* of any filesystem */
};

/* Where seeking fails, the filesystem cannot tell, or there is no more of that kind. */
static uint64_t seek(int fd, uint64_t offset, int whence, uint64_t size)
{
    const off_t found = lseek(fd, (off_t)offset, whence);
    return found < 0 ? size : MIN((uint64_t)found, size);
}

int hole_find(struct files *files, const struct input *input, uint64_t offset, struct hole *hole,
              struct error *err)
{
    const uint64_t size = input->size;
    *hole = (struct hole){size, size};
    if (!input->sparse)
        return 0;
    const int *fd = input_descriptor(files, input, err);
    if (!fd)
        return error_code(err);
    while (offset < size) {
        const uint64_t start = seek(*fd, offset, SEEK_HOLE, size);
        const uint64_t end = seek(*fd, start, SEEK_DATA, size);
        if (end - start >= LEAST_HOLE) {
            *hole = (struct hole){start, end};
            break;
        }
        offset = MAX(end, offset + 1);
    }
    memo_put(fd);
    return 0;
}

int hole_widen(struct files *files, const struct input *input, uint64_t least, struct hole *hole,
               struct error *err)
{
    if (hole->start == hole->end)
        return 0;
    char bytes[STEP];
    least = MAX(least, hole->start - MIN(hole->start, LARGEST_BLOCK));
    for (size_t left = 0; !left && hole->start > least;) {
        left = (size_t)MIN(hole->start - least, STEP);
        if (input_read(files, input, bytes, left, hole->start - left, err) < 0)
            return error_code(err);
        for (; left && !bytes[left - 1]; left--)
            hole->start--;
    }
    const uint64_t most = MIN(input->size, hole->end + LARGEST_BLOCK);
    for (size_t size = 0, zeros = 0; zeros == size && hole->end < most; hole->end += zeros) {
        size = (size_t)MIN(most - hole->end, STEP);
        if (input_read(files, input, bytes, size, hole->end, err) < 0)
            return error_code(err);
        for (zeros = 0; zeros < size && !bytes[zeros];)
            zeros++;
    }
    return 0;
}
