/* The nodes of a call tree, and how to find one by its parent and its function. */
#ifndef RANKFS_MODEL_PROFILE_NODE_INDEX_H
#define RANKFS_MODEL_PROFILE_NODE_INDEX_H

#include "base/array.h"
#include "base/map.h"

/* The parent of outermost calls. It stands for no function, and takes no charge. */
#define ROOT_NODE UINT32_MAX

struct call_node {
    uint32_t parent; /* an earlier node, or ROOT_NODE */
    uint32_t function;
};

/* A zeroed one is empty. Most functions have one caller, and then take no room in the map. */
struct node_index {
    ARRAY(uint32_t) first; /* by function: its first node + 1, or 0 */
    struct map others;     /* an index + 1 */
};

/* Where `node` is among `nodes`, or `count` if the caller is to append it. SIZE_MAX without memory.
 */
size_t node_index_find(struct node_index *index, const struct call_node *nodes, size_t count,
                       struct call_node node);

size_t node_index_cost(const struct node_index *index);
void node_index_clear(struct node_index *index); /* keeps the memory */
void node_index_release(struct node_index *index);

#endif
