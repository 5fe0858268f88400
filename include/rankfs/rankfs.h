/*
 * librankfs: a results directory with its merged files, without a mount.
 *
 *     fs = rankfs_open("results", NULL, &err);
 *     node = rankfs_lookup(fs, "merged/tau/trace/events.tsv", &err);
 *     file = rankfs_file_open(node, &err);
 *     size = rankfs_file_read(file, bytes, sizeof bytes, offset, &err);
 *
 * A function that can fail returns NULL or a negative errno, and fills `err`. All are thread-safe,
 * except that an object must not be used while or after it is released. Release files and nodes
 * before their rankfs. The functions that release accept NULL.
 */
#ifndef RANKFS_RANKFS_H
#define RANKFS_RANKFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct rankfs;
struct rankfs_options;
struct rankfs_node; /* one version of one file or folder */
struct rankfs_file;

struct rankfs_error {
    int code; /* a positive errno */
    char message[768];
};

const char *rankfs_version(void);

/* Options */

struct rankfs_options *rankfs_options_new(void);
void rankfs_options_free(struct rankfs_options *options);

/* One option as -o takes it, like "memory=1G". ENOENT if it is unknown, EINVAL for a bad value. */
int rankfs_options_set(struct rankfs_options *options, const char *option,
                       struct rankfs_error *err);

/* The name of each option in turn, and then NULL. */
const char *rankfs_option_name(size_t index);

/* Where warnings, and each problem of the input, go once. By default, nowhere. */
void rankfs_options_log(struct rankfs_options *options, void (*log)(void *arg, const char *line),
                        void *arg);

/* Looks at each directory once, so that a series of reads sees one state of a running job. */
void rankfs_options_freeze(struct rankfs_options *options);

/*
 * For a front end that mounts the tree, before it does. The library then keeps out of
 * `mountpoint` and remembers ids for rankfs_lookup_id. If other users may enter the mount, say
 * that it is `shared`.
 */
int rankfs_options_mount(struct rankfs_options *options, const char *mountpoint, bool shared,
                         struct rankfs_error *err);

/* Says that the front end passes other programs' writes through. The library itself never writes.
 */
void rankfs_options_writable(struct rankfs_options *options);

/* The tree */

/* Takes over `options`, also on failure. NULL gives the defaults. */
struct rankfs *rankfs_open(const char *results, struct rankfs_options *options,
                           struct rankfs_error *err);
void rankfs_close(struct rankfs *fs);

/* Makes long calls in other threads, and all later ones, fail soon with ECANCELED. */
void rankfs_cancel(struct rankfs *fs);

/* `path` is relative to RESULTS; "" is the root. A symlink at its end is followed only if a slash
 * comes behind it, and there is no mount. */
struct rankfs_node *rankfs_lookup(struct rankfs *fs, const char *path, struct rankfs_error *err);

/*
 * The same for a front end that serves many processes. For a moment, a merged file's name gives
 * one `caller`, such as a pid, the version that it last gave it. With 0 that does not apply.
 */
struct rankfs_node *rankfs_lookup_for(struct rankfs *fs, const char *path, uint64_t caller,
                                      struct rankfs_error *err);

/* The same from what is already known. EAGAIN if it would have to list, index or wait. */
struct rankfs_node *rankfs_try_lookup(struct rankfs *fs, const char *path, uint64_t caller,
                                      struct rankfs_error *err);

/* The node with this st_ino, even from an earlier process. ESTALE if there is none. */
struct rankfs_node *rankfs_lookup_id(struct rankfs *fs, uint64_t id, struct rankfs_error *err);

/* The folder above. If `node` is a selector, that folder lists it for the next second. */
struct rankfs_node *rankfs_node_parent(struct rankfs_node *node, struct rankfs_error *err);

void rankfs_node_release(struct rankfs_node *node);

const char *rankfs_node_path(const struct rankfs_node *node);
uint64_t rankfs_node_id(const struct rankfs_node *node);

enum rankfs_nature {
    RANKFS_MIRRORED,  /* of RESULTS itself; it changes in place */
    RANKFS_MERGED,    /* computed; a file's bytes never change under one id */
    RANKFS_FOLLOWING, /* computed, and grows at its end */
};
enum rankfs_nature rankfs_node_nature(const struct rankfs_node *node);

/* The size is exact, so this may have to index the inputs. st_ino is the node's id. */
int rankfs_node_stat(struct rankfs_node *node, struct stat *st, struct rankfs_error *err);

/* The same without waiting for the size: 1 if it is exact, or 0 if it is not yet known. */
int rankfs_node_peek(struct rankfs_node *node, struct stat *st, struct rankfs_error *err);

/* As rankfs_node_peek, from what is already known. EAGAIN as from rankfs_try_lookup. */
int rankfs_node_try_peek(struct rankfs_node *node, struct stat *st, struct rankfs_error *err);

/* Calls `each` in bytewise order, until it returns other than 0. `type` is S_IFREG or the like. */
int rankfs_node_list(struct rankfs_node *node,
                     int (*each)(void *arg, const char *name, uint64_t id, mode_t type), void *arg,
                     struct rankfs_error *err);

