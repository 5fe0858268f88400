#include "model/call_kind.h"

#include "base/array.h"

#include <strings.h>

/*
 * A pattern matches a whole name. One that ends in `*` matches whatever follows, and one that ends
 * in `$` whatever follows the end of a word, such as " [{file.c} {12}]". The first match wins.
 */
struct rule {
    const char *pattern;
    enum call_kind kind;
    enum paradigm paradigm;
};

/* What follows "MPI_", in any case. The collectives' non-blocking forms follow from these. */
static const struct rule mpi_functions[] = {
    {"Init", CALL_INIT},
    {"Init_thread", CALL_INIT},
    {"Finalize", CALL_FINALIZE},
    {"Send", CALL_SEND},
    {"Bsend", CALL_SEND},
    {"Rsend", CALL_SEND},
    {"Ssend", CALL_SYNC_SEND},
    {"Isend", CALL_NONBLOCKING_SEND},
    {"Ibsend", CALL_NONBLOCKING_SEND},
    {"Irsend", CALL_NONBLOCKING_SEND},
    {"Issend", CALL_NONBLOCKING_SYNC_SEND},
    {"Isendrecv*", CALL_NONBLOCKING_SEND},
    {"Recv", CALL_RECV},
    {"Mrecv", CALL_RECV},
    {"Irecv", CALL_NONBLOCKING_RECV},
    {"Imrecv", CALL_NONBLOCKING_RECV},
    {"Sendrecv*", CALL_SEND_RECV},
    {"Start", CALL_REQUEST_START},
    {"Startall", CALL_REQUEST_START},
    {"Probe", CALL_PROBE},
    {"Iprobe", CALL_NONBLOCKING_PROBE},
    {"Mprobe", CALL_MATCHED_PROBE},
    {"Improbe", CALL_MATCHED_PROBE},
    {"Test", CALL_REQUEST_TEST},
    {"Testall", CALL_REQUEST_TEST},
    {"Testany", CALL_REQUEST_TEST},
    {"Testsome", CALL_REQUEST_TEST},
    {"Wait*", CALL_REQUEST_WAIT},
    {"Put", CALL_ONE_SIDED},
    {"Get", CALL_ONE_SIDED},
    {"Rput", CALL_ONE_SIDED},
    {"Rget*", CALL_ONE_SIDED},
    {"Accumulate", CALL_ONE_SIDED},
    {"Raccumulate", CALL_ONE_SIDED},
    {"Get_accumulate", CALL_ONE_SIDED},
    {"Fetch_and_op", CALL_ONE_SIDED},
    {"Compare_and_swap", CALL_ONE_SIDED},
    {"Win_fence", CALL_FENCE},
    {"Win_post", CALL_EXPOSURE_BEGIN},
    {"Win_start", CALL_ACCESS_BEGIN},
    {"Win_complete", CALL_ACCESS_END},
    {"Win_wait", CALL_EXPOSURE_END},
    {"Win_lock*", CALL_REMOTE_WAIT},
    {"Win_unlock*", CALL_REMOTE_WAIT},
    {"Win_flush*", CALL_REMOTE_WAIT},
    {"Barrier", CALL_ALL_TO_ALL},
    {"Allreduce", CALL_ALL_TO_ALL},
    {"Allgather*", CALL_ALL_TO_ALL},
    {"Alltoall*", CALL_ALL_TO_ALL},
    {"Reduce_scatter*", CALL_ALL_TO_ALL},
    {"Bcast", CALL_ONE_TO_ALL},
    {"Scatter*", CALL_ONE_TO_ALL},
    {"Reduce", CALL_ALL_TO_ONE},
    {"Gather*", CALL_ALL_TO_ONE},
    {"Scan", CALL_SOME_TO_SOME},
    {"Exscan", CALL_SOME_TO_SOME},
    {"Neighbor_*", CALL_SOME_TO_SOME},
    {"Comm_create", CALL_COLLECTIVE_SETUP},
    {"Comm_create_group", CALL_COLLECTIVE_SETUP},
    {"Comm_create_from_group", CALL_COLLECTIVE_SETUP},
    {"Comm_dup", CALL_COLLECTIVE_SETUP},
    {"Comm_dup_with_info", CALL_COLLECTIVE_SETUP},
    {"Comm_split", CALL_COLLECTIVE_SETUP},
    {"Comm_split_type", CALL_COLLECTIVE_SETUP},
    {"Intercomm_*", CALL_COLLECTIVE_SETUP},
    {"Cart_create", CALL_COLLECTIVE_SETUP},
    {"Cart_sub", CALL_COLLECTIVE_SETUP},
    {"Graph_create", CALL_COLLECTIVE_SETUP},
    {"Dist_graph_create*", CALL_COLLECTIVE_SETUP},
    {"Win_create", CALL_COLLECTIVE_SETUP},
    {"Win_create_dynamic", CALL_COLLECTIVE_SETUP},
    {"Win_allocate*", CALL_COLLECTIVE_SETUP},
    {"Win_free", CALL_COLLECTIVE_SETUP},
    {"Comm_idup*", CALL_NONBLOCKING_COLLECTIVE},
    {"File_iread_all", CALL_NONBLOCKING_COLLECTIVE},
    {"File_iread_at_all", CALL_NONBLOCKING_COLLECTIVE},
    {"File_iwrite_all", CALL_NONBLOCKING_COLLECTIVE},
    {"File_iwrite_at_all", CALL_NONBLOCKING_COLLECTIVE},
    {"File_open", CALL_COLLECTIVE_IO},
    {"File_close", CALL_COLLECTIVE_IO},
    {"File_sync", CALL_COLLECTIVE_IO},
    {"File_set_view", CALL_COLLECTIVE_IO},
    {"File_set_size", CALL_COLLECTIVE_IO},
    {"File_preallocate", CALL_COLLECTIVE_IO},
    {"File_read_all*", CALL_COLLECTIVE_IO},
    {"File_read_at_all*", CALL_COLLECTIVE_IO},
    {"File_read_ordered*", CALL_COLLECTIVE_IO},
    {"File_write_all*", CALL_COLLECTIVE_IO},
    {"File_write_at_all*", CALL_COLLECTIVE_IO},
    {"File_write_ordered*", CALL_COLLECTIVE_IO},
};

