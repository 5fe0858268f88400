#include "views/superpmi/list.h"

#include "base/hash.h"
#include "formats/superpmi/findings.h"

#include <stdlib.h>

enum {
    PAGE_LINES = 8192
};

/* Formatting a page costs less than keeping the whole text, so pages are made for each read. */
struct paged_list {
    struct content content;
    struct env *env;
    const struct spmi_list *list; /* pinned */
};

static int build_page(void *page, const void *contexts, size_t *cost, struct error *err)
{
    spmi_contexts_format(contexts, page);
    *cost = ((const struct buf *)page)->capacity;
    return buf_check(page, err);
}

static void release_page(void *page)
{
    buf_release(page);
}

static int list_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = spmi_contexts_size(&((const struct paged_list *)content)->list->contexts);
    return 0;
}

static int list_piece(struct content *content, uint64_t offset, struct piece *piece,
                      struct error *err)
{
    static const struct memo_type type = {sizeof(struct buf), build_page, release_page};
    const struct paged_list *paged = (const struct paged_list *)content;
    const struct spmi_contexts *all = &paged->list->contexts;
    const size_t first = spmi_contexts_locate(all, &offset);
    *piece = (struct piece){STR("")};
    if (first == all->count)
        return 0;
    const struct spmi_contexts some = {all->items + first, MIN(all->count - first, PAGE_LINES)};
    const uint64_t key = hash_u64(content->fingerprint, first);
    const struct buf *page = memo_get(paged->env->blocks, &type, key, &some, NULL, err);
    if (!page)
        return error_code(err);
    memo_forget(paged->env->blocks, &type, key);
    *piece = (struct piece){str_from(buf_str(page), offset), page};
    return 0;
}

static void list_close(struct content *content)
{
    memo_put(((struct paged_list *)content)->list);
    free(content);
}

static void format_failures(const struct spmi_findings *findings, struct buf *out)
{
    const struct spmi_contexts *errors = &findings->verdicts.errors;
    const struct spmi_contexts *misses = &findings->verdicts.misses;
    for (size_t error = 0, miss = 0; error < errors->count || miss < misses->count;) {
        const bool is_error = miss == misses->count ||
                              (error < errors->count && errors->items[error] < misses->items[miss]);
        buf_u64(out, is_error ? errors->items[error++] : misses->items[miss++]);
        buf_text(out, "\r\n");
    }
}

static struct content *open_derived(const struct scope *scope, enum spmi_role role,
                                    struct error *err)
{
    const struct spmi_findings *findings = spmi_findings_get(scope, err);
    if (!findings)
        return NULL;
    struct buf text = {0};
    if (role == SPMI_FAIL_LIST)
        format_failures(findings, &text);
    else
        spmi_contexts_format(&findings->verdicts.diffs, &text);
    memo_put(findings);
    return content_from_buf(&text, err);
}

struct content *spmi_list_open(const struct scope *scope, enum spmi_role role, struct error *err)
{
    static const struct content_ops ops = {list_size, list_piece, list_close};
    const struct spmi_list *list = spmi_list_get(scope, role, err);
    if (!list)
        return NULL;
    if (!list->written) {
        memo_put(list);
        return open_derived(scope, role, err);
    }
    struct paged_list *paged = malloc(sizeof *paged);
    if (!paged) {
        memo_put(list);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    const uint64_t fingerprint =
        hash_bytes(0, list->contexts.items, list->contexts.count * sizeof *list->contexts.items);
    *paged = (struct paged_list){{&ops, fingerprint}, scope->env, list};
    return &paged->content;
}
