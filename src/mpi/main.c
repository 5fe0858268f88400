/* The rankfs-mpi program: index and export, spread over the ranks of an MPI job. */
#include "mpi/team.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage\n"
    "  mpirun -n N rankfs-mpi index RESULTS [-v]\n"
    "      Build the indexes together, into a cache that all ranks see.\n"
    "  mpirun -n N rankfs-mpi export RESULTS PATH DEST [-v]\n"
    "      Copy a file or folder out; each rank writes its own range of the bytes.\n"
    "-v prints how much each rank read and wrote. The -o options are those of rankfs --help.\n";

static void print_work(const struct team *team)
{
    uint64_t work[2] = {0, team->written}, planned;
    rankfs_progress(team->fs, &work[0], &planned);
    if (team->member) {
        MPI_Send(work, 2, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
        return;
    }
    puts("rank\tindexed_bytes\twritten_bytes");
    for (unsigned member = 0; member < team->members; member++) {
        if (member)
            MPI_Recv(work, 2, MPI_UINT64_T, (int)member, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("%u\t%llu\t%llu\n", member, (unsigned long long)work[0],
               (unsigned long long)work[1]);
    }
}

static bool is_command(const struct invocation *invocation, const char *name, size_t operands)
{
    for (int letter = 0; letter < (int)COUNT_OF(invocation->flags); letter++)
        if (invocation->flags[letter] && letter != 'v')
            return false;
    return invocation->operands.count == operands + 1 &&
           strcmp(invocation->operands.items[0], name) == 0;
}

static int run(struct team *team, const struct invocation *invocation)
{
    const bool exporting = is_command(invocation, "export", 3);
    if (!exporting && !is_command(invocation, "index", 1)) {
        if (team->member == 0)
            fputs(usage, stderr);
        return EXIT_USAGE;
    }
    struct invocation rest = *invocation;
    char *const *operands = ++rest.operands.items;
    rest.operands.count--;
    /* The leader tries first and logs alone, so that a mistake is not told a thousand times. */
    if (team->member == 0)
        team->fs = open_results(&rest, LOG_ALL);
    if (!team_agrees(team->member || team->fs))
        return EXIT_USAGE;
    if (team->member)
        team->fs = open_results(&rest, LOG_NOTHING);
    if (!team_agrees(team->fs != NULL))
        return EXIT_USAGE;
    const bool done = exporting ? team_export(team, operands[0], operands[1], operands[2])
                                : team_index(team, operands[0]);
    if (done && invocation->flags['v'])
        print_work(team);
    return done ? 0 : EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    tune_process();
    struct invocation invocation = {0};
    int status = parse_arguments(argc, argv, &invocation) ? 0 : EXIT_USAGE;
    if (status == 0 && invocation.flags['V']) {
        printf("rankfs-mpi %s\n", rankfs_version());
    } else if (status == 0 && (invocation.help || invocation.flags['h'])) {
        fputs(usage, stdout);
    } else if (status == 0) {
        int provided, rank, size;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        struct team team = {(unsigned)rank, (unsigned)size};
        status = run(&team, &invocation);
        rankfs_close(team.fs);
        MPI_Finalize();
    }
    free(invocation.operands.items);
    free(invocation.options.items);
    return status;
}
