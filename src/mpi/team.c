#include "mpi/team.h"

#include "base/clock.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

/* MPI waits by spinning, which would take cores from the threads of the ranks that are at work. */
static void sleep_until_done(MPI_Request request)
{
    const int64_t began = clock_ns(CLOCK_MONOTONIC), longest_sleep = SECOND / 200;
    for (int done;;) {
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        const int64_t waited = clock_ns(CLOCK_MONOTONIC) - began;
        nanosleep(&(struct timespec){.tv_nsec = MIN(waited / 8, longest_sleep)}, NULL);
    }
}

bool team_agrees(bool mine)
{
    int all = mine;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return all && mine;
}

void team_follow(void *bytes, size_t size)
{
    MPI_Request request;
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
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

/* What is done with a node while passes are shared. NULL if looking it up is all. */
typedef int node_function(struct rankfs_node *node, struct rankfs_error *err);

/* Does the work on one path. If a pass is left for the others, `path` becomes where it is due. */
static int work_as(const struct team *team, node_function *work, char path[PATH_MAX],
                   unsigned member, unsigned members)
{
    struct rankfs_error err;
    rankfs_share(team->fs, member, members);
    struct rankfs_node *node = rankfs_lookup(team->fs, path, &err);
    const int result = !node ? -err.code : work ? work(node, &err) : 0;
    if (node && result == -EINPROGRESS)
        snprintf(path, PATH_MAX, "%s", rankfs_share_path(team->fs));
    rankfs_node_release(node);
    rankfs_share(team->fs, 0, 0);
    if (result < 0 && result != -EINPROGRESS)
        complain("%s", err.message);
    return result;
}

static bool share_passes(const struct team *team, node_function *work, const char *path)
{
    const bool leads = team->member == 0;
    for (bool shared = true;;) {
        char due[PATH_MAX] = "";
        snprintf(due, sizeof due, "%s", path);
        if (!shared)
            return team_agrees(!leads || work_as(team, work, due, 0, 0) == 0);

        /* The leader goes ahead with what cannot be shared, so that the others find it done. */
        int result = leads ? work_as(team, work, due, team->members, team->members) : 0;
        team_follow(&result, sizeof result);
        if (result != -EINPROGRESS)
            return result == 0;
        team_follow(due, sizeof due);
        result = work_as(team, work, due, team->member, team->members);
        if (!team_agrees(result == 0 || result == -EINPROGRESS))
            return false;
        shared = !leads || rankfs_share_join(team->fs, team->members);
        if (!shared)
            complain(
                "warning: the ranks do not see the same cache and the same inputs, or the cache "
                "is too small, so rank 0 indexes %s alone; see -o cache=DIR,cache_max=SIZE",
                path);
        team_follow(&shared, sizeof shared);
    }
}

bool team_look_up(const struct team *team, const char *path)
{
    return share_passes(team, NULL, path);
}

bool team_index_shareable(const struct team *team, const char *path)
{
    return share_passes(team, rankfs_index_shareable, path);
}
