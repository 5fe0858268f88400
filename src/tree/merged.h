/* The content behind a merged file's node. */
#ifndef RANKFS_TREE_MERGED_H
#define RANKFS_TREE_MERGED_H

#include "tree/node.h"

/* A memo value. */
struct opened {
    struct content *content;
};

/* ESTALE if the bytes would not be those that this node has shown before. */
const struct opened *merged_open(struct rankfs_node *node, struct error *err);

int merged_size(struct rankfs_node *node, uint64_t *size, struct error *err);

/* Call with any failure to read a node: after ESTALE, its name gives the newest version at once. */
void merged_failed(struct rankfs_node *node, const struct error *err);

/* With -o strict, EIO if the run is damaged or unfinished. */
int merged_check_strict(const struct location *location, struct error *err);

#endif
