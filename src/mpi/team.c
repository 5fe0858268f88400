#include "mpi/team.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>

bool team_agrees(bool mine)
{
    int all = mine;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all && mine;
}

void team_follow(void *bytes, size_t size)
{
    MPI_Bcast(bytes, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD);
}

bool team_follow_names(const struct team *team, struct names *names)
{
    uint64_t count = names->count;
    team_follow(&count, sizeof count);
    bool enough = true;
    for (size_t i = 0; i < count; i++) {
        char name[PATH_MAX] = "";
        if (team->member == 0)
            snprintf(name, sizeof name, "%s", names->items[i]);
        team_follow(name, sizeof name);
        enough = enough && (team->member == 0 || names_add(names, name));
    }
    if (!enough)
        complain("out of memory");
    return team_agrees(enough);
}

static int index_as(const struct team *team, const char *path, unsigned member, unsigned members)
{
    struct rankfs_error err;
    rankfs_share(team->fs, member, members);
    struct rankfs_node *node = rankfs_lookup(team->fs, path, &err);
    const int result = node ? rankfs_index_shareable(node, &err) : -err.code;
    rankfs_node_release(node);
    rankfs_share(team->fs, 0, 0);
    if (result < 0 && result != -EINPROGRESS)
        complain("%s", err.message);
    return result;
}

bool team_index_shareable(const struct team *team, const char *path)
{
    const bool leads = team->member == 0;
    for (bool shared = true; shared;) {
        /* The leader goes ahead with what cannot be shared, so that the others find it done. */
        int result = leads ? index_as(team, path, team->members, team->members) : 0;
        team_follow(&result, sizeof result);
        if (result != -EINPROGRESS)
            return result == 0;
        result = index_as(team, path, team->member, team->members);
        if (!team_agrees(result == 0 || result == -EINPROGRESS))
            return false;
        shared = !leads || rankfs_share_join(team->fs, team->members);
        team_follow(&shared, sizeof shared);
    }
    if (leads)
        complain("warning: the ranks do not see the same cache and the same inputs, or the cache "
                 "is too small, so rank 0 indexes %s alone; see -o cache=DIR,cache_max=SIZE",
                 path);
    return team_agrees(!leads || index_as(team, path, 0, 0) == 0);
}
