/* What the parts of an efficiency analysis are called. */
#include "analysis/efficiency/efficiency.h"

static const struct {
    const char *name, *title;
} metrics[POP_METRIC_COUNT] = {
    {"runtime_s", "Runtime"},
    {"avg_useful_s", "Useful time, average"},
    {"max_useful_s", "Useful time, largest"},
    {"max_process_path_s", "Longest path within a rank"},
    {"critical_path_s", "Critical path"},
    {"parallel_efficiency", "Parallel efficiency"},
    {"load_balance", "Load balance"},
    {"communication_efficiency", "Communication efficiency"},
    {"serialisation_efficiency", "Serialisation efficiency"},
    {"transfer_efficiency", "Transfer efficiency"},
    {"mpi_parallel_efficiency", "MPI parallel efficiency"},
    {"mpi_load_balance", "MPI load balance"},
    {"mpi_communication_efficiency", "MPI communication efficiency"},
    {"mpi_serialisation_efficiency", "MPI serialisation efficiency"},
    {"mpi_transfer_efficiency", "MPI transfer efficiency"},
    {"omp_parallel_efficiency", "OpenMP parallel efficiency"},
    {"omp_load_balance", "OpenMP load balance"},
    {"omp_communication_efficiency", "OpenMP communication efficiency"},
    {"omp_serialisation_efficiency", "OpenMP serialisation efficiency"},
    {"omp_transfer_efficiency", "OpenMP transfer efficiency"},
};

const char *pop_metric_name(enum pop_metric metric)
{
    return metrics[metric].name;
}

const char *pop_metric_title(enum pop_metric metric)
{
    return metrics[metric].title;
}

const char *call_count_name(enum call_count kind)
{
    static const char *const names[CALL_COUNT_KINDS] = {
        "mpi_send_calls",  "mpi_isend_calls",      "mpi_mprobe_calls",      "mpi_recv_calls",
        "mpi_irecv_calls", "mpi_collective_calls", "mpi_icollective_calls", "mpi_test_calls",
        "mpi_wait_calls",  "mpi_sendrecv_calls",   "mpi_other_calls",       "omp_regions",
        "omp_barriers"};
    return names[kind];
}

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[] = {"late sender", "late receiver", "collective",
                                        "OpenMP barrier", "OpenMP tasks"};
    return names[kind];
}
