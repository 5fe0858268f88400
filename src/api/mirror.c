/* The public functions for a front end that serves the mirrored part itself. */
#include "api/error.h"
#include "tree/id_log.h"
#include "tree/node.h"

#include <stdio.h>

int rankfs_merged_name(struct rankfs *fs, const char *path, char *name, size_t size,
                       struct rankfs_error *err)
{
    struct error why;
    const struct directory *dir = directory_get_exact(fs, path, &why);
    if (!dir)
        return publish_error(&why, err);
    const char *listed = dir->lists_merged ? dir->merged : "";
    const bool fits = (size_t)snprintf(name, size, "%s", listed) < size;
    memo_put(dir);
    return fits ? 0 : publish_error(error_set_errno(&why, ENAMETOOLONG, "%s", path), err);
}

uint64_t rankfs_folder_id(const char *path)
{
    return id_of_folder(path);
}

void rankfs_id_remember(struct rankfs *fs, uint64_t id, const char *path)
{
    atomic_uint_fast64_t recorded = 0;
    id_log_record(fs->id_log, id, path, &recorded);
}

bool rankfs_id_recall(struct rankfs *fs, uint64_t id, char *path, size_t size)
{
    char found[PATH_MAX];
    return id_log_find(fs->id_log, id, found) && (size_t)snprintf(path, size, "%s", found) < size;
}
