#include "views/superpmi/views.h"

#include "base/hash.h"
#include "merge/pager.h"

#include <stdlib.h>

enum {
    PAGE_LINES = 8192
};

struct list {
    const struct spmi_contexts *contexts;
    const void *owner; /* of the contexts; pinned */
};

static int render_page(void *source, uint64_t *first, struct buf *out, struct error *err)
{
    const struct spmi_contexts *all = ((const struct list *)source)->contexts;
    spmi_contexts_format(
        &(struct spmi_contexts){all->items + *first, MIN(all->count - *first, PAGE_LINES)}, out);
    *first += PAGE_LINES;
    return buf_check(out, err);
}

static uint64_t locate(const void *source, uint64_t *offset)
{
    const struct spmi_contexts *all = ((const struct list *)source)->contexts;
    const size_t line = spmi_contexts_locate(all, offset);
    const size_t first = line - line % PAGE_LINES;
    *offset += spmi_contexts_size(&(struct spmi_contexts){all->items + first, line - first});
    return first;
}

static void release(void *list)
{
    memo_put(((struct list *)list)->owner);
    free(list);
}

/* Takes over the pin on `owner`, also on failure. */
static struct content *open_contexts(struct env *env, const struct spmi_contexts *contexts,
                                     const void *owner, struct error *err)
{
    struct list *list = malloc(sizeof *list);
    const struct pages pages = {list,
                                render_page,
                                release,
                                locate,
                                spmi_contexts_size(contexts),
                                hash_bytes(hash_text(0, "mcl"), contexts->items,
                                           contexts->count * sizeof *contexts->items)};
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
