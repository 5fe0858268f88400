/*
 * The files and folders of RESULTS that the kernel knows. Thread-safe.
 *
 * An id hashes what the filesystem calls the file, not its path. So it survives a rename, and hard
 * links share it, with one page cache. An inode also has the folder and the name by which it was
 * last seen, which lead back to it.
 *
 * A descriptor for each inode would be too many. One has a descriptor while it is pinned: by a
 * request, by an open file, or as one of the folders used last. A pinned inode can be renamed or
 * removed by anyone. One that is not, and is no longer at its name, gives ESTALE, upon which the
 * kernel walks the path again.
 *
 * The descriptors are O_PATH, and are opened name by name without following a symlink. Functions
 * that return an int give a negative errno on failure.
 */
#ifndef RANKFS_FUSE_PASSTHROUGH_INODE_H
#define RANKFS_FUSE_PASSTHROUGH_INODE_H

#include "base/map.h"
#include "base/root.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct inode {
    uint64_t id;
    mode_t type;
    int fd; /* may be read by whoever has it pinned */

    /* Guarded by the table's lock. It lives while any of the three counts is above 0. */
    uint64_t lookups; /* as the kernel counts them */
    size_t pins, children;
    struct inode *parent; /* NULL for the root */
    char *name;
    uint64_t moves;
    bool replaced; /* it has a pin until the kernel forgets it */
    bool recent;   /* it has a pin, and is on that list */
    TAILQ_ENTRY(inode) link;

    /* Of a folder; see removal.h. */
    atomic_bool listed_merged;      /* a listing has shown a merged/ */
    _Atomic pid_t remover;          /* who last removed a name from it, */
    atomic_int_fast64_t removed_at; /* and when */
};

struct inodes {
    struct root root;
    dev_t device;
    size_t most_recent;
    pthread_mutex_t lock; /* guards all below */
    struct map by_id;
    TAILQ_HEAD(, inode) recent; /* folders; the one used longest ago first */
    size_t recent_count;
};

/* Before anything is mounted over `results`. Release it even on failure. */
int inodes_init(struct inodes *inodes, const char *results, const char *mountpoint,
                struct error *err);
void inodes_release(struct inodes *inodes);

/* NULL for any other id. The kernel forgets no inode while it has a request about it. */
struct inode *inode_find(struct inodes *inodes, uint64_t id);

int inode_pin(struct inodes *inodes, struct inode *inode);
void inode_unpin(struct inodes *inodes, struct inode *inode); /* accepts NULL */

/* What inode_look_up and inode_adopt find. */
struct sighting {
    struct inode *inode; /* pinned */
    struct stat st;
    bool moved; /* it is new, or was last seen elsewhere */
};

/* `folder` is pinned. */
int inode_look_up(struct inodes *inodes, struct inode *folder, const char *name,
                  struct sighting *found);

/* The same for a file that is open as `fd`, which stays the caller's. */
int inode_adopt(struct inodes *inodes, struct inode *folder, const char *name, int fd,
                struct sighting *found);

/* The same for a whole path in RESULTS. */
int inode_walk(struct inodes *inodes, const char *path, struct sighting *found);

/* The kernel is told of a pinned inode once more, or forgets it so many times. */
void inode_count_lookup(struct inodes *inodes, struct inode *inode);
void inode_forget(struct inodes *inodes, uint64_t id, uint64_t lookups);

/* Keeps a pinned inode that has lost its last name, for those who are about to open it. */
void inode_keep_replaced(struct inodes *inodes, struct inode *inode);

/* Its path in RESULTS, with `name` behind it unless that is empty. False if it is too long. */
bool inode_path(struct inodes *inodes, const struct inode *inode, const char *name,
                char path[static PATH_MAX]);

/* Of a pinned inode, with the st_ino and st_blksize that the mount shows. */
int inode_stat(const struct inodes *inodes, const struct inode *inode, struct stat *st);

/* The mount has one device number, so the numbers of other filesystems in RESULTS are hashed. */
uint64_t inode_number(const struct inodes *inodes, dev_t device, ino_t number);

/* A path to the very file behind a descriptor, even a symlink, for calls that take no O_PATH. */
struct fd_path {
    char text[32];
};
struct fd_path fd_path(int fd);

#endif
