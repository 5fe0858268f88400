/* rankfs-mpi index */
#include "mpi/team.h"

#include "base/root.h"

/* Summaries and pictures are each computed whole, so the members take turns at a run's entries. */
static bool index_small(const struct team *team, const char *run, size_t *turn)
{
    struct rankfs_error err;
    struct names names = {0};
    struct rankfs_node *folder = rankfs_lookup(team->fs, run, &err);
    if (!folder)
        complain("%s", err.message);
    bool indexed = folder && list_names(folder, &names);
    for (size_t i = 0; indexed && i < names.count; i++) {
        char path[PATH_MAX];
        if ((*turn)++ % team->members != team->member || !path_join(path, run, names.items[i]))
            continue;
        struct rankfs_node *node = rankfs_lookup(team->fs, path, &err);
        indexed = node && rankfs_index(node, &err) == 0;
        if (!indexed)
            complain("%s", err.message);
        rankfs_node_release(node);
    }
    names_release(&names);
    rankfs_node_release(folder);
    return indexed;
}

bool team_index(struct team *team, const char *results)
{
    struct names runs = {0};
    bool indexed = team_agrees(team->member || list_runs(team->fs, results, &runs) >= 0) &&
                   team_follow_names(team, &runs);
    for (size_t i = 0; indexed && i < runs.count; i++)
        indexed = team_index_shareable(team, runs.items[i]);
    for (size_t i = 0, turn = 0; indexed && i < runs.count; i++)
        indexed = index_small(team, runs.items[i], &turn);
    names_release(&runs);
    return team_agrees(indexed);
}
