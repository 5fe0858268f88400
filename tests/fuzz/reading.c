#include "fuzz/reading.h"

#include "base/array.h"
#include "tree/tree.h"

#include <stdio.h>

struct reading {
    struct rankfs *fs;
    const char *folder;
    bool quiet, sound;
};

struct rankfs *open_alone(const struct fixture *fixture, const char *option)
{
    struct rankfs *fs = fixture_open(fixture, option);
    env_stop(&fs->env);
    fs->env.cpus = pool_new(1);
    fs->env.waiters = pool_new(1);
    return fs;
}

static int discard(void *arg, const void *bytes, size_t size)
{
    (void)arg, (void)bytes, (void)size;
    return 0;
}

static void read_below(struct reading *reading, const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (path_join(path, folder, name) && !read_all(reading->fs, path, reading->quiet))
        reading->sound = false;
}

static int read_child(void *arg, const char *name, uint64_t id, mode_t type)
{
    (void)id, (void)type;
    struct reading *reading = arg;
    read_below(reading, reading->folder, name);
    return 0;
}

bool read_all(struct rankfs *fs, const char *path, bool quiet)
{
    struct rankfs_error err = {0, "its size is not what was read"};
    struct stat st;
    struct reading reading = {fs, path, quiet, true};
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    bool sound = node && rankfs_node_stat(node, &st, &err) == 0;
    if (sound && S_ISDIR(st.st_mode)) {
        sound = rankfs_node_list(node, read_child, &reading, &err) == 0;
    } else if (sound) {
        struct rankfs_file *file = rankfs_file_open(node, &err);
        sound = file && rankfs_file_send(file, 0, UINT64_MAX, discard, NULL, &err) == st.st_size;
        rankfs_file_close(file);
    }
    rankfs_node_release(node);
    if (!sound && !quiet)
        fprintf(stderr, "%s: %s\n", path, err.message);
    return sound && reading.sound;
}

static int read_problems(void *arg, const struct rankfs_run *run)
{
    read_below(arg, run->path, "check/problems.tsv");
    return 0;
}

/* Those of the selectors that the run knows. */
static int read_selected(void *arg, const struct rankfs_run *run)
{
    static const char *const selected[] = {
        "clock=sync/time=5us..25us/trace/trace.json", "clock=sync/origin=zero/tau.trc",
        "time=5us../efficiency/pop.tsv", "ranks=1/time=1s../all.log", "context=2"};
    struct reading *reading = arg;
    for (size_t i = 0; i < COUNT_OF(selected); i++) {
        char path[PATH_MAX];
        struct rankfs_error err;
        assert_true(path_join(path, run->path, selected[i]));
        struct rankfs_node *node = rankfs_lookup(reading->fs, path, &err);
        if (node)
            read_below(reading, path, "");
        rankfs_node_release(node);
    }
    return 0;
}

bool read_runs(const struct fixture *fixture, const char *option, enum depth depth, bool quiet)
{
    struct rankfs_error err;
    struct reading reading = {open_alone(fixture, option), "", quiet, true};
    if (depth == ALL_VIEWS)
        read_below(&reading, "", "merged");
    const int result = rankfs_runs(
        reading.fs, 1, depth == ALL_VIEWS ? read_selected : read_problems, &reading, &err);
    if (result < 0 && !quiet)
        fprintf(stderr, "%s\n", err.message);
    rankfs_close(reading.fs);
    return result >= 0 && reading.sound;
}
