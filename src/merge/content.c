#include "merge/content.h"

#include "base/array.h"
#include "base/hash.h"

#include <stdlib.h>

struct whole {
    struct content content;
    struct buf bytes;
};

static int whole_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct whole *)content)->bytes.size;
    return 0;
}

static int whole_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                       struct error *err)
{
    (void)err;
    const struct str bytes = buf_str(&((const struct whole *)content)->bytes);
    *chunk = (struct chunk){str_from(bytes, MIN(offset, bytes.size)), NULL};
    return 0;
}

static void whole_close(struct content *content)
{
    buf_release(&((struct whole *)content)->bytes);
    free(content);
}

struct content *content_from_buf(struct buf *bytes, struct error *err)
{
    static const struct content_ops ops = {whole_size, whole_chunk, whole_close};
    struct whole *whole = bytes->failed ? NULL : malloc(sizeof *whole);
    if (!whole) {
        buf_release(bytes);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *whole =
        (struct whole){{&ops, hash_bytes(0, bytes->data, bytes->size), bytes->capacity}, *bytes};
    *bytes = (struct buf){0};
    return &whole->content;
}

void content_close(struct content *content)
{
    if (content)
        content->ops->close(content);
}

int sink_write(struct sink *sink, struct str bytes, struct error *err)
{
    const int result = bytes.size ? sink->write(sink->arg, bytes.data, bytes.size) : 0;
    if (result < 0)
        return error_code(error_set_errno(err, -result, "cannot write"));
    sink->sent += bytes.size;
    sink->done = result > 0;
    return 0;
}
