/*
 * Finds the runs of a format whose files the user names, such as logs or tables. The format says
 * which names and contents may be its own, and gets each set of workers' files with their ranks.
 * Hosts and pids in names, folders for each worker, an unnumbered rank 0, merged copies, rotated
 * parts and compression are dealt with here; run/siblings.h has the rules for names.
 *
 *     static int add(struct finder *finder, const struct sibling_set *set, struct found **run,
 *                    struct error *err)
 *     {
 *         *run = worker_files_run(finder, "tables", set, err);
 *         ... finder_add(finder, *run, set->items[i].path, set->items[i].rank, err) for each
 *     }
 *     static const struct worker_files tables = {is_named_as_table, holds_table, add};
 *     return worker_files_find(finder, &tables, err);
 */
#ifndef RANKFS_RUN_WORKER_FILES_H
#define RANKFS_RUN_WORKER_FILES_H

#include "run/finder.h"
#include "run/siblings.h"

enum {
    WORKER_FILE_HEAD = 1024
};

struct worker_files {
    /* Whether a file may be the format's. `name` has no folder and no compression suffix. */
    bool (*wants)(struct str name);
    /*
     * Whether it is, by about WORKER_FILE_HEAD bytes of its text. A few files of each set vote. If
     * they are all empty, it is asked once with an empty `head`.
     */
    bool (*holds)(struct str name, struct str head);
    /*
     * Makes a run of a set. Among its items may be a FIFO or a folder in a file's place, which
     * reading then reports. For SIBLINGS_ASSIGNED, the run should say so in a note.
     */
    int (*add)(struct finder *finder, const struct sibling_set *set, struct found **run,
               struct error *err);

    /* Its files are nothing but a job's ranks', so bare numbers from 0 to N are as good as labels.
     */
    bool only_of_ranks;
    /* Optional. An enum overlap, or an error. Without it, more names stay in doubt and apart. */
    int (*overlap)(const struct finder *finder, const char *a, const char *b, struct error *err);
    /* Optional. 1 if a file speaks for several ranks, and so is not rank 0; else 0 or an error. */
    int (*is_shared)(const struct finder *finder, const char *path, struct error *err);
    /* Optional. Gets the sets whose names make no run, to say why with unread_add. */
    int (*pass_over)(struct finder *finder, const struct sibling_set *set, struct error *err);
};

int worker_files_find(struct finder *finder, const struct worker_files *format, struct error *err);

/* The run `prefix`/NAME, where NAME is the set's name with "_" for "/". NULL without memory. */
struct found *worker_files_run(struct finder *finder, const char *prefix,
                               const struct sibling_set *set, struct error *err);

/* After a search: whether a run in the directory above may be reading what it has found. */
bool may_be_read_above(const struct finder *finder);

typedef int path_visitor(void *arg, const char *path, struct error *err);

/*
 * For a format that puts all its files into one run, and uses no `add`. Visits
 * what it wants in the directory and in folders like rank.3. Other workers' folders, such as node2,
 * may be separate jobs, so there it visits only the sets that reach over several of them.
 */
int worker_files_visit(struct finder *finder, const struct worker_files *format,
                       path_visitor *visit, void *arg, struct error *err);

#endif
