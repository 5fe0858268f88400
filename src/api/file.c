/* The public functions that read files. */
#include "api/error.h"
#include "merge/follow.h"
#include "tree/merged.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    COPY_CHUNK = 256 * 1024
};

struct rankfs_file {
    struct rankfs_node *node;            /* pinned */
    const struct shared_content *merged; /* pinned; of a merged file */
    struct input source;                 /* of a mirrored one */
    struct reader reader;
};

static int open_mirrored(struct rankfs_file *file, struct error *err)
{
    struct rankfs_node *node = file->node;
    struct files *files = &node->fs->env.files;
    file->source.path = node->path;
    if (input_stat(files, &file->source, err) < 0)
        return error_code(err);
    if (node->type == S_IFREG && file->source.inode != node->inode)
        return FAIL(err, ESTALE, "%s has been removed or replaced", node->path);
    /* A read of nothing opens it, so that any refusal comes now. */
    return (int)input_read_some(files, &file->source, NULL, 0, 0, err);
}

static int open_file(struct rankfs_file *file, struct error *err)
{
    struct rankfs_node *node = file->node;
    if (node->type == S_IFDIR)
        return FAIL(err, EISDIR, "%s is a directory", node->path[0] ? node->path : ".");
    if (node->nature == RANKFS_MIRRORED)
        return open_mirrored(file, err);
    if (node->follow) {
        struct stat st;
        struct rankfs_error why;
        return rankfs_node_stat(node, &st, &why) < 0 ? FAIL(err, why.code, "%s", why.message) : 0;
    }
    file->merged = merged_open(node, err);
    pthread_mutex_lock(&node->fs->lock);
    node->open_expected = false;
    pthread_mutex_unlock(&node->fs->lock);
    return file->merged ? 0 : error_code(err);
}

static void free_file(struct rankfs_file *file)
{
    input_release(&file->source);
    memo_put(file->merged);
    memo_put(file->node);
    free(file);
}

struct rankfs_file *rankfs_file_open(struct rankfs_node *node, struct rankfs_error *err)
{
    struct error why;
    struct rankfs_file *file = calloc(1, sizeof *file);
    if (!file) {
        publish_error(error_set(&why, ENOMEM, "out of memory"), err);
        return NULL;
    }
    file->node = node_hold(node);
    if (open_file(file, &why) == 0) {
        file->reader.run = node->location ? node->location->place.scope.run : NULL;
        file->reader.mirrored = file->source.path ? &file->source : NULL;
        reader_add(node->fs, &file->reader);
        return file;
    }
    publish_error(&why, err);
    free_file(file);
    return NULL;
}

void rankfs_file_close(struct rankfs_file *file)
{
    if (!file)
        return;
    reader_remove(file->node->fs, &file->reader);
    free_file(file);
}

static int copy_descriptor(struct rankfs_file *file, struct error *err)
{
    if (!file->source.path)
        return FAIL(err, EINVAL, "%s is computed, and has no descriptor", file->node->path);
    const int *fd = input_descriptor(&file->node->fs->env.files, &file->source, err);
    if (!fd)
        return error_code(err);
    int copy = fcntl(*fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        copy = FAIL_ERRNO(err, "%s", file->node->path);
    memo_put(fd);
    return copy;
}

int rankfs_file_descriptor(struct rankfs_file *file, struct rankfs_error *err)
{
    struct error why;
    const int fd = copy_descriptor(file, &why);
    return fd < 0 ? publish_error(&why, err) : fd;
}

/* For the files that have no chunks to lend. */
static ssize_t read_directly(struct rankfs_file *file, void *bytes, size_t size, uint64_t offset,
                             struct error *err)
{
    if (file->node->follow)
        return follow_read(file->node->follow, bytes, size, offset, err);
    return input_read_some(&file->node->fs->env.files, &file->source, bytes, size, offset, err);
}

static int next_chunk(struct rankfs_file *file, uint64_t offset, uint64_t most, struct buf *scratch,
                      struct chunk *chunk, struct error *err)
{
    if (file->merged)
        return file->merged->content->ops->chunk(file->merged->content, offset, chunk, err);
    const size_t size = (size_t)MIN(most, COPY_CHUNK);
    char *room = buf_room(scratch, size);
    const ssize_t got = room ? read_directly(file, room, size, offset, err) : FAIL_MEMORY(err);
    *chunk = (struct chunk){{room, (size_t)MAX(got, 0)}, NULL};
    return (int)MIN(got, 0);
}

int64_t rankfs_file_send(struct rankfs_file *file, uint64_t offset, uint64_t size,
                         int (*sink)(void *arg, const void *bytes, size_t size), void *arg,
                         struct rankfs_error *err)
{
    struct error why;
    struct buf scratch = {0};
    uint64_t done = 0;
    int result = 0;
    size = offset > INT64_MAX ? 0 : MIN(size, INT64_MAX - offset);
    while (result == 0 && done < size) {
        struct chunk chunk;
        result = next_chunk(file, offset + done, size - done, &scratch, &chunk, &why);
        if (result < 0) {
            merged_failed(file->node, &why);
            break;
        }
        const size_t taken = (size_t)MIN(chunk.bytes.size, size - done);
        result = taken ? sink(arg, chunk.bytes.data, taken) : 1;
        memo_put(chunk.pin);
        if (result < 0)
            error_set_errno(&why, -result, "cannot write");
        done += taken;
    }
    buf_release(&scratch);
    return result < 0 ? publish_error(&why, err) : (int64_t)done;
}

int64_t rankfs_node_send(struct rankfs_node *node,
                         int (*sink)(void *arg, const void *bytes, size_t size), void *arg,
                         struct rankfs_error *err)
{
    struct error why;
    struct sink start = {sink, arg};
    if (merged_send(node, &start, &why) < 0)
        return publish_error(&why, err);
    if (start.done)
        return (int64_t)start.sent;
    struct rankfs_file *file = rankfs_file_open(node, err);
    if (!file)
        return -err->code;
    const int64_t rest = rankfs_file_send(file, start.sent, UINT64_MAX, sink, arg, err);
    rankfs_file_close(file);
    return rest < 0 ? rest : (int64_t)start.sent + rest;
}

static int copy_out(void *arg, const void *bytes, size_t size)
{
    char **end = arg;
    *end = mempcpy(*end, bytes, size);
    return 0;
}

ssize_t rankfs_file_read(struct rankfs_file *file, void *bytes, size_t size, uint64_t offset,
                         struct rankfs_error *err)
{
    char *end = bytes;
    if (file->merged)
        return (ssize_t)rankfs_file_send(file, offset, size, copy_out, &end, err);
    struct error why;
    const ssize_t got = read_directly(file, bytes, size, offset, &why);
    if (got >= 0)
        return got;
    merged_failed(file->node, &why);
    return publish_error(&why, err);
}