int rankfs_node_readlink(struct rankfs_node *node, char *target, size_t size,
                         struct rankfs_error *err);

/* For a front end that serves the mirrored part itself. A `path` is as rankfs_node_path gives it.
 */

/* The name under which this directory lists its merged/ right now. Empty if it lists none. */
int rankfs_merged_name(struct rankfs *fs, const char *path, char *name, size_t size,
                       struct rankfs_error *err);

/* The id that a folder at this path has, if there is one. It takes no look at RESULTS. */
uint64_t rankfs_folder_id(const char *path);

/* Notes the path of an id, for this process and later ones. What is recalled is only a hint. */
void rankfs_id_remember(struct rankfs *fs, uint64_t id, const char *path);
bool rankfs_id_recall(struct rankfs *fs, uint64_t id, char *path, size_t size);

/* Files */

/* Follows a symlink. A merged file keeps the version of its node, or fails with ESTALE. */
struct rankfs_file *rankfs_file_open(struct rankfs_node *node, struct rankfs_error *err);
void rankfs_file_close(struct rankfs_file *file);

/* Of a mirrored file, for pread or splice. Others share its position. The caller closes it. */
int rankfs_file_descriptor(struct rankfs_file *file, struct rankfs_error *err);

/* Returns fewer than `size` bytes only at the end of the file. */
ssize_t rankfs_file_read(struct rankfs_file *file, void *bytes, size_t size, uint64_t offset,
                         struct rankfs_error *err);

/*
 * Lends up to `size` bytes to `sink`, piece by piece and without a copy, and returns how many. A
 * sink fails it by returning a negative errno, and ends it early by returning 1.
 */
int64_t rankfs_file_send(struct rankfs_file *file, uint64_t offset, uint64_t size,
                         int (*sink)(void *arg, const void *bytes, size_t size), void *arg,
                         struct rankfs_error *err);

/*
 * The same for a whole file, without opening it. For tau.trc and all.log that is quicker: inputs
 * that have no index yet are read once, and the first bytes come at once.
 */
int64_t rankfs_node_send(struct rankfs_node *node,
                         int (*sink)(void *arg, const void *bytes, size_t size), void *arg,
                         struct rankfs_error *err);

/* Runs */

struct rankfs_run {
    const char *path;  /* of its folder, like "job7/merged/tau" */
    const char *title; /* of its format */
    size_t inputs;
};

enum {
    RANKFS_STOPPED_SHORT = 1,
    RANKFS_SOME_UNREADABLE = 2, /* each such directory is logged */
};

/* Calls `each` for the runs in up to `most_directories`, nearest first. Returns those flags. */
int rankfs_runs(struct rankfs *fs, size_t most_directories,
                int (*each)(void *arg, const struct rankfs_run *run), void *arg,
                struct rankfs_error *err);

enum rankfs_severity {
    RANKFS_ERROR,      /* data is lost or unreadable */
    RANKFS_UNFINISHED, /* the job is running, or was killed */
    RANKFS_NOTE,
};

/* Reads every input of the run whose folder `run` is, and reports each problem as a line. */
int rankfs_check(struct rankfs_node *run,
                 void (*each)(void *arg, enum rankfs_severity severity, const char *line),
                 void *arg, struct rankfs_error *err);

/*
 * Reports the files that look like workers' output and are in no run, a line for each group of
 * them. It searches and returns as rankfs_runs does.
 */
int rankfs_check_unread(struct rankfs *fs, size_t most_directories,
                        void (*each)(void *arg, enum rankfs_severity severity, const char *line),
                        void *arg, struct rankfs_error *err);

/* Computes all that the files at or under a merged node need, and leaves it in the cache. */
int rankfs_index(struct rankfs_node *node, struct rankfs_error *err);

/* The same for only what rankfs_share can spread: the passes of traces, logs and profiles. */
int rankfs_index_shareable(struct rankfs_node *node, struct rankfs_error *err);

/*
 * For processes that share one cache, and index together. After this, a call that needs a pass over
 * the inputs does only the share of `member`, of 0 to `members` - 1, and fails with EINPROGRESS. A
 * `member` beyond those does no work, and only finds out whether there is any. 0 `members` ends it.
 * No other thread may use `fs` during this call or the next.
 */
void rankfs_share(struct rankfs *fs, unsigned member, unsigned members);

/*
 * Where rankfs_index_shareable last failed with EINPROGRESS. The other processes come to the same
 * pass from there, without the work on all that lies before it. Valid until the next such call.
 */
const char *rankfs_share_path(const struct rankfs *fs);

/*
 * For one process, when all have done their shares. False if sharing gets nowhere: the cache lacks
 * some of them, or keeps losing their result.
 */
bool rankfs_share_join(struct rankfs *fs, unsigned members);

/* How many input bytes the passes so far have finished, and have taken on. */
void rankfs_progress(struct rankfs *fs, uint64_t *done, uint64_t *planned);

/* The cache */

struct rankfs_cache_usage {
    char path[4096];
    uint64_t files, bytes, most_bytes;
};

/* With `prune`, first removes what was used longest ago, down to cache_max. */
int rankfs_cache(const struct rankfs_options *options, bool prune, struct rankfs_cache_usage *usage,
                 struct rankfs_error *err);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
