#include "model/profile/node_index.h"

#include <stdlib.h>

size_t node_index_find(struct node_index *index, const struct call_node *nodes, size_t count,
                       struct call_node node)
{
    while (index->first.count <= node.function)
        if (!ARRAY_PUSH(&index->first, 0))
            return SIZE_MAX;
    uint32_t *first = &index->first.items[node.function];
    if (!*first)
        *first = (uint32_t)count + 1;
    if (*first > count || nodes[*first - 1].parent == node.parent)
        return *first - 1;
    uint64_t *at = map_put(&index->others, (uint64_t)node.parent << 32 | node.function);
    if (!at)
        return SIZE_MAX;
    if (!*at)
        *at = count + 1;
    return (size_t)*at - 1;
}

size_t node_index_cost(const struct node_index *index)
{
    return index->first.count * sizeof *index->first.items +
           index->others.capacity * sizeof *index->others.slots;
}

void node_index_clear(struct node_index *index)
{
    index->first.count = 0;
    map_clear(&index->others);
}

void node_index_release(struct node_index *index)
{
    free(index->first.items);
    map_release(&index->others);
    *index = (struct node_index){0};
}