/* What follows "shmem_", or any later underscore, as in "shmem_int_sum_to_all". */
static const struct rule shmem_functions[] = {
    {"init", CALL_INIT},
    {"init_thread", CALL_INIT},
    {"finalize", CALL_FINALIZE},
    {"barrier*", CALL_ALL_TO_ALL},
    {"sync*", CALL_ALL_TO_ALL},
    {"team_sync", CALL_ALL_TO_ALL},
    {"alltoall*", CALL_ALL_TO_ALL},
    {"collect*", CALL_ALL_TO_ALL},
    {"fcollect*", CALL_ALL_TO_ALL},
    {"to_all", CALL_ALL_TO_ALL},
    {"reduce", CALL_ALL_TO_ALL},
    {"broadcast*", CALL_ONE_TO_ALL},
    {"malloc*", CALL_COLLECTIVE_SETUP},
    {"calloc", CALL_COLLECTIVE_SETUP},
    {"realloc", CALL_COLLECTIVE_SETUP},
    {"align", CALL_COLLECTIVE_SETUP},
    {"free", CALL_COLLECTIVE_SETUP},
    {"team_split*", CALL_COLLECTIVE_SETUP},
    {"wait*", CALL_REMOTE_WAIT},
    {"set_lock", CALL_REMOTE_WAIT},
};

