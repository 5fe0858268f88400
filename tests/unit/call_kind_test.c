/* What names and records say about a call, and what a profile makes of it. */
#include "support/fixture.h"

#include "model/profile/worker_profile.h"

struct example {
    const char *name;
    struct call_type expected, recorded;
};

static void check(const struct example *examples, size_t count)
{
    for (const struct example *e = examples; e < examples + count; e++) {
        const struct call_type call = call_type_recorded(str_of(e->name), e->recorded);
        if (call.kind != e->expected.kind || call.paradigm != e->expected.paradigm)
            fail_msg("'%s' has kind %d and paradigm %d", e->name, call.kind, call.paradigm);
    }
}

static void every_spelling_of_an_mpi_function_is_known(void **state)
{
    static const struct example examples[] = {
        {"MPI_Allreduce", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"MPI_Allreduce() C", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"MPI_Allreduce_c", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"MPI_ALLREDUCE", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"PMPI_Allreduce", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"mpi_allreduce_", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"pmpi_allreduce__", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"MPI_Reduce_scatter_block", {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"MPI_Reduce", {CALL_ALL_TO_ONE, PARADIGM_MPI}},
        {"MPI_Reduce_local", {CALL_COMMUNICATION, PARADIGM_MPI}},
        {"MPI_Scatterv", {CALL_ONE_TO_ALL, PARADIGM_MPI}},
        {"mpi_iallreduce_", {CALL_NONBLOCKING_COLLECTIVE, PARADIGM_MPI}},
        {"MPI_Allgather_init", {CALL_NONBLOCKING_COLLECTIVE, PARADIGM_MPI}},
        {"MPI_Comm_split", {CALL_COLLECTIVE_SETUP, PARADIGM_MPI}},
        {"MPI_Comm_create_keyval", {CALL_COMMUNICATION, PARADIGM_MPI}},
        {"MPI_File_iwrite_all", {CALL_NONBLOCKING_COLLECTIVE, PARADIGM_MPI}},
        {"MPI_Win_create_errhandler", {CALL_COMMUNICATION, PARADIGM_MPI}},
        {"MPI_Send_init", {CALL_COMMUNICATION, PARADIGM_MPI}},
        {"MPI_Isend", {CALL_NONBLOCKING_SEND, PARADIGM_MPI}},
        {"MPI_Init", {CALL_INIT, PARADIGM_MPI}},
        {"MPI_Initialized", {CALL_COMMUNICATION, PARADIGM_MPI}},
        {"MPI_Finalize()", {CALL_FINALIZE, PARADIGM_MPI}},
        {"MPI_", {CALL_COMMUNICATION, PARADIGM_MPI}},
    };
    check(examples, COUNT_OF(examples));
}

static void tracers_and_libraries_are_known(void **state)
{
    static const struct example examples[] = {
        {"MPI Collective Sync", {CALL_TRACER_BARRIER, PARADIGM_MPI}},
        {"OpenMP_PARALLEL_REGION: main", {CALL_PARALLEL_REGION, PARADIGM_OPENMP}},
        {"!$omp critical @a.c:3", {CALL_LOCK_WAIT, PARADIGM_OPENMP}},
        {"!$omp critical sblock @a.c:3", {CALL_CRITICAL_SECTION, PARADIGM_OPENMP}},
        {"__pthread_join@@GLIBC_2.34", {CALL_WAITING, PARADIGM_PTHREAD}},
        {"[PTHREAD] progress_engine [{a.c} {1}]", {CALL_SERVICE_LOOP, PARADIGM_NONE}},
        {"[PTHREAD] addr=<0x7f00>", {CALL_TRACER_OVERHEAD, PARADIGM_TRACER}},
        {"shmem_double_max_to_all", {CALL_ALL_TO_ALL, PARADIGM_SHMEM}},
        {"FLUSH", {CALL_TRACER_OVERHEAD, PARADIGM_TRACER}},
    };
    check(examples, COUNT_OF(examples));
}

static void names_that_only_look_alike_are_work(void **state)
{
    static const struct example examples[] = {
        {""},      {"_"},           {"mpi_worker"}, {"mpi_send"},          {"MPI setup"},
        {"flush"}, {"FLUSH cache"}, {"Barrier"},    {"progress_engineer"}, {"[PTHREAD] solve"},
    };
    check(examples, COUNT_OF(examples));
}

static void records_overrule_names(void **state)
{
    static const struct example examples[] = {
        {"mpi_send", {CALL_SEND, PARADIGM_MPI}, {.paradigm = PARADIGM_MPI}},
        {"sem_wait", {CALL_COMMUNICATION, PARADIGM_MPI}, {.paradigm = PARADIGM_MPI}},
        {"MPIX_Agree", {CALL_ALL_TO_ALL, PARADIGM_MPI}, {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {"MPI_Send", {CALL_TASK, PARADIGM_OPENMP}, {CALL_TASK, PARADIGM_OPENMP}},
        /* OTF2 has one role for a collective's blocking and non-blocking forms. */
        {"MPI_Ibcast",
         {CALL_NONBLOCKING_COLLECTIVE, PARADIGM_MPI},
         {CALL_ONE_TO_ALL, PARADIGM_MPI}},
    };
    check(examples, COUNT_OF(examples));
}

static void a_task_in_a_barrier_is_work(void **state)
{
    static const char *const stack[] = {"main", "OpenMP barrier", "OpenMP task", "solve"};
    struct worker_profile profile = {0};
    const uint32_t metric = worker_profile_metric(&profile, STR("time"), "s");
    uint32_t node = ROOT_NODE;
    for (size_t i = 0; i < COUNT_OF(stack); i++) {
        const struct function_spec function = {.name = str_of(stack[i])};
        node = worker_profile_node(&profile, node, worker_profile_function(&profile, &function));
        worker_profile_charge(&profile, node, metric, 1 << i, 1);
    }
    struct error err = {0};
    assert_int_equal(worker_profile_finish(&profile, &err), 0);
    assert_true(profile.costs[metric].total == 15 && profile.costs[metric].waiting == 2);
    worker_profile_release(&profile);
}

static void a_label_leaves_out_the_position(void **state)
{
    struct function_spec function = function_of_timer(STR("solve [{a.c} {12,1}-{20,1}]"));
    assert_true(str_is(function_label(&function), "solve") && str_is(function.file, "a.c"));
    assert_int_equal(function.line, 12);
    static const char *const whole[] = {"Loop: f [{a.c} {3}]", "f [{a.c} {3}] [THROTTLED]",
                                        "f [{}]"};
    for (size_t i = 0; i < COUNT_OF(whole); i++) {
        function = function_of_timer(str_of(whole[i]));
        assert_true(str_is(function_label(&function), whole[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_an_mpi_function_is_known),
        cmocka_unit_test(tracers_and_libraries_are_known),
        cmocka_unit_test(names_that_only_look_alike_are_work),
        cmocka_unit_test(records_overrule_names),
        cmocka_unit_test(a_task_in_a_barrier_is_work),
        cmocka_unit_test(a_label_leaves_out_the_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
