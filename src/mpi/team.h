/* The processes of one rankfs-mpi. All of them call each function here, in the same order. */
#ifndef RANKFS_MPI_TEAM_H
#define RANKFS_MPI_TEAM_H

#include "cli/cli.h"

struct team {
    unsigned member, members; /* member 0 leads */
    struct rankfs *fs;
    uint64_t written;
};

/* True if it is for all. */
bool team_agrees(bool mine);

/* Gives everybody the leader's bytes, or the leader's names. */
void team_follow(void *bytes, size_t size);
bool team_follow_names(const struct team *team, struct names *names);

/* Shares the passes that it takes to tell whether `path` exists, as for a metric's folder. */
bool team_look_up(const struct team *team, const char *path);

/* Indexes the traces, logs and profiles at or under `path`, and shares each pass that can be. */
bool team_index_shareable(const struct team *team, const char *path);

/* Both return whether all went well, and have complained if not. */
bool team_index(struct team *team, const char *results);
bool team_export(struct team *team, const char *results, const char *path, const char *wanted);

#endif
