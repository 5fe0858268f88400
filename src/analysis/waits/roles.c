#include "analysis/waits/roles.h"

#include <ctype.h>
#include <strings.h>

struct rule {
    const char *text; /* a final `*` matches any rest */
    enum role role;
};

/* What follows "MPI_". Fortran's names may be in any case. */
static const struct rule mpi_rules[] = {
    {"Init", ROLE_INIT},
    {"Init_thread", ROLE_INIT},
    {"Finalize", ROLE_END},
    {"Send", ROLE_SEND},
    {"Bsend", ROLE_SEND},
    {"Rsend", ROLE_SEND},
    {"Ssend", ROLE_SSEND},
    {"Isend", ROLE_ISEND},
    {"Ibsend", ROLE_ISEND},
    {"Irsend", ROLE_ISEND},
    {"Issend", ROLE_ISSEND},
    {"Isendrecv*", ROLE_ISEND},
    {"Recv", ROLE_RECV},
    {"Mrecv", ROLE_RECV},
    {"Irecv", ROLE_IRECV},
    {"Imrecv", ROLE_IRECV},
    {"Sendrecv*", ROLE_SENDRECV},
    {"Start", ROLE_START},
    {"Startall", ROLE_START},
    {"Probe", ROLE_PROBE},
    {"Mprobe", ROLE_MPROBE},
    {"Improbe", ROLE_MPROBE},
    {"Test", ROLE_TEST},
    {"Testall", ROLE_TEST},
    {"Testany", ROLE_TEST},
    {"Testsome", ROLE_TEST},
    {"Wait*", ROLE_WAIT},
    {"Put", ROLE_ONE_SIDED},
    {"Get", ROLE_ONE_SIDED},
    {"Rput", ROLE_ONE_SIDED},
    {"Rget*", ROLE_ONE_SIDED},
    {"Accumulate", ROLE_ONE_SIDED},
    {"Raccumulate", ROLE_ONE_SIDED},
    {"Get_accumulate", ROLE_ONE_SIDED},
    {"Fetch_and_op", ROLE_ONE_SIDED},
    {"Compare_and_swap", ROLE_ONE_SIDED},
    {"Win_fence", ROLE_ONE_SIDED},
    {"Win_start", ROLE_ONE_SIDED},
    {"Win_wait", ROLE_ONE_SIDED},
    {"Win_lock*", ROLE_ONE_SIDED},
};

static const struct rule collective_rules[] = {
    {"Barrier", ROLE_ALL_TO_ALL},         {"Allreduce", ROLE_ALL_TO_ALL},
    {"Allgather*", ROLE_ALL_TO_ALL},      {"Alltoall*", ROLE_ALL_TO_ALL},
    {"Reduce_scatter*", ROLE_ALL_TO_ALL}, {"Bcast", ROLE_ONE_TO_ALL},
    {"Scatter*", ROLE_ONE_TO_ALL},        {"Reduce", ROLE_ALL_TO_ONE},
    {"Gather*", ROLE_ALL_TO_ONE},         {"Scan", ROLE_SOME_TO_SOME},
    {"Exscan", ROLE_SOME_TO_SOME},        {"Neighbor_*", ROLE_SOME_TO_SOME},
};

/* The first that matches wins. */
static const struct rule tracer_rules[] = {
    /* TAU */
    {"MPI Collective Sync*", ROLE_TRACER_BARRIER},
    {"OpenMP_Parallel_Region*", ROLE_OMP_REGION},
    {"OpenMP_Implicit_Task*", ROLE_OMP_SHARE},
    {"OpenMP_Thread_Type_ompt_thread_worker*", ROLE_OMP_WORKER},
    {"OpenMP_Sync_Region_Barrier*", ROLE_OMP_BARRIER},
    {"OpenMP_Sync_Region_Task*", ROLE_OMP_TASKWAIT},
    {"OpenMP_Task*", ROLE_OMP_TASK},
    {"OpenMP_Mutex_Waiting*", ROLE_OMP_LOCK},
    /* EZTrace */
    {"EZTrace finalize", ROLE_END},
    {"OpenMP parallel", ROLE_OMP_REGION},
    {"OpenMP implicit task", ROLE_OMP_SHARE},
    {"OpenMP barrier", ROLE_OMP_BARRIER},
    {"OpenMP implicit barrier", ROLE_OMP_BARRIER},
    {"OpenMP task", ROLE_OMP_TASK},
    {"OpenMP acquire mutex", ROLE_OMP_LOCK},
    /* Score-P */
    {"MEASUREMENT OFF", ROLE_GAP},
    {"!$omp parallel*", ROLE_OMP_REGION},
    {"!$omp barrier*", ROLE_OMP_BARRIER},
    {"!$omp implicit barrier*", ROLE_OMP_BARRIER},
    {"!$omp taskwait*", ROLE_OMP_TASKWAIT},
    {"!$omp task*", ROLE_OMP_TASK},
    {"!$omp critical sblock*", ROLE_OMP_LOCKED},
    {"!$omp ordered sblock*", ROLE_OMP_LOCKED},
    {"!$omp critical*", ROLE_OMP_LOCK},
    {"!$omp ordered*", ROLE_OMP_LOCK},
    {"omp_set_lock", ROLE_OMP_LOCK},
    {"omp_set_nest_lock", ROLE_OMP_LOCK},
};

