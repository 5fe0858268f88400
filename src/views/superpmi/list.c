#include "views/superpmi/views.h"

#include "base/hash.h"
#include "merge/pager.h"

#include <stdlib.h>

enum {
    PAGE_LINES = 8192
};

struct list {
    const struct spmi_sorted *contexts;
    const void *owner; /* of the contexts; pinned */
};

static int render_page(void *source, uint64_t *first, struct buf *out, struct error *err)
{
    struct spmi_contexts page = {0};
    const int result =
        spmi_sorted_read(((const struct list *)source)->contexts, *first, PAGE_LINES, &page, err);
    if (result == 0)
        spmi_contexts_format(&page, out);
    free(page.items);
    *first += PAGE_LINES;
    return result;
}

static uint64_t locate(const void *source, uint64_t *offset)
{
    const struct spmi_sorted *all = ((const struct list *)source)->contexts;
    const size_t line = spmi_sorted_line(all, *offset), first = line - line % PAGE_LINES;
    *offset -= spmi_sorted_offset(all, first);
    return first;
}

static void release(void *list)
{
    memo_put(((struct list *)list)->owner);
    free(list);
}

/* Takes over the pin on `owner`, also on failure. */
static struct content *open_contexts(struct env *env, const struct spmi_sorted *contexts,
                                     const void *owner, struct error *err)
{
    struct list *list = malloc(sizeof *list);
    const struct pages pages = {list,
                                render_page,
                                release,
                                locate,
                                spmi_sorted_offset(contexts, contexts->count),
                                hash_text(contexts->hash, "mcl")};
    if (list)
        *list = (struct list){contexts, owner};
    else
        memo_put(owner);
    return pager_open(env, pages, err);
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
    const struct spmi_analysis *analysis = spmi_analysis_get(scope, err);
    return analysis ? open_contexts(scope->env, spmi_mcl_contexts(analysis, which), analysis, err)
                    : NULL;
}
