/*
 * Resolves a path, name by name, in the tree as it is right now.
 *
 *     job7 / merged / otf2 / traces / ranks=0 / trace / events.tsv
 *
 * passes through IN_MIRROR, AT_MERGED, AT_GROUP, AT_RUN (twice), AT_FOLDER and AT_FILE.
 */
#ifndef RANKFS_TREE_LOCATION_H
#define RANKFS_TREE_LOCATION_H

#include "tree/directory.h"

/* Where a path leads. Do not move one: its place points into it. */
struct location {
    enum {
        IN_MIRROR,  /* not under any merged/; nothing else is set, and it may not exist */
        AT_MERGED,  /* merged/ itself */
        AT_README,  /* merged/README.txt */
        AT_GROUP,   /* a folder of runs, like merged/otf2/ */
        AT_RUN,     /* a run's folder, or a selector in it */
        AT_FOLDER,  /* a folder in a run */
        AT_PARTWAY, /* a folder made by the slashes in a variable entry's names */
        AT_FILE
    } kind;
    const struct directory *dir; /* pinned; a merged file's node lets go of it */
    const char *prefix;          /* of the names in a group, or partway; ends with a slash */
    const char *below;           /* of the root's README.txt: see directory_runs_below */
    const struct entry *entry;
    model_function *model; /* of the innermost entry on the way that has one */
    struct place place;    /* its runs are pinned */
    struct selection selection;
    struct dependencies dependencies;
    uint64_t names_hash; /* a hash of the names since the last selector */
    enum wait_mode mode; /* for finding it, and for listing its children */
    struct arena arena;
};

/* `path` has no empty, "." or ".." parts, which is asserted. On ENOENT the message offers the
 * nearest name. */
struct location *location_find(struct rankfs *fs, const char *path, enum wait_mode mode,
                               struct error *err);
void location_free(struct location *location); /* accepts NULL */

/* Tells this place in this version of its run from any other, however its path is spelled. */
uint64_t location_key(const struct location *location);

struct child {
    struct str name;
    bool folder;
    const struct entry *entry; /* NULL above the runs */
};

/*
 * Calls `each` for all in a merged folder, in no order and perhaps twice for a name. With `quick`,
 * leaves out variable entries, whose names may take a pass over the inputs.
 */
int location_children(const struct location *location, bool quick,
                      int (*each)(void *arg, const struct child *child, struct error *err),
                      void *arg, struct error *err);

#endif
