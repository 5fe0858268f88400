/*
 * Prints the size and the last bytes of a merged file, with no mount and without merging the rest.
 *
 *     cc example.c $(pkg-config --cflags --libs rankfs) -o example
 *     ./example results merged/tau/trace/events.tsv
 *
 * docs/install.md has the flags for a library in your home directory.
 */
#include <rankfs/rankfs.h>
#include <stdio.h>

static int print_tail(struct rankfs_node *node, struct rankfs_error *err)
{
    struct stat st;
    if (rankfs_node_stat(node, &st, err) < 0)
        return -1;
    struct rankfs_file *file = rankfs_file_open(node, err);
    if (!file)
        return -1;
    char tail[200];
    const uint64_t size = (uint64_t)st.st_size;
    const ssize_t got =
        rankfs_file_read(file, tail, sizeof tail, size > sizeof tail ? size - sizeof tail : 0, err);
    rankfs_file_close(file);
    if (got < 0)
        return -1;
    printf("%llu bytes, which end in:\n", (unsigned long long)size);
    fwrite(tail, 1, (size_t)got, stdout);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: example RESULTS PATH\n", stderr);
        return 2;
    }
    struct rankfs_error err;
    struct rankfs *fs = rankfs_open(argv[1], NULL, &err);
    struct rankfs_node *node = fs ? rankfs_lookup(fs, argv[2], &err) : NULL;
    const bool printed = node && print_tail(node, &err) == 0;
    if (!printed)
        fprintf(stderr, "example: %s\n", err.message);
    rankfs_node_release(node);
    rankfs_close(fs);
    return printed ? 0 : 1;
}
