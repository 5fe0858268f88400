/* Opens and sizes merged files. What was slow to compute is kept in the cache. */
#ifndef RANKFS_TREE_MERGED_H
#define RANKFS_TREE_MERGED_H

#include "tree/node.h"

/* A memo value, which all who have the same version open share. */
struct shared_content {
    struct content *content;
};

/* Pinned, or NULL. ESTALE if the bytes would not be those that this node has shown before. */
const struct shared_content *merged_open(struct rankfs_node *node, struct error *err);

/* Sends the file's beginning, or all of it, if that is quicker without opening it. */
int merged_send(struct rankfs_node *node, struct sink *sink, struct error *err);

/* Exact, so this may have to index the inputs. The node remembers it. */
int merged_size(struct rankfs_node *node, uint64_t *size, struct error *err);

/* Call with any failure to read a node: after ESTALE, its name gives the newest version at once. */
void merged_failed(struct rankfs_node *node, const struct error *err);

/* With -o strict, EIO if the run is damaged or unfinished. */
int merged_check_strict(const struct location *location, struct error *err);

#endif
