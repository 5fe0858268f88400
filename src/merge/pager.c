#include "merge/pager.h"

#include "base/array.h"
#include "base/hash.h"

#include <assert.h>
#include <stdlib.h>

struct page {
    uint64_t first_part;
    uint64_t start, end; /* in bytes */
};

struct pager {
    struct content content;
    struct env *env;
    struct pages pages;
    ARRAY(struct page) measured; /* empty if the source can locate */
};

struct page_request {
    const struct pages *pages;
    uint64_t first_part;
};

static int render_page(const struct pages *pages, uint64_t *next, struct buf *out,
                       struct error *err)
{
    return pages->render(pages->source, next, out, err) < 0 ? error_code(err) : buf_check(out, err);
}

static int build_page(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct page_request *request = arg;
    struct buf *text = value;
    uint64_t next = request->first_part;
    const int result = render_page(request->pages, &next, text, err);
    *cost = text->capacity;
    return result;
}

static int pager_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct pager *)content)->pages.size;
    return 0;
}

static uint64_t locate(const struct pager *pager, uint64_t *offset)
{
    if (pager->pages.locate)
        return pager->pages.locate(pager->pages.source, offset);
    size_t at;
    BISECT(at, pager->measured.count, pager->measured.items[at].end <= *offset);
    *offset -= pager->measured.items[at].start;
    return pager->measured.items[at].first_part;
}

static int pager_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                       struct error *err)
{
    static const struct memo_type type = {sizeof(struct buf), build_page, buf_release_value};
    const struct pager *pager = (const struct pager *)content;
    *chunk = (struct chunk){STR(""), NULL};
    if (offset >= pager->pages.size)
        return 0;
    const struct page_request request = {&pager->pages, locate(pager, &offset)};
    const uint64_t key = hash_u64(content->fingerprint, request.first_part);
    const struct buf *text = memo_get(pager->env->blocks, &type, key, &request, NULL, err);
    if (!text)
        return error_code(err);
    if (offset >= text->size) {
        memo_put(text);
        return FAIL(err, ESTALE, "an input changed while this file was read");
    }
    *chunk = (struct chunk){str_from(buf_str(text), offset), text};
    return 0;
}

static void pager_close(struct content *content)
{
    struct pager *pager = (struct pager *)content;
    pager->pages.release(pager->pages.source);
    free(pager->measured.items);
    free(pager);
}

/* Leaves the last page in `text`. */
static int measure(struct pager *pager, struct buf *text, struct error *err)
{
    struct content *content = &pager->content;
    for (uint64_t next = 0; next != NO_MORE_PAGES;) {
        struct page page = {.first_part = next, .start = pager->pages.size};
        text->size = 0;
        if (render_page(&pager->pages, &next, text, err) < 0)
            return error_code(err);
        assert(next > page.first_part);
        page.end = pager->pages.size += text->size;
        if (!ARRAY_PUSH(&pager->measured, page))
            return FAIL_MEMORY(err);
        /* Files with the same fingerprint share their pages, which are known by their parts. */
        content->fingerprint =
            hash_bytes(hash_u64(content->fingerprint, page.first_part), text->data, text->size);
    }
    content->cost += pager->measured.capacity * sizeof(struct page);
    return 0;
}

struct content *pager_open(struct env *env, struct pages pages, struct error *err)
{
    static const struct content_ops ops = {pager_size, pager_chunk, pager_close};
    struct pager *pager = pages.source ? malloc(sizeof *pager) : NULL;
    if (!pager) {
        if (pages.source)
            pages.release(pages.source);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *pager = (struct pager){{&ops, pages.fingerprint, pages.cost}, env, pages};
    if (pages.locate)
        return &pager->content;

    struct buf text = {0};
    struct content *content = NULL;
    if (measure(pager, &text, err) == 0)
        content = pager->measured.count == 1 ? content_from_buf(&text, err) : &pager->content;
    if (content != &pager->content)
        pager_close(&pager->content);
    buf_release(&text);
    return content;
}
