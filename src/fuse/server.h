/* The FUSE front end: serves a tree at a mount point. */
#ifndef RANKFS_FUSE_SERVER_H
#define RANKFS_FUSE_SERVER_H

#include "rankfs/rankfs.h"

struct server_setup {
    struct rankfs *fs;
    const char *source, *mountpoint; /* absolute */
    char *const *options;            /* for libfuse */
    size_t option_count;
    bool shared;   /* other users may enter */
    bool writable; /* writes pass through to `source` */
    bool direct_io, debug;
    void (*log)(void *arg, const char *line);
    void (*mounted)(void *arg); /* called once requests can be sent */
    void *arg;
};

/* Each option that libfuse or the kernel takes, in turn, and then NULL. */
const char *server_option_name(size_t index);

/* Serves until it is unmounted or gets a signal. False if it could not; libfuse has said why. */
bool server_run(const struct server_setup *setup);

#endif
