#include "cli/destination.h"

#include "base/root.h"
#include "cli/cli.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_within(const char *folder, const char *results)
{
    char real[PATH_MAX];
    struct str rest = str_of(folder);
    return realpath(results, real) && str_take(&rest, real) &&
           (rest.size == 0 || rest.data[0] == '/');
}

/* Refuses now what the rename would refuse only once all the work is done. */
static bool can_become(const char *path, struct rankfs_node *source)
{
    struct rankfs_error ignored; /* the copy reports it */
    struct stat st;
    const bool folder = rankfs_node_peek(source, &st, &ignored) >= 0 && S_ISDIR(st.st_mode);
    const bool exists = lstat(path, &st) == 0;
    if (strcmp(path, "-") == 0)
        complain("to write to stdout, use rankfs cat; a file named - is ./-");
    else if (exists && folder)
        complain("%s exists; remove it, or choose another name", path);
    else if (exists && !S_ISREG(st.st_mode))
        complain("%s exists, and is no regular file that could be replaced", path);
    else if (!folder && str_ends(str_of(path), "/"))
        complain("there is no folder %s", path);
    else
        return true;
    return false;
}

bool destination_begin(struct destination *destination, const char *results,
                       struct rankfs_node *source, const char *wanted)
{
    struct stat st;
    const bool into = stat(wanted, &st) == 0 && S_ISDIR(st.st_mode);
    const char *from = rankfs_node_path(source), *name = from[0] ? path_base(from) : "results";
    char copy[PATH_MAX], parent[PATH_MAX];
    if (!path_join(destination->path, wanted, into ? name : "") ||
        !path_join(copy, destination->path, "")) {
        complain("%s: the path is too long", wanted);
        return false;
    }
    if (!can_become(destination->path, source))
        return false;
    if (!realpath(dirname(copy), parent)) {
        complain("%s: %s", destination->path, strerror(errno));
        return false;
    }
    if (is_within(parent, results)) {
        complain("%s is inside the results directory, which rankfs never writes to; choose "
                 "another place, or redirect rankfs cat",
                 destination->path);
        return false;
    }
    errno = ENAMETOOLONG;
    if (path_join(destination->folder, parent, ".rankfs-export.XXXXXX") &&
        path_join(destination->draft, destination->folder, "draft") && mkdtemp(destination->folder))
        return path_join(destination->draft, destination->folder, "draft");
    complain("%s: %s", destination->path, strerror(errno));
    return false;
}

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *walk)
{
    (void)st, (void)type, (void)walk;
    return remove(path);
}

bool destination_end(const struct destination *destination, bool complete)
{
    if (complete && rename(destination->draft, destination->path) < 0) {
        complain("%s: %s", destination->path, strerror(errno));
        complete = false;
    }
    nftw(destination->folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    return complete;
}
