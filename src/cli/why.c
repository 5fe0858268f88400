/* rankfs why: prints the diagnosis. */
#include "cli/cli.h"

#include "base/root.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>

#define VERDICT "diagnosis/verdict.txt"

/* A directory that rankfs already serves has its verdict, and its merged files are no inputs. */
static bool print_mounted_verdict(const char *results)
{
    struct statfs filesystem;
    char path[PATH_MAX], text[4096];
    FILE *file = statfs(results, &filesystem) == 0 && filesystem.f_type == FUSE_SUPER_MAGIC &&
                         path_join(path, results, "merged/" VERDICT)
                     ? fopen(path, "re")
                     : NULL;
    if (!file)
        return false;
    for (size_t size; (size = fread(text, 1, sizeof text, file)) > 0;)
        fwrite(text, 1, size, stdout);
    const bool whole = !ferror(file);
    fclose(file);
    return whole;
}

static bool is_mirrored(struct rankfs *fs, const char *path)
{
    struct rankfs_error err;
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    const bool mirrored = node && rankfs_node_nature(node) == RANKFS_MIRRORED;
    rankfs_node_release(node);
    return mirrored;
}

int command_why(const struct invocation *invocation)
{
    if (print_mounted_verdict(invocation->operands.items[0]))
        return 0;
    struct rankfs *fs = open_results(invocation, LOG_WARNINGS);
    if (!fs)
        return EXIT_USAGE;
    char path[PATH_MAX] = "merged";
    for (size_t size = strlen(path); size < NAME_MAX && is_mirrored(fs, path);)
        size += (size_t)snprintf(path + size, sizeof path - size, ".rankfs");
    const bool printed = path_join(path, path, VERDICT) && print_file(fs, path);
    rankfs_close(fs);
    return printed ? 0 : EXIT_TROUBLE;
}