/* The names that tracers make up, in any case. */
static const struct rule tracer_regions[] = {
    /* TAU */
    {"MPI Collective Sync*", CALL_TRACER_BARRIER, PARADIGM_MPI},
    {"OpenMP_Parallel_Region*", CALL_PARALLEL_REGION, PARADIGM_OPENMP},
    {"OpenMP_Implicit_Task*", CALL_IMPLICIT_TASK, PARADIGM_OPENMP},
    {"OpenMP_Thread_Type_ompt_thread_worker*", CALL_WORKER_THREAD, PARADIGM_OPENMP},
    {"OpenMP_Sync_Region_Barrier*", CALL_TEAM_BARRIER, PARADIGM_OPENMP},
    {"OpenMP_Sync_Region_Task*", CALL_TASK_WAIT, PARADIGM_OPENMP},
    {"OpenMP_Task*", CALL_TASK, PARADIGM_OPENMP},
    {"OpenMP_Mutex_Waiting*", CALL_LOCK_WAIT, PARADIGM_OPENMP},
    {"OpenMP_Sync_Region*", CALL_WAITING, PARADIGM_OPENMP},
    {"OpenMP_BARRIER*", CALL_WAITING, PARADIGM_OPENMP},
    {"OpenMP_WAIT*", CALL_WAITING, PARADIGM_OPENMP},
    {"[PTHREAD] __UNKNOWN__*", CALL_TRACER_OVERHEAD, PARADIGM_TRACER},
    {"[PTHREAD] UNRESOLVED*", CALL_TRACER_OVERHEAD, PARADIGM_TRACER},
    {"[PTHREAD] addr=*", CALL_TRACER_OVERHEAD, PARADIGM_TRACER},
    /* EZTrace */
    {"EZTrace finalize", CALL_FINALIZE, PARADIGM_TRACER},
    {"OpenMP parallel", CALL_PARALLEL_REGION, PARADIGM_OPENMP},
    {"OpenMP implicit task", CALL_IMPLICIT_TASK, PARADIGM_OPENMP},
    {"OpenMP barrier", CALL_TEAM_BARRIER, PARADIGM_OPENMP},
    {"OpenMP implicit barrier", CALL_TEAM_BARRIER, PARADIGM_OPENMP},
    {"OpenMP task", CALL_TASK, PARADIGM_OPENMP},
    {"OpenMP acquire mutex", CALL_LOCK_WAIT, PARADIGM_OPENMP},
    /* Score-P */
    {"MEASUREMENT OFF", CALL_TRACING_OFF, PARADIGM_TRACER},
    {"!$omp parallel*", CALL_PARALLEL_REGION, PARADIGM_OPENMP},
    {"!$omp barrier*", CALL_TEAM_BARRIER, PARADIGM_OPENMP},
    {"!$omp implicit barrier*", CALL_TEAM_BARRIER, PARADIGM_OPENMP},
    {"!$omp taskwait*", CALL_TASK_WAIT, PARADIGM_OPENMP},
    {"!$omp task*", CALL_TASK, PARADIGM_OPENMP},
    {"!$omp critical sblock*", CALL_CRITICAL_SECTION, PARADIGM_OPENMP},
    {"!$omp ordered sblock*", CALL_CRITICAL_SECTION, PARADIGM_OPENMP},
    {"!$omp critical*", CALL_LOCK_WAIT, PARADIGM_OPENMP},
    {"!$omp ordered*", CALL_LOCK_WAIT, PARADIGM_OPENMP},
    {"omp_set_lock", CALL_LOCK_WAIT, PARADIGM_OPENMP},
    {"omp_set_nest_lock", CALL_LOCK_WAIT, PARADIGM_OPENMP},
    /* HPCToolkit's placeholders, as its databases name them */
    {"<omp idle*", CALL_WAITING, PARADIGM_OPENMP},
    {"<omp barrier*", CALL_WAITING, PARADIGM_OPENMP},
    {"<omp task wait>*", CALL_WAITING, PARADIGM_OPENMP},
    {"<omp mutex wait>*", CALL_WAITING, PARADIGM_OPENMP},
    {"OMP Idle*", CALL_WAITING, PARADIGM_OPENMP},
    {"<gpu sync>*", CALL_WAITING, PARADIGM_GPU},
    {"<no activity>*", CALL_WAITING, PARADIGM_TRACER},
    /* PyTorch */
    {"PyTorch Profiler (*", CALL_SERVICE_LOOP, PARADIGM_TRACER},
};

