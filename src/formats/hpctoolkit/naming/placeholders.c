#include "formats/hpctoolkit/naming/placeholders.h"

#include "formats/hpctoolkit/naming/frames.h"

#include <endian.h>

static const struct placeholder {
    const char *code, *old_prefix, *name;
    struct call_type call;
} known[] = {
    {"^Partial", NULL, "<partial call paths>"},
    {"*Unnorm ", NULL, "<outside every module>"},
    {"| Main  ", "monitor_main", "<program root>"},
    {"| Thread", "monitor_begin_thread", "<thread root>"},
    {"| Thread", "monitor_thread_fence", "<thread root>"},
    {"NoActvty", "hpcrun_no_activity", IDLE_NAME},
    {"GPUKernl", "gpu_op_kernel", "<gpu kernel>"},
    {"GPUTrace", "gpu_op_trace", "<gpu kernel>"},
    {"GPUCpH2D", "gpu_op_copyin", "<gpu copyin>"},
    {"GPUCpD2H", "gpu_op_copyout", "<gpu copyout>"},
    {"GPUCp?2?", "gpu_op_copy", "<gpu copy>"},
    {"GPUAlloc", "gpu_op_alloc", "<gpu alloc>"},
    {"GPUDelte", "gpu_op_delete", "<gpu delete>"},
    {"GPUMemst", "gpu_op_memset", "<gpu memset>"},
    {"GPU Sync", "gpu_op_sync", "<gpu sync>", {CALL_WAITING, PARADIGM_GPU}},
    {"GPURange", NULL, "<gpu range>"},
    {"OMP Idle", "ompt_idle_state", "<omp idle>", {CALL_WAITING, PARADIGM_OPENMP}},
    {"OMPBarrW", "ompt_barrier_wait_state", "<omp barrier wait>", {CALL_WAITING, PARADIGM_OPENMP}},
    {"OMPTaskW", "ompt_task_wait_state", "<omp task wait>", {CALL_WAITING, PARADIGM_OPENMP}},
    {"OMPMtexW", "ompt_mutex_wait_state", "<omp mutex wait>", {CALL_WAITING, PARADIGM_OPENMP}},
    {"OMPOvrHd", "ompt_overhead_state", "<omp overhead>", {CALL_WORK, PARADIGM_OPENMP}},
    {"OMP Work", NULL, "<omp work>", {CALL_WORK, PARADIGM_OPENMP}},
    {"OMPETask", NULL, "<omp expl task>", {CALL_TASK, PARADIGM_OPENMP}},
    {"OMPITask", NULL, "<omp impl task>", {CALL_WORK, PARADIGM_OPENMP}},
    {"OMPUresv", "ompt_region_unresolved", "<omp region unresolved>", {CALL_WORK, PARADIGM_OPENMP}},
    {"OMTAlloc", NULL, "<omp tgt alloc>"},
    {"OMTDelte", NULL, "<omp tgt delete>"},
    {"OMTCpIn ", NULL, "<omp tgt copyin>"},
    {"OMTCpOut", NULL, "<omp tgt copyout>"},
    {"OMTKernl", NULL, "<omp tgt kernel>"},
    {"OMT None", NULL, "<omp tgt none>"},
};

static struct function_spec function_of(struct str name, struct call_type call)
{
    return (struct function_spec){name, STR(""), STR(""), 0, call};
}

struct function_spec placeholder_function(uint64_t placeholder, struct buf *scratch)
{
    const uint64_t in_order = htobe64(placeholder);
    char code[sizeof in_order];
    memcpy(code, &in_order, sizeof code);
    bool printable = true;
    for (size_t i = 0; i < sizeof code; i++)
        printable &= code[i] >= ' ' && code[i] <= '~';
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (memcmp(code, known[i].code, sizeof code) == 0)
            return function_of(str_of(known[i].name), known[i].call);
    scratch->size = 0;
    if (printable)
        buf_printf(scratch, "<%.*s>", STR_ARG(str_trim((struct str){code, sizeof code})));
    else
        buf_printf(scratch, "<placeholder 0x%llx>", (unsigned long long)placeholder);
    return function_of(buf_str(scratch), (struct call_type){0});
}

struct call_type placeholder_type(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_is(name, known[i].name))
            return known[i].call;
    return (struct call_type){0};
}

void rename_old_placeholder(struct function_spec *function)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].old_prefix && str_starts(function->name, known[i].old_prefix)) {
            *function = function_of(str_of(known[i].name), known[i].call);
            return;
        }
    }
}
