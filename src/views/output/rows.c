#include "views/output/rows.h"

#include "base/hash.h"
#include "views/output/paged.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 128 << 10 /* and the rest of the last row */
};

/* A memo value, as the source of pages must be. Its parent is the model. */
struct source {
    struct rows rows;
    char *header; /* owned */
};

static int build_source(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct source *source = value;
    source->rows = *(const struct rows *)arg;
    source->rows.header = source->header = strdup(source->rows.header);
    *cost = 0;
    return source->header ? 0 : FAIL_MEMORY(err);
}

static void release_source(void *value)
{
    free(((struct source *)value)->header);
}

static int render_rows(const void *source, uint64_t *next, struct buf *out, struct error *err)
{
    const struct rows *rows = &((const struct source *)source)->rows;
    if (*next == 0)
        buf_text(out, rows->header);
    for (; *next < rows->count && out->size < PAGE_BYTES && !out->failed; ++*next)
        rows->write(rows->model, rows->first + (size_t)*next, out);
    return buf_check(out, err);
}

struct content *rows_open(struct env *env, struct rows rows, struct error *err)
{
    static const struct memo_type type = {sizeof(struct source), build_source, release_source};
    const uint64_t parts[] = {(uintptr_t)rows.model, (uintptr_t)rows.write, rows.first, rows.count};
    const uint64_t key = hash_text(hash_bytes(0, parts, sizeof parts), rows.header);
    const struct source *source = memo_get(env->models, &type, key, &rows, rows.model, err);
    if (!source)
        return NULL;
    memo_forget_value(source); /* or it would keep the model pinned once the content is gone */
    struct content *content = paged_open(env, source, rows.count, render_rows, err);
    memo_put(source);
    return content;
}
