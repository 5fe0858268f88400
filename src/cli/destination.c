#include "cli/destination.h"

#include "base/root.h"
#include "base/str.h"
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

bool destination_begin(struct destination *destination, const char *results, const char *source,
                       const char *wanted)
{
    struct stat st;
    const bool into = stat(wanted, &st) == 0 && S_ISDIR(st.st_mode);
    const char *name = source[0] ? path_base(source) : "results";
    char copy[PATH_MAX], parent[PATH_MAX];
    if (!path_join(destination->path, wanted, into ? name : "") ||
        !path_join(copy, destination->path, "")) {
        complain("%s: the path is too long", wanted);
        return false;
    }
    if (lstat(destination->path, &st) == 0 && !S_ISREG(st.st_mode)) {
        complain("%s exists, and is no regular file that could be replaced", destination->path);
        return false;
    }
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
