#include "support/fixture.h"

#include "base/io.h"
#include "base/root.h"
#include "tree/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *walk)
{
    (void)st, (void)type, (void)walk;
    return remove(path);
}

static int remove_all(const char *path)
{
    return nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

int fixture_setup(void **state)
{
    struct fixture *fixture = calloc(1, sizeof *fixture);
    *state = fixture;
    if (!fixture)
        return -1;
    const char *scratch = getenv("TMPDIR");
    snprintf(fixture->folder, sizeof fixture->folder, "%s/rankfs-test.XXXXXX",
             scratch ? scratch : "/tmp");
    if (!mkdtemp(fixture->folder))
        return -1;
    snprintf(fixture->results, sizeof fixture->results, "%s/results", fixture->folder);
    snprintf(fixture->cache, sizeof fixture->cache, "%s/cache", fixture->folder);
    return mkdir(fixture->results, 0755);
}

int fixture_teardown(void **state)
{
    struct fixture *fixture = *state;
    const int result = remove_all(fixture->folder);
    free(fixture);
    return result;
}

void fixture_clear(const struct fixture *fixture)
{
    remove_all(fixture->cache);
    assert_int_equal(remove_all(fixture->results), 0);
    assert_int_equal(mkdir(fixture->results, 0755), 0);
}

static void put(const struct fixture *fixture, const char *name, struct str bytes, int how)
{
    char path[PATH_MAX];
    assert_true(path_join(path, fixture->results, name));
    for (char *slash = path + strlen(fixture->results); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | how, 0644);
    assert_true(fd >= 0);
    assert_int_equal(write_all(fd, bytes.data, bytes.size), 0);
    close(fd);
}

void fixture_write(const struct fixture *fixture, const char *name, struct str bytes)
{
    put(fixture, name, bytes, O_TRUNC);
}

void fixture_append(const struct fixture *fixture, const char *name, struct str bytes)
{
    put(fixture, name, bytes, O_APPEND);
}

struct rankfs *fixture_open(const struct fixture *fixture, const char *option)
{
    struct rankfs_error err;
    char cache[sizeof fixture->cache + 8];
    snprintf(cache, sizeof cache, "cache=%s", fixture->cache);
    struct rankfs_options *options = rankfs_options_new();
    assert_non_null(options);
    assert_int_equal(rankfs_options_set(options, cache, &err), 0);
    if (option)
        assert_int_equal(rankfs_options_set(options, option, &err), 0);
    options->chosen.span_size = fixture->span_size;
    options->chosen.block_size = fixture->block_size;
    struct rankfs *fs = rankfs_open(fixture->results, options, &err);
    if (!fs)
        fail_msg("%s", err.message);
    return fs;
}

static int append_to(void *arg, const void *bytes, size_t size)
{
    buf_add(arg, bytes, size);
    return 0;
}

void read_whole(struct rankfs *fs, const char *path, struct buf *out)
{
    struct rankfs_error err;
    struct stat st = {0};
    out->size = 0;
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    struct rankfs_file *file = node ? rankfs_file_open(node, &err) : NULL;
    if (!file || rankfs_file_send(file, 0, UINT64_MAX, append_to, out, &err) < 0 ||
        rankfs_node_stat(node, &st, &err) < 0)
        fail_msg("%s: %s", path, err.message);
    assert_int_equal(out->size, st.st_size);
    rankfs_file_close(file);
    rankfs_node_release(node);
}

struct receiver {
    struct rankfs *fs;
    struct buf *out;
    bool early;
};

static int receive(void *arg, const void *bytes, size_t size)
{
    struct receiver *receiver = arg;
    uint64_t done, planned;
    rankfs_progress(receiver->fs, &done, &planned);
    receiver->early |= done < planned;
    return append_to(receiver->out, bytes, size);
}

bool send_whole(struct rankfs *fs, const char *path, struct buf *out)
{
    struct rankfs_error err;
    struct receiver receiver = {fs, out};
    out->size = 0;
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    const int64_t sent = node ? rankfs_node_send(node, receive, &receiver, &err) : -1;
    if (sent < 0)
        fail_msg("%s: %s", path, err.message);
    assert_int_equal(out->size, sent);
    rankfs_node_release(node);
    return receiver.early;
}

uint64_t random_next(uint64_t *seed)
{
    /* SplitMix64 */
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    return bound ? random_next(seed) % bound : 0;
}
