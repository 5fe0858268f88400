#include "fuse/passthrough/call.h"

#include <stdlib.h>

struct passthrough *passthrough_new(const struct server_setup *setup)
{
    struct error err = {ENOMEM, "out of memory"};
    struct passthrough *passthrough = calloc(1, sizeof *passthrough);
    if (passthrough) {
        pthread_mutex_init(&passthrough->lock, NULL);
        if (inodes_init(&passthrough->inodes, setup->source, setup->mountpoint, &err) == 0 &&
            identity_init(&passthrough->own)) {
            passthrough->exportable = setup->shared || passthrough->own.uid == 0;
            return passthrough;
        }
    }
    setup->log(setup->arg, err.message);
    passthrough_free(passthrough);
    return NULL;
}

void passthrough_free(struct passthrough *passthrough)
{
    if (!passthrough)
        return;
    inodes_release(&passthrough->inodes);
    free(passthrough->own.groups.items);
    map_release(&passthrough->generations);
    map_release(&passthrough->lock_owners);
    pthread_mutex_destroy(&passthrough->lock);
    free(passthrough);
}

enum {
    /* Reads of merged files count against this, and must leave room for a job's mapped pages. */
    MOST_BACKGROUND_REQUESTS = 4096
};

/* The kernel's writeback cache stays off: with it, a write would return before it is in RESULTS. */
static void on_init(void *arg, struct fuse_conn_info *connection)
{
    operations.init(arg, connection);
    connection->want |= connection->capable & (FUSE_CAP_POSIX_ACL | FUSE_CAP_DONT_MASK);
    connection->max_background = MOST_BACKGROUND_REQUESTS;
}

void passthrough_install(struct fuse_lowlevel_ops *handlers)
{
    handlers->init = on_init;
    install_lookup(handlers);
    install_names(handlers);
    install_attributes(handlers);
    install_files(handlers);
    install_folders(handlers);
    install_locks(handlers);
}
