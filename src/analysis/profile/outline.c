#include "analysis/profile/outline.h"

#include "analysis/profile/hotspots.h"

#include <stdlib.h>

struct branch {
    struct outline_row row;
    uint32_t size;  /* rows in and below it; 0 if it is left out */
    uint32_t place; /* of its own row */
};

struct sibling {
    uint32_t parent, node; /* the parent's index + 1, or 0 */
    double inclusive;
    const struct function_spec *function;
};

static int by_parent_then_size(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    const int order = COMPARE(b->inclusive, a->inclusive);
    return order ? order : function_compare(a->function, b->function);
}

/* Sums each branch, and lists the nodes that stay. Returns how many those are. */
static size_t sum_branches(const struct profile *profile, const struct metric *metric,
                           struct branch *branches, struct sibling *siblings)
{
    for (size_t i = 0; i < metric->nodes.count; i++) {
        const struct node_cost *cost = &metric->nodes.items[i];
        branches[cost->node] = (struct branch){.row = {.calls = cost->calls,
                                                       .exclusive = cost->exclusive,
                                                       .inclusive = cost->exclusive},
                                               .size = 1};
    }
    size_t count = 0;
    for (uint32_t i = (uint32_t)profile->nodes.count; i-- > 0;) {
        const struct call_node node = profile->nodes.items[i];
        struct branch *branch = &branches[i];
        if (!branch->size)
            continue;
        branch->row.function = node.function;
        siblings[count++] = (struct sibling){node.parent + 1, i, branch->row.inclusive,
                                             profile_function(profile, node.function)};
        if (node.parent != ROOT_NODE) {
            struct branch *parent = &branches[node.parent];
            parent->row.inclusive += branch->row.inclusive;
            parent->size = MAX(parent->size, 1) + branch->size;
        }
    }
    return count;
}

/* Parents have smaller indexes than their children, so each has its place before they need it. */
static void place_rows(struct outline *outline, struct branch *branches,
                       const struct sibling *siblings)
{
    uint32_t next = 0, depth = 0;
    for (size_t i = 0; i < outline->count; i++) {
        const uint32_t parent = siblings[i].parent;
        if (parent && (i == 0 || parent != siblings[i - 1].parent)) {
            next = branches[parent - 1].place + 1;
            depth = branches[parent - 1].row.depth + 1;
        }
        struct branch *branch = &branches[siblings[i].node];
        branch->place = next;
        branch->row.depth = depth;
        outline->rows[next] = branch->row;
        outline->total += parent ? 0 : branch->row.inclusive;
        next += branch->size;
    }
}

int outline_build(struct outline *outline, const struct profile *profile,
                  const struct metric *metric, struct error *err)
{
    *outline = (struct outline){0};
    struct branch *branches = array_new(profile->nodes.count, sizeof *branches);
    struct sibling *siblings = array_new(profile->nodes.count, sizeof *siblings);
    if (branches && siblings) {
        outline->count = sum_branches(profile, metric, branches, siblings);
        outline->rows = array_new(outline->count, sizeof *outline->rows);
    }
    if (branches && siblings && outline->rows) {
        array_sort(siblings, outline->count, sizeof *siblings, by_parent_then_size);
        place_rows(outline, branches, siblings);
    }
    free(branches);
    free(siblings);
    return outline->rows ? 0 : FAIL_MEMORY(err);
}

bool outline_is_flat(const struct outline *outline)
{
    for (size_t i = 0; i < outline->count; i++)
        if (outline->rows[i].depth)
            return false;
    return outline->count > 1;
}

void outline_release(struct outline *outline)
{
    free(outline->rows);
    *outline = (struct outline){0};
}
