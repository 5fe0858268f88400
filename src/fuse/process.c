#include "fuse/process.h"

#include "base/buf.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

enum {
    STATUS_CHUNK = 4096,
    PASSWD_ENTRY_SIZE = 16384
};

/* Leaves `status` empty if it cannot be read. */
static void read_status(pid_t thread, struct buf *status)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char *room;
    for (ssize_t got;
         (room = buf_room(status, STATUS_CHUNK)) && (got = read(fd, room, STATUS_CHUNK)) > 0;)
        status->size += (size_t)got;
    close(fd);
    if (status->failed)
        buf_release(status);
}

static struct str field(const struct buf *status, const char *label)
{
    for (struct str rest = buf_str(status); rest.size;) {
        struct str line = str_take_until(&rest, '\n');
        if (str_take(&line, label))
            return line;
    }
    return STR("");
}

static uint64_t signals(const struct buf *status, const char *label)
{
    char digits[24];
    const struct str text = field(status, label);
    snprintf(digits, sizeof digits, "%.*s", STR_ARG(text));
    return strtoull(digits, NULL, 16);
}

bool process_is_told_to_end(pid_t thread)
{
    const uint64_t asking =
        SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT);
    const uint64_t harmless = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |
                              SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) |
                              SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU);
    struct buf status = {0};
    read_status(thread, &status);
    const uint64_t pending = (signals(&status, "SigPnd:") | signals(&status, "ShdPnd:")) &
                             ~(signals(&status, "SigBlk:") | signals(&status, "SigIgn:"));
    const uint64_t fatal = ~(signals(&status, "SigCgt:") | harmless);
    const bool told = status.size == 0 || pending & (asking | fatal);
    buf_release(&status);
    return told;
}

/* The ids are listed as real, effective, saved, and the one for files. */
static bool uses_for_files(struct str ids, uint64_t wanted)
{
    for (int i = 0; i < 3; i++)
        str_take_word(&ids);
    uint64_t id;
    return str_to_u64(str_take_word(&ids), &id) && id == wanted;
}

static bool add_from_database(uid_t uid, gid_t gid, struct groups *groups)
{
    char text[PASSWD_ENTRY_SIZE];
    struct passwd entry, *found = NULL;
    if (getpwuid_r(uid, &entry, text, sizeof text, &found) != 0 || !found)
        return true;
    if (!ARRAY_RESERVE(groups, NGROUPS_MAX))
        return false;
    int count = NGROUPS_MAX;
    if (getgrouplist(entry.pw_name, gid, groups->items + groups->count, &count) > 0)
        groups->count += (size_t)count;
    return true;
}

bool process_groups(pid_t thread, uid_t uid, gid_t gid, struct groups *groups)
{
    struct buf status = {0};
    read_status(thread, &status);
    bool enough = true;
    if (uses_for_files(field(&status, "Uid:"), uid) &&
        uses_for_files(field(&status, "Gid:"), gid)) {
        struct str list = field(&status, "Groups:");
        for (uint64_t group; enough && str_to_u64(str_take_word(&list), &group);)
            enough = ARRAY_PUSH(groups, (gid_t)group);
    } else {
        enough = add_from_database(uid, gid, groups);
    }
    buf_release(&status);
    return enough;
}