static enum role match(const struct rule *rules, size_t count, struct str name)
{
    for (size_t i = 0; i < count; i++) {
        const size_t size = strcspn(rules[i].text, "*");
        if ((rules[i].text[size] ? name.size >= size : name.size == size) &&
            strncasecmp(name.data, rules[i].text, size) == 0)
            return rules[i].role;
    }
    return ROLE_PLAIN;
}

/* "Send" from "MPI_Send()", "mpi_send_" or the large-count "MPI_Send_c". */
static struct str mpi_function(struct str name)
{
    const size_t prefix = strlen("MPI_");
    if (name.size < prefix || strncasecmp(name.data, "MPI_", prefix) != 0)
        return STR("");
    struct str word = {name.data + prefix, 0};
    while (prefix + word.size < name.size &&
           (isalnum((unsigned char)word.data[word.size]) || word.data[word.size] == '_'))
        word.size++;
    while (str_ends(word, "_"))
        word.size--;
    if (str_ends(word, "_c"))
        word.size -= 2;
    return word;
}

static enum role mpi_role(struct str function)
{
    enum role role = match(mpi_rules, COUNT_OF(mpi_rules), function);
    if (role == ROLE_PLAIN && !str_ends(function, "_init"))
        role = match(collective_rules, COUNT_OF(collective_rules), function);
    if (role != ROLE_PLAIN)
        return role;

    /* "Ibcast", or the persistent "Bcast_init". */
    if (str_ends(function, "_init"))
        function.size -= strlen("_init");
    else if (!str_take(&function, "I") && !str_take(&function, "i"))
        return ROLE_MPI_OTHER;
    return match(collective_rules, COUNT_OF(collective_rules), function) == ROLE_PLAIN
               ? ROLE_MPI_OTHER
               : ROLE_ICOLLECTIVE;
}

enum role role_of(struct str name, unsigned flags)
{
    const enum role role = match(tracer_rules, COUNT_OF(tracer_rules), name);
    return role == ROLE_PLAIN && flags & NAME_MPI ? mpi_role(mpi_function(name)) : role;
}

enum call_count role_count(enum role role)
{
    switch (role) {
    case ROLE_OMP_REGION:
        return COUNT_OMP_REGION;
    case ROLE_OMP_BARRIER:
        return COUNT_OMP_BARRIER;
    case ROLE_SEND:
    case ROLE_SSEND:
        return COUNT_SEND;
    case ROLE_ISEND:
    case ROLE_ISSEND:
        return COUNT_ISEND;
    case ROLE_RECV:
        return COUNT_RECV;
    case ROLE_IRECV:
        return COUNT_IRECV;
    case ROLE_SENDRECV:
        return COUNT_SENDRECV;
    case ROLE_MPROBE:
        return COUNT_MPROBE;
    case ROLE_TEST:
        return COUNT_TEST;
    case ROLE_WAIT:
        return COUNT_WAIT;
    case ROLE_ICOLLECTIVE:
        return COUNT_ICOLLECTIVE;
    default:
        if (role_is_collective(role))
            return COUNT_COLLECTIVE;
        return role_is_mpi(role) && role != ROLE_TRACER_BARRIER ? COUNT_OTHER_MPI
                                                                : CALL_COUNT_KINDS;
    }
}
