#include "views/output/paged.h"

#include "base/array.h"
#include "base/hash.h"

#include <stdlib.h>

struct page {
    uint64_t first_part;
    uint64_t start, end; /* in bytes */
};

struct paged {
    struct content content;
    struct env *env;
    const void *source; /* pinned */
    page_renderer *render;
    ARRAY(struct page) pages;
    uint64_t size;
};

struct page_request {
    const struct paged *paged;
    uint64_t first_part;
};

static int render_page(const struct paged *paged, uint64_t *next, struct buf *out,
                       struct error *err)
{
    return paged->render(paged->source, next, out, err) < 0 ? error_code(err) : buf_check(out, err);
}

static int build_page(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct page_request *request = arg;
    struct buf *text = value;
    uint64_t next = request->first_part;
    const int status = render_page(request->paged, &next, text, err);
    *cost = text->capacity;
    return status;
}

static int paged_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct paged *)content)->size;
    return 0;
}

static int paged_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                       struct error *err)
{
    static const struct memo_type type = {sizeof(struct buf), build_page, buf_release_value};
    const struct paged *paged = (const struct paged *)content;
    *chunk = (struct chunk){STR(""), NULL};
    if (offset >= paged->size)
        return 0;
    size_t at;
    BISECT(at, paged->pages.count, paged->pages.items[at].end <= offset);
    const struct page *page = &paged->pages.items[at];
    const struct page_request request = {paged, page->first_part};
    const struct buf *text = memo_get(paged->env->blocks, &type, hash_u64(content->fingerprint, at),
                                      &request, NULL, err);
    if (!text)
        return error_code(err);
    *chunk = (struct chunk){str_from(buf_str(text), offset - page->start), text};
    return 0;
}

static void paged_close(struct content *content)
{
    struct paged *paged = (struct paged *)content;
    memo_put(paged->source);
    free(paged->pages.items);
    free(paged);
}

static int measure(struct paged *paged, uint64_t part_count, struct error *err)
{
    struct buf text = {0};
    uint64_t next = 0;
    int status;
    do {
        struct page page = {.first_part = next, .start = paged->size};
        text.size = 0;
        status = render_page(paged, &next, &text, err);
        page.end = paged->size += text.size;
        paged->content.fingerprint = hash_bytes(paged->content.fingerprint, text.data, text.size);
        if (status == 0 && !ARRAY_PUSH(&paged->pages, page))
            status = FAIL_MEMORY(err);
    } while (status == 0 && next < part_count);
    buf_release(&text);
    paged->content.cost = paged->pages.capacity * sizeof(struct page);
    return status;
}

struct content *paged_open(struct env *env, const void *source, uint64_t part_count,
                           page_renderer *render, struct error *err)
{
    static const struct content_ops ops = {paged_size, paged_chunk, paged_close};
    struct paged *paged = malloc(sizeof *paged);
    if (!paged) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *paged = (struct paged){{&ops}, env, memo_hold(source), render};
    if (measure(paged, part_count, err) == 0)
        return &paged->content;
    paged_close(&paged->content);
    return NULL;
}
