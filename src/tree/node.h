/*
 * A node is a folder, or one version of a file, with the id that is its inode number. An id is a
 * hash, so that NFS handles outlive the daemon, and so that a page cache never mixes two versions
 * of a file. It covers:
 *
 *   a folder         its path as spelled
 *   a mirrored file  its path, and the source's inode
 *   a merged file    its path, and the version of all that it is made from
 *   a growing file   its path, and when it began
 *
 * Nodes are memo values. Any that is not in use may be dropped, and found again by id_log.h.
 *
 * Asserted: only the root has id 1, and none has 0. Exactly the merged files have a `location`, and
 * exactly the growing ones a `follow`.
 */
#ifndef RANKFS_TREE_NODE_H
#define RANKFS_TREE_NODE_H

#include "tree/location.h"

struct rankfs_node {
    struct rankfs *fs;
    char *path;
    uint64_t id;
    mode_t type;
    enum rankfs_nature nature;
    uint64_t inode;            /* of a mirrored file's source */
    struct location *location; /* of a merged file; a folder's is found anew each time */
    struct follow *follow;
    atomic_uint_fast64_t recorded; /* see id_log_record */

    /* Guarded by the tree's lock: */
    bool fingerprinted, sized; /* those are known */
    bool stale;                /* its inputs are no longer there to be read */
    uint64_t fingerprint;      /* of its content, which must not change once it was seen */
    uint64_t size;
    int64_t sized_at;   /* on the monotonic clock */
    unsigned sizing;    /* how many threads are finding the size */
    bool open_expected; /* it was looked up, and not opened since */
};

uint64_t id_of_folder(const char *path);
uint64_t id_of_mirrored(const char *path, uint64_t inode);
uint64_t id_of_merged(const char *path, uint64_t key);

/* The newest node at a path as location_find takes it, pinned; or NULL. */
struct rankfs_node *node_at(struct rankfs *fs, const char *path, enum wait_mode mode,
                            struct error *err);

/* The pinned node with this id, if it is in memory. */
struct rankfs_node *node_find(struct rankfs *fs, uint64_t id);

/* One more pin. */
struct rankfs_node *node_hold(struct rankfs_node *node);

/* Tells this version of a merged file from any other, however its path is spelled. */
uint64_t merged_key(const struct location *location);

#endif
