#include "views/superpmi/list.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    PAGE_LINES = 8192
};

/* Formatting a page costs less than keeping the whole text, so pages are made for each read. */
struct paged_list {
    struct content content;
    struct env *env;
    const struct spmi_contexts *contexts;
    const void *owner; /* of the contexts; pinned */
};

static int build_page(void *page, const void *contexts, size_t *cost, struct error *err)
{
    spmi_contexts_format(contexts, page);
    *cost = ((const struct buf *)page)->capacity;
    return buf_check(page, err);
}

static int list_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = spmi_contexts_size(((const struct paged_list *)content)->contexts);
    return 0;
}

static int list_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                      struct error *err)
{
    static const struct memo_type type = {sizeof(struct buf), build_page, buf_release_value};
    const struct paged_list *paged = (const struct paged_list *)content;
    const struct spmi_contexts *all = paged->contexts;
    const size_t first = spmi_contexts_locate(all, &offset);
    *chunk = (struct chunk){STR("")};
    if (first == all->count)
        return 0;
    const struct spmi_contexts some = {all->items + first, MIN(all->count - first, PAGE_LINES)};
    const uint64_t key = hash_u64(content->fingerprint, first);
    const struct buf *page = memo_get(paged->env->blocks, &type, key, &some, NULL, err);
    if (!page)
        return error_code(err);
    memo_forget(paged->env->blocks, &type, key);
    *chunk = (struct chunk){str_from(buf_str(page), offset), page};
    return 0;
}

static void list_close(struct content *content)
{
    memo_put(((struct paged_list *)content)->owner);
    free(content);
}

/* Takes over the pin on `owner`, also on failure. */
static struct content *open_contexts(struct env *env, const struct spmi_contexts *contexts,
                                     const void *owner, struct error *err)
{
    static const struct content_ops ops = {list_size, list_chunk, list_close};
    struct paged_list *paged = malloc(sizeof *paged);
    if (!paged) {
        memo_put(owner);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    const uint64_t fingerprint =
        hash_bytes(0, contexts->items, contexts->count * sizeof *contexts->items);
    *paged = (struct paged_list){{&ops, fingerprint}, env, contexts, owner};
    return &paged->content;
}

struct content *spmi_list_open(const struct scope *scope, enum spmi_mcl which, struct error *err)
{
    if (which == SPMI_MCL_FAIL || which == SPMI_MCL_DIFF) {
        const struct spmi_list *list =
            spmi_list_get(scope, which == SPMI_MCL_FAIL ? SPMI_FAIL_LIST : SPMI_DIFF_LIST, err);
        if (!list)
            return NULL;
        if (list->written)
            return open_contexts(scope->env, &list->contexts, list, err);
        memo_put(list);
    }
    const struct spmi_findings *findings = spmi_findings_get(scope, err);
    return findings ? open_contexts(scope->env, spmi_mcl_contexts(findings, which), findings, err)
                    : NULL;
}
