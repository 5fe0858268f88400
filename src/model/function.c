/* What functions' names give away. */
#include "model/profile/function_table.h"

static bool is_word_char(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* "MPI_Send" of "MPI_Send() C", "pthread_join@@GLIBC_2.34" and the like. */
static struct str first_word(struct str name)
{
    size_t size = 0;
    while (size < name.size && is_word_char(name.data[size]))
        size++;
    return (struct str){name.data, size};
}

static bool starts_with_one(struct str name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (name.size && name.data[0] == **prefixes && str_starts(name, *prefixes))
            return true;
    return false;
}

static bool is_one_of(struct str word, const char *const *words)
{
    for (; *words; words++)
        if (word.size && word.data[0] == **words && str_is(word, *words))
            return true;
    return false;
}

/* Fortran's symbols end in an underscore, which tells mpi_send_ from a user's mpi_worker. */
static bool is_mpi(struct str name)
{
    static const char *const in_c[] = {"MPI_", "PMPI_", "MPI ", NULL};
    static const char *const in_fortran[] = {"mpi_", "pmpi_", NULL};
    return starts_with_one(name, in_c) ||
           (starts_with_one(name, in_fortran) && str_ends(first_word(name), "_"));
}

unsigned function_flags(struct str name)
{
    static const char *const waits[] = {"pthread_join",
                                        "pthread_cond_wait",
                                        "pthread_cond_timedwait",
                                        "pthread_barrier_wait",
                                        "pthread_mutex_lock",
                                        "pthread_clockjoin",
                                        "sem_wait",
                                        "sem_timedwait",
                                        "GOMP_barrier",
                                        "gomp_barrier_wait",
                                        "gomp_team_barrier_wait",
                                        "kmpc_barrier",
                                        "kmp_barrier",
                                        "kmp_fork_barrier",
                                        "kmp_join_barrier",
                                        "OpenMP_Sync_Region",
                                        "OpenMP_BARRIER",
                                        "OpenMP_WAIT",
                                        "!$omp barrier",
                                        "!$omp implicit barrier",
                                        "<omp idle",
                                        "<omp barrier",
                                        "OMP Idle",
                                        "<no activity>",
                                        "<gpu sync>",
                                        "cudaDeviceSynchronize",
                                        "cudaStreamSynchronize",
                                        "cudaEventSynchronize",
                                        "cuCtxSynchronize",
                                        "cuStreamSynchronize",
                                        "hipDeviceSynchronize",
                                        "hipStreamSynchronize",
                                        "ncclKernel_",
                                        "ncclDevKernel_",
                                        "shmem_barrier",
                                        NULL};
    static const char *const services[] = {"progress_engine",         "opal_progress_thread_engine",
                                           "listen_thread",           "ucs_async_thread_func",
                                           "ips_ptl_pollintr",        "async_thread",
                                           "btl_openib_async_thread", NULL};
    static const char *const unnamed[] = {"__UNKNOWN__", "UNRESOLVED", "addr=", NULL};

    if (is_mpi(name))
        return FUNCTION_MPI | FUNCTION_WAITS;
    if (str_is(name, ".TAU application") || str_is(name, "FLUSH"))
        return FUNCTION_SCAFFOLD;
    if (str_take(&name, "[PTHREAD] ") && starts_with_one(name, unnamed))
        return FUNCTION_SCAFFOLD;
    if (is_one_of(first_word(name), services) || str_starts(name, "PyTorch Profiler ("))
        return FUNCTION_SERVICE;
    while (name.size && name.data[0] == '_')
        name = str_from(name, 1);
    return starts_with_one(name, waits) ? FUNCTION_WAITS : 0;
}

struct str function_split_position(struct str name, struct function_spec *spec)
{
    /* "name [{file} {line,column}-{line,column}]", where all after the line is optional. */
    const bool throttled = str_ends(name, "}] [THROTTLED]");
    const char *open = throttled || str_ends(name, "}]") ? str_find(name, " [{") : NULL;
    if (!open)
        return name;
    const struct str position = str_from(name, (size_t)(open - name.data) + 3);
    const char *close = str_find(position, "} {");
    if (!close)
        return name;
    struct str numbers = str_from(position, (size_t)(close - position.data) + 3);
    uint64_t line = 0;
    spec->file = (struct str){position.data, (size_t)(close - position.data)};
    spec->line = str_take_u64(&numbers, &line) && line <= UINT32_MAX ? (uint32_t)line : 0;
    /* The mark behind the position must stay in sight: the timer's figures are incomplete. */
    return throttled ? name : str_trim_end((struct str){name.data, (size_t)(open - name.data)});
}
