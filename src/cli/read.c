/* rankfs ls and rankfs cat: the tree without a mount. */
#include "cli/cli.h"

#include "base/io.h"
#include "base/root.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int write_out(void *arg, const void *bytes, size_t size)
{
    (void)arg;
    return write_all(STDOUT_FILENO, bytes, size) < 0 ? -errno : 0;
}

bool print_file(struct rankfs *fs, const char *path)
{
    struct rankfs_error err;
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    const bool sent = node && rankfs_node_send(node, write_out, NULL, &err) >= 0;
    if (!sent)
        complain("%s", err.message);
    rankfs_node_release(node);
    return sent;
}

int command_cat(const struct invocation *invocation)
{
    struct rankfs *fs = open_results(invocation, LOG_ALL);
    if (!fs)
        return EXIT_USAGE;
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20); /* fewer wake-ups, if it is a pipe */
    int status = 0;
    for (size_t i = 1; i < invocation->operands.count; i++)
        if (!print_file(fs, invocation->operands.items[i]))
            status = EXIT_TROUBLE;
    rankfs_close(fs);
    return status;
}

struct lister {
    struct rankfs *fs;
    bool details, recursive;
    int status;
};

static void print_details(const struct stat *st)
{
    char mode[] = "-rwxrwxrwx", when[32] = "";
    mode[0] = "?pc?d?b?-?l?s???"[st->st_mode >> 12 & 15];
    for (unsigned bit = 0; bit < 9; bit++)
        if (!(st->st_mode & 0400U >> bit))
            mode[bit + 1] = '-';
    struct tm local;
    if (localtime_r(&st->st_mtime, &local))
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", &local);
    printf("%s %12lld %s ", mode, (long long)st->st_size, when);
}

static void fail(struct lister *lister, const struct rankfs_error *err)
{
    complain("%s", err->message);
    lister->status = EXIT_TROUBLE;
}

static void print_node(struct lister *lister, struct rankfs_node *node, const char *shown)
{
    struct rankfs_error err;
    struct stat st;
    char target[PATH_MAX];
    if (lister->details && rankfs_node_stat(node, &st, &err) < 0) {
        fail(lister, &err);
        return;
    }
    if (lister->details)
        print_details(&st);
    print_name(shown);
    if (lister->details && rankfs_node_readlink(node, target, sizeof target, &err) == 0) {
        fputs(" -> ", stdout);
        print_name(target);
    }
    putchar('\n');
}

static bool is_folder(struct rankfs_node *node)
{
    struct rankfs_error err;
    struct stat st;
    return rankfs_node_peek(node, &st, &err) >= 0 && S_ISDIR(st.st_mode);
}

/* With -R, each line is a path from the folder that was asked for. */
static void print_folder(struct lister *lister, struct rankfs_node *folder, const char *prefix)
{
    struct names names = {0};
    if (!list_names(folder, &names))
        lister->status = EXIT_TROUBLE;
    for (size_t i = 0; i < names.count; i++) {
        char path[PATH_MAX], shown[PATH_MAX];
        if (!path_join(path, rankfs_node_path(folder), names.items[i]) ||
            !path_join(shown, prefix, names.items[i])) {
            complain("%s: the path is too long", names.items[i]);
            lister->status = EXIT_TROUBLE;
            continue;
        }
        struct rankfs_error err;
        const bool needed = lister->details || lister->recursive;
        struct rankfs_node *node = needed ? rankfs_lookup(lister->fs, path, &err) : NULL;
        if (needed && !node)
            fail(lister, &err);
        else
            print_node(lister, node, shown);
        if (node && lister->recursive && is_folder(node))
            print_folder(lister, node, shown);
        rankfs_node_release(node);
    }
    names_release(&names);
}

int command_ls(const struct invocation *invocation)
{
    struct lister lister = {open_results(invocation, LOG_ALL), invocation->flags['l'],
                            invocation->flags['R'], 0};
    if (!lister.fs)
        return EXIT_USAGE;
    const char *path = invocation->operands.count > 1 ? invocation->operands.items[1] : "";
    struct rankfs_error err;
    struct rankfs_node *node = rankfs_lookup(lister.fs, path, &err);
    if (!node)
        fail(&lister, &err);
    else if (is_folder(node))
        print_folder(&lister, node, "");
    else
        print_node(&lister, node, path);
    rankfs_node_release(node);
    rankfs_close(lister.fs);
    return lister.status;
}