/* Names whose case matters, without their leading underscores. */
static const struct rule symbols[] = {
    {"pthread_join*", CALL_WAITING, PARADIGM_PTHREAD},
    {"pthread_cond_wait*", CALL_WAITING, PARADIGM_PTHREAD},
    {"pthread_cond_timedwait*", CALL_WAITING, PARADIGM_PTHREAD},
    {"pthread_barrier_wait*", CALL_WAITING, PARADIGM_PTHREAD},
    {"pthread_mutex_lock*", CALL_WAITING, PARADIGM_PTHREAD},
    {"pthread_clockjoin*", CALL_WAITING, PARADIGM_PTHREAD},
    {"sem_wait*", CALL_WAITING, PARADIGM_PTHREAD},
    {"sem_timedwait*", CALL_WAITING, PARADIGM_PTHREAD},
    {"GOMP_barrier*", CALL_WAITING, PARADIGM_OPENMP},
    {"gomp_barrier_wait*", CALL_WAITING, PARADIGM_OPENMP},
    {"gomp_team_barrier_wait*", CALL_WAITING, PARADIGM_OPENMP},
    {"kmpc_barrier*", CALL_WAITING, PARADIGM_OPENMP},
    {"kmp_barrier*", CALL_WAITING, PARADIGM_OPENMP},
    {"kmp_fork_barrier*", CALL_WAITING, PARADIGM_OPENMP},
    {"kmp_join_barrier*", CALL_WAITING, PARADIGM_OPENMP},
    {"cudaDeviceSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"cudaStreamSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"cudaEventSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"cuCtxSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"cuStreamSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"hipDeviceSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"hipStreamSynchronize*", CALL_WAITING, PARADIGM_GPU},
    {"ncclKernel_*", CALL_WAITING, PARADIGM_NCCL},
    {"ncclDevKernel_*", CALL_WAITING, PARADIGM_NCCL},
    /* The threads that MPI libraries start for themselves */
    {"progress_engine$", CALL_SERVICE_LOOP},
    {"opal_progress_thread_engine$", CALL_SERVICE_LOOP},
    {"listen_thread$", CALL_SERVICE_LOOP},
    {"ucs_async_thread_func$", CALL_SERVICE_LOOP},
    {"ips_ptl_pollintr$", CALL_SERVICE_LOOP},
    {"async_thread$", CALL_SERVICE_LOOP},
    {"btl_openib_async_thread$", CALL_SERVICE_LOOP},
    /* TAU */
    {".TAU application", CALL_TRACER_OVERHEAD, PARADIGM_TRACER},
    {"taupreload_main", CALL_WORK, PARADIGM_TRACER},
    {"int taupreload_main$", CALL_WORK, PARADIGM_TRACER},
    {"FLUSH", CALL_TRACER_OVERHEAD, PARADIGM_TRACER},
    /* EZTrace */
    {"Working", CALL_WORK, PARADIGM_TRACER},
};

