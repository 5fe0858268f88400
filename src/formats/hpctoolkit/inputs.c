#include "formats/hpctoolkit/inputs.h"

#include "formats/hpctoolkit/measurements/cct.h"
#include "formats/hpctoolkit/metadb/metadb.h"
#include "run/file_names.h"

#include <stdlib.h>

/* Takes what follows the last separator off the end. Empty if there is no separator. */
static struct str take_last(struct str *text, char separator)
{
    const char *at = memrchr(text->data, separator, text->size);
    if (!at)
        return STR("");
    const struct str last = str_from(*text, (size_t)(at - text->data) + 1);
    text->size -= last.size + 1;
    return last;
}

struct hpc_stem hpc_parse_stem(struct str text)
{
    /* The program's name may hold dashes, so the fields count from the right. */
    struct hpc_stem stem = {.text = text, .program = text};
    const bool ends_well = str_to_u64(take_last(&stem.program, '-'), &stem.generation) &&
                           str_to_u64(take_last(&stem.program, '-'), &stem.pid);
    stem.host = take_last(&stem.program, '-');
    if (ends_well && stem.host.size && str_to_u64(take_last(&stem.program, '-'), &stem.thread) &&
        str_to_u64(take_last(&stem.program, '-'), &stem.rank) && stem.rank < UINT32_MAX &&
        stem.thread < NO_THREAD)
        return stem;
    return (struct hpc_stem){.text = text, .program = STR(""), .host = STR("")};
}

static struct hpc_stem stem_of(const struct run_input *input)
{
    struct str text = input_name(input->name);
    if (str_ends(text, ".hpcrun") || str_ends(text, ".hpctrace") || str_ends(text, ".metric-db"))
        take_last(&text, '.');
    struct str rest = text;
    uint64_t group;
    if (input->role == ROLE_METRIC_DB && str_take_u64(&rest, &group) && str_take(&rest, "."))
        text = rest;
    return hpc_parse_stem(text);
}

static int add_to_worker(struct hpc_inputs *inputs, struct strtab *stems, struct map *workers,
                         const struct run_input *input, struct error *err)
{
    const struct hpc_stem stem = stem_of(input);
    const uint32_t id = strtab_add(stems, stem.text);
    uint64_t *known = id == STRTAB_NONE ? NULL : map_put(workers, id);
    if (!known || !ARRAY_RESERVE(&inputs->workers, 1))
        return FAIL_MEMORY(err);
    const bool is_trace = input->role == ROLE_TRACE;
    struct hpc_worker *worker = *known ? &inputs->workers.items[*known - 1] : NULL;
    if (!worker || (is_trace ? worker->trace : worker->values)) {
        worker = &inputs->workers.items[inputs->workers.count++];
        *worker = (struct hpc_worker){{(uint32_t)stem.rank, (uint32_t)stem.thread}, stem};
        *known = inputs->workers.count;
    }
    *(is_trace ? &worker->trace : &worker->values) = &input->file;
    return 0;
}

static const struct input *find_role(const struct run *run, enum hpc_role role)
{
    for (size_t i = 0; i < run->input_count; i++)
        if (run->inputs[i].role == role)
            return &run->inputs[i].file;
    return NULL;
}

/* False, with a problem if it needs one, for an input that is no worker's. */
static bool is_of_a_worker(struct hpc_inputs *inputs, const struct run_input *input, bool measured)
{
    const char *path = input->file.path;
    if (input->role == ROLE_TRACE_COPY)
        problems_add(&inputs->problems, SEVERITY_NOTE, path, NOWHERE,
                     "is ignored: it is hpcprof's renumbered copy of a trace");
    else if (measured && (input->role == ROLE_METRIC_DB || input->role == ROLE_EXPERIMENT))
        problems_add(&inputs->problems, SEVERITY_NOTE, path, NOWHERE,
                     "is ignored: it is part of hpcprof's database, and the profiles are read");
    else if (input->role == ROLE_METRIC_DB && !inputs->database)
        problems_add(&inputs->problems, SEVERITY_ERROR, path, NOWHERE,
                     "cannot be read without a valid experiment.xml from hpcprof beside it");
    else
        return input->role != ROLE_STRUCTURE && input->role != ROLE_EXPERIMENT;
    return false;
}

