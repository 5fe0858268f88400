#include "fuse/passthrough/removal.h"

#include "base/clock.h"

#define UNDER_WAY_FOR SECOND

enum {
    FIRST_STAND_IN = FUSE_ROOT_ID + 1, /* all other ids are hashes */
    STAND_INS = 1 << 16,
    MOST_GENERATIONS = 1 << 14
};

void removal_note(struct inode *folder, pid_t caller)
{
    folder->remover = caller;
    folder->removed_at = clock_ns(CLOCK_MONOTONIC);
}

bool removal_is_under_way(const struct inode *folder, pid_t caller)
{
    return folder->listed_merged && folder->remover == caller &&
           clock_ns(CLOCK_MONOTONIC) - folder->removed_at < UNDER_WAY_FOR;
}

/*
 * The kernel takes a removed folder for dead as long as anyone is in it. With a new generation, the
 * next lookup gives a living one.
 */
void removal_pretend(struct passthrough *passthrough, const char *path)
{
    pthread_mutex_lock(&passthrough->lock);
    if (passthrough->generations.count >= MOST_GENERATIONS)
        map_clear(&passthrough->generations);
    uint64_t *generation = map_put(&passthrough->generations, rankfs_folder_id(path));
    if (generation)
        ++*generation;
    pthread_mutex_unlock(&passthrough->lock);
}

void passthrough_show_folder(struct passthrough *passthrough, struct fuse_entry_param *entry)
{
    entry->attr.st_mode |= (entry->attr.st_mode & (S_IRGRP | S_IROTH)) >> 1;
    pthread_mutex_lock(&passthrough->lock);
    const uint64_t *generation = map_find(&passthrough->generations, entry->ino);
    entry->generation = generation ? *generation : 0;
    pthread_mutex_unlock(&passthrough->lock);
}

bool is_stand_in(fuse_ino_t id)
{
    return id >= FIRST_STAND_IN && id < FIRST_STAND_IN + STAND_INS;
}

fuse_ino_t stand_in_new(struct passthrough *passthrough)
{
    return FIRST_STAND_IN + passthrough->stand_ins++ % STAND_INS;
}

struct stat stand_in_stat(fuse_req_t request, fuse_ino_t id)
{
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    return (struct stat){.st_ino = ~id, /* a small number may be that of a real folder above it */
                         .st_mode = S_IFDIR | S_IRWXU,
                         .st_nlink = 1,
                         .st_uid = caller->uid,
                         .st_gid = caller->gid};
}
