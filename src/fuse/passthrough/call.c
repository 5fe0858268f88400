#include "fuse/passthrough/call.h"

#include "base/clock.h"
#include "base/str.h"
#include "fuse/caching.h"

#define LOG_REFUSALS_EVERY (10 * SECOND)

bool is_real(fuse_req_t request, fuse_ino_t id)
{
    return inode_find(&passthrough_of(request)->inodes, id) != NULL;
}

bool may_be_merged(const char *name)
{
    struct str rest = str_of(name);
    if (!str_take(&rest, "merged"))
        return false;
    while (str_take(&rest, ".rankfs"))
        continue;
    return rest.size == 0;
}

bool call_take(struct call *call, int result)
{
    if (result < 0 && !call->error)
        call->error = -result;
    return !call->error;
}

bool call_check(struct call *call, long result)
{
    return call_take(call, result < 0 ? -errno : 0);
}

/* An errno cannot say why, so the log does. */
static void log_refusal(const struct call *call, const char *why)
{
    const struct server_setup *setup = session_of(call->request)->setup;
    const int64_t now = clock_ns(CLOCK_MONOTONIC), last = call->passthrough->refusal_logged_at;
    if (last && now - last < LOG_REFUSALS_EVERY)
        return;
    call->passthrough->refusal_logged_at = now;
    setup->log(setup->arg, why);
}

static bool pin(struct call *call, fuse_ino_t id, struct inode **pinned)
{
    struct inode *inode = inode_find(call->inodes, id);
    if (!inode && !call->error)
        log_refusal(call, "refused a write to merged/, which is computed; for a folder of your own "
                          "by that name, run: mkdir own && mv -T own merged");
    if (!call->error && call_take(call, inode ? inode_pin(call->inodes, inode) : -EROFS))
        *pinned = inode;
    return !call->error;
}

bool call_begin(struct call *call, fuse_req_t request, fuse_ino_t id, enum intent intent)
{
    struct passthrough *passthrough = passthrough_of(request);
    *call = (struct call){request, passthrough, &passthrough->inodes};
    if (!call_take(call, identity_assume(&passthrough->own, fuse_req_ctx(request), intent,
                                         &call->assumed)))
        log_refusal(call, "refused a write, since the daemon cannot act as its caller; only a "
                          "mount by root takes the writes of other users and groups");
    return pin(call, id, &call->inode);
}

bool call_pin_other(struct call *call, fuse_ino_t id)
{
    return pin(call, id, &call->other);
}

bool call_find(struct call *call, struct inode *folder, const char *name)
{
    return call_take(call, inode_look_up(call->inodes, folder, name, &call->found));
}

bool call_end(struct call *call)
{
    identity_restore(&call->passthrough->own, &call->assumed);
    const struct inode *found = call->found.inode;
    char path[PATH_MAX];
    if (found && call->found.moved && call->passthrough->exportable &&
        inode_path(call->inodes, found, "", path))
        rankfs_id_remember(session_of(call->request)->setup->fs, found->id, path);
    inode_unpin(call->inodes, call->found.inode);
    inode_unpin(call->inodes, call->other);
    inode_unpin(call->inodes, call->inode);
    if (call->error) /* after ENOSYS, the kernel would never ask again */
        fuse_reply_err(call->request, call->error == ENOSYS ? ENOTSUP : call->error);
    return !call->error;
}

void call_reply(struct call *call)
{
    if (call_end(call))
        fuse_reply_err(call->request, 0);
}

bool call_end_with_entry(struct call *call, struct fuse_entry_param *entry)
{
    if (!call->error) {
        const fuse_ino_t id = call->found.inode->id;
        *entry = (struct fuse_entry_param){.ino = id,
                                           .attr = call->found.st,
                                           .attr_timeout =
                                               caching_attr_timeout(session_of(call->request), id),
                                           .entry_timeout = BRIEFLY};
        inode_count_lookup(call->inodes, call->found.inode);
    }
    return call_end(call);
}

void call_reply_entry(struct call *call)
{
    struct fuse_entry_param entry;
    if (call_end_with_entry(call, &entry) && fuse_reply_entry(call->request, &entry) < 0)
        inode_forget(call->inodes, entry.ino, 1);
}