static bool is_word_char(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool matches(const char *pattern, struct str name, bool any_case)
{
    const char last = pattern[strlen(pattern) - 1];
    const size_t size = strlen(pattern) - (last == '*' || last == '$');
    if (name.size < size || (any_case ? strncasecmp : strncmp)(name.data, pattern, size) != 0)
        return false;
    return name.size == size || last == '*' || (last == '$' && !is_word_char(name.data[size]));
}

/* The program's own work if no rule matches. */
static struct call_type look_up(const struct rule *rules, size_t count, struct str name,
                                bool any_case)
{
    /* Every function of every worker's profile comes here, so the first letter is tried first. */
    for (const struct rule *rule = rules; name.size && rule < rules + count; rule++)
        if ((rule->pattern[0] | 0x20) == (name.data[0] | 0x20) &&
            matches(rule->pattern, name, any_case))
            return (struct call_type){rule->kind, rule->paradigm};
    return (struct call_type){CALL_WORK, PARADIGM_NONE};
}

/* "MPI_Send" of "MPI_Send() C". */
static struct str first_word(struct str name)
{
    size_t size = 0;
    while (size < name.size && is_word_char(name.data[size]))
        size++;
    return (struct str){name.data, size};
}

/* Fortran's symbols end in an underscore, which tells mpi_send_ from a user's mpi_worker. */
static bool has_mpi_name(struct str name)
{
    return str_starts(name, "MPI_") || str_starts(name, "PMPI_") ||
           ((str_starts(name, "mpi_") || str_starts(name, "pmpi_")) &&
            str_ends(first_word(name), "_"));
}

/* "Send" of "MPI_Send()", "PMPI_Send", "mpi_send_" or the large-count "MPI_Send_c". */
static struct str mpi_function(struct str name)
{
    struct str function = first_word(name);
    const struct str prefix = str_take_until(&function, '_');
    if (!matches("MPI", prefix, true) && !matches("PMPI", prefix, true))
        return STR("");
    while (str_ends(function, "_"))
        function.size--;
    if (str_ends(function, "_c"))
        function.size -= strlen("_c");
    return function;
}

static enum call_kind listed_mpi_kind(struct str function)
{
    return look_up(mpi_functions, COUNT_OF(mpi_functions), function, true).kind;
}

/* CALL_WORK if the function is not known. */
static enum call_kind mpi_kind(struct str function)
{
    /* The persistent "Bcast_init", or "Ibcast". */
    struct str blocking = function;
    if (str_ends(function, "_init"))
        blocking.size -= strlen("_init");
    else if (matches("I*", function, true))
        blocking = str_from(function, 1);
    if (blocking.size < function.size && call_is_blocking_collective(listed_mpi_kind(blocking)))
        return CALL_NONBLOCKING_COLLECTIVE;
    return listed_mpi_kind(function);
}

static enum call_kind shmem_kind(struct str name)
{
    struct str rest = first_word(name);
    enum call_kind kind = CALL_WORK;
    while (kind == CALL_WORK && rest.size) {
        str_take_until(&rest, '_');
        kind = look_up(shmem_functions, COUNT_OF(shmem_functions), rest, false).kind;
    }
    return kind;
}

/* Programs have a shmem_init of their own too, so without a record only these names count. */
static bool is_shmem_collective(struct str name)
{
    const enum call_kind kind = str_starts(name, "shmem_") ? shmem_kind(name) : CALL_WORK;
    return call_is_blocking_collective(kind) && !call_may_synchronise(kind);
}

static struct call_type shmem_type(struct str name, struct call_type recorded)
{
    const enum call_kind kind = shmem_kind(name);
    if (kind != CALL_WORK)
        return (struct call_type){kind, PARADIGM_SHMEM};
    if (recorded.paradigm == PARADIGM_SHMEM && !call_communicates(recorded.kind))
        recorded.kind = CALL_COMMUNICATION;
    return recorded;
}

static struct call_type type_outside_mpi(struct str name)
{
    const struct call_type region = look_up(tracer_regions, COUNT_OF(tracer_regions), name, true);
    if (region.kind != CALL_WORK)
        return region;
    str_take(&name, "[PTHREAD] "); /* TAU puts this before the function that a thread runs */
    while (str_starts(name, "_"))
        name = str_from(name, 1);
    return look_up(symbols, COUNT_OF(symbols), name, false);
}

struct call_type call_type_recorded(struct str name, struct call_type recorded)
{
    if (recorded.paradigm == PARADIGM_NONE && has_mpi_name(name))
        recorded.paradigm = PARADIGM_MPI;
    if (recorded.paradigm == PARADIGM_MPI) {
        const enum call_kind kind = mpi_kind(mpi_function(name));
        if (kind != CALL_WORK)
            return (struct call_type){kind, PARADIGM_MPI};
        if (!call_communicates(recorded.kind))
            recorded.kind = CALL_COMMUNICATION;
    }
    if (recorded.paradigm == PARADIGM_SHMEM ||
        (recorded.paradigm == PARADIGM_NONE && is_shmem_collective(name)))
        return shmem_type(name, recorded);
    const struct call_type named = type_outside_mpi(name);
    const bool agrees = recorded.paradigm == PARADIGM_NONE || recorded.paradigm == named.paradigm;
    const bool is_known = named.kind != CALL_WORK || named.paradigm != PARADIGM_NONE;
    return is_known && agrees ? named : recorded;
}

struct call_type call_type_of(struct str name)
{
    return call_type_recorded(name, (struct call_type){CALL_WORK, PARADIGM_NONE});
}

const char *paradigm_name(enum paradigm paradigm)
{
    static const char *const names[] = {"",     "MPI",  "OpenMP",    "pthread", "GPU",
                                        "NCCL", "gloo", "framework", "SHMEM",   "tracer"};
    _Static_assert(COUNT_OF(names) == PARADIGM_COUNT, "each has a name");
    return names[paradigm];
}

bool call_is_throttled(struct str name)
{
    return str_find(name, "[THROTTLED]") != NULL;
}
