#!/bin/sh
# Indexes a finished run on the cluster, so that a mount on a login node starts at once:
#
#     sbatch --dependency=afterany:JOB index.sbatch RESULTS CACHE
#     rankfs RESULTS MOUNTPOINT -o cache=CACHE
#
# Both directories must have the same path on every node. If MPI_Init fails, srun does not know
# your MPI: choose from `srun --mpi=list`. Debian's Open MPI needs `SLURM_MPI_TYPE=pmix sbatch ...`.
#
#SBATCH --job-name=rankfs-index
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=256M
#SBATCH --time=30:00
set -eu

results=${1:?usage: sbatch index.sbatch RESULTS CACHE}
cache=${2:?usage: sbatch index.sbatch RESULTS CACHE}

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    rankfs-mpi index "$results" -v -o "cache=$cache,threads=$SLURM_CPUS_PER_TASK"