/* A profile that was renamed still says in its header whose it is. */
static int identify_by_header(struct hpc_worker *worker, struct env *env, struct error *err)
{
    struct cct cct = {0};
    const int result = cct_read_header(&cct, &env->files, worker->values, err);
    if (cct.header.rank < UINT32_MAX && cct.header.thread < NO_THREAD)
        worker->id = (struct worker){(uint32_t)cct.header.rank, (uint32_t)cct.header.thread};
    cct_release(&cct);
    return result;
}

static int compare_workers(const void *left, const void *right)
{
    const struct hpc_worker *a = left, *b = right;
    int order = worker_compare(a->id, b->id);
    order = order ? order : str_compare(a->stem.host, b->stem.host);
    order = order ? order : COMPARE(a->stem.pid, b->stem.pid);
    order = order ? order : COMPARE(a->stem.generation, b->stem.generation);
    if (!order && a->stored)
        return COMPARE(a->stored->number, b->stored->number);
    order = order ? order : compare_naturally(hpc_worker_file(a), hpc_worker_file(b));
    return order ? order : strcmp(hpc_worker_file(a), hpc_worker_file(b));
}

static int order_workers(struct hpc_inputs *inputs, struct env *env, struct error *err)
{
    struct hpc_worker *workers = inputs->workers.items;
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (!workers[i].stem.host.size && workers[i].values && !workers[i].stored &&
            identify_by_header(&workers[i], env, err) < 0)
            return error_code(err);
    array_sort(workers, inputs->workers.count, sizeof *workers, compare_workers);
    for (size_t i = 1; i < inputs->workers.count; i++)
        if (workers[i].id.rank == workers[i - 1].id.rank &&
            workers[i].id.thread == workers[i - 1].id.thread)
            workers[i].id.twin = workers[i - 1].id.twin + 1;
    return problems_check(&inputs->problems, err);
}

static int list_workers(struct hpc_inputs *inputs, const struct run *run, struct error *err)
{
    const bool measured = find_role(run, ROLE_PROFILE) != NULL;
    inputs->database = measured ? NULL : find_role(run, ROLE_EXPERIMENT);
    if (measured && run->traits & TRAIT_LONE_LOG)
        problems_add(
            &inputs->problems, SEVERITY_UNFINISHED, run->directory, NOWHERE,
            "a process has left a .log and no profile: it is still running, or was killed");

    struct strtab stems = {0};
    struct map workers = {0};
    int result = 0;
    for (size_t i = 0; i < run->input_count && result == 0; i++)
        if (is_of_a_worker(inputs, &run->inputs[i], measured))
            result = add_to_worker(inputs, &stems, &workers, &run->inputs[i], err);
    strtab_release(&stems);
    map_release(&workers);
    return result;
}

static int build_inputs(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_inputs *inputs = value;
    const struct scope *scope = arg;
    const int result = scope->run->traits & TRAIT_METADB ? metadb_list_workers(inputs, scope, err)
                                                         : list_workers(inputs, scope->run, err);
    const size_t stored = inputs->metadb ? sizeof(struct metadb_thread) : 0;
    *cost = inputs->workers.capacity * (sizeof *inputs->workers.items + stored) +
            problems_cost(&inputs->problems);
    return result < 0 ? result : order_workers(inputs, scope->env, err);
}

static void release_inputs(void *value)
{
    struct hpc_inputs *inputs = value;
    free(inputs->workers.items);
    metadb_free(inputs->metadb);
    problems_release(&inputs->problems);
}

const struct hpc_inputs *hpc_inputs_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_inputs), build_inputs, release_inputs};
    return run_memo(scope, &type, err);
}

void hpc_report_orphan(const struct hpc_worker *worker, struct problems *problems)
{
    problems_add(problems, SEVERITY_UNFINISHED, worker->trace->path, NOWHERE,
                 "has no profile, which a thread writes when it ends: it is still running, or was "
                 "killed");
}
