#include "formats/hpctoolkit/measurements/scan.h"

#include "formats/hpctoolkit/measurements/formula.h"
#include "formats/hpctoolkit/measurements/outline.h"
#include "index/parts.h"

#include <stdlib.h>

struct pass {
    struct env *env;
    struct hpc_scan *scan;
    struct strtab programs, formula_names;
    int64_t last_sample, last_written;
};

/* A path ends at its first NUL, as it would for the kernel. */
static struct str as_path(struct str path)
{
    return (struct str){path.data, strnlen(path.data, path.size)};
}

static bool add_module(struct hpc_scan *scan, struct str path, uint32_t *index)
{
    if (!ARRAY_RESERVE(&scan->modules, 1))
        return false;
    *index = strtab_add(&scan->paths, as_path(path));
    if (*index == scan->modules.count)
        scan->modules.items[scan->modules.count++] =
            (struct hpc_module){strtab_get(&scan->paths, *index).data};
    return *index != STRTAB_NONE;
}

static bool add_addresses(struct hpc_scan *scan, const struct cct *cct)
{
    uint32_t *modules = array_new(cct->modules.count, sizeof *modules);
    bool ok = modules != NULL;
    for (size_t i = 0; ok && i < cct->modules.count; i++)
        ok = add_module(scan, cct->modules.items[i], &modules[i]);
    for (size_t i = 0; ok && i < cct->nodes.count; i++) {
        const struct cct_node *node = &cct->nodes.items[i];
        struct hpc_module *module = node->module == NO_MODULE
                                        ? &scan->placeholders
                                        : &scan->modules.items[modules[node->module]];
        ok = map_put(&module->places, node->address) != NULL;
    }
    free(modules);
    return ok;
}

static const char *keep_text(struct hpc_scan *scan, struct str text)
{
    const uint32_t id = strtab_add(&scan->texts, text);
    return id == STRTAB_NONE ? NULL : strtab_get(&scan->texts, id).data;
}

struct operand_search {
    struct hpc_scan *scan;
    const struct cct *cct;
    struct hpc_formula *formula;
    bool *out_of_memory;
};

static bool note_operand(const void *arg, uint64_t index, double *value)
{
    const struct operand_search *search = arg;
    const struct cct *cct = search->cct;
    *value = 1;
    if (index >= cct->metrics.count || cct->metrics.items[index].formula.size)
        return false;
    const struct hpc_operand operand = {index,
                                        keep_text(search->scan, cct->metrics.items[index].name)};
    *search->out_of_memory |= !operand.metric || !ARRAY_PUSH(&search->formula->operands, operand);
    return !*search->out_of_memory;
}

static bool add_formula(struct pass *pass, const struct cct *cct, const struct cct_metric *metric,
                        size_t worker)
{
    struct hpc_scan *scan = pass->scan;
    const uint32_t id = strtab_add(&pass->formula_names, as_path(metric->name));
    if (id < scan->formulas.count)
        return true;
    if (id == STRTAB_NONE || !ARRAY_PUSH(&scan->formulas, (struct hpc_formula){.worker = worker}))
        return false;
    struct hpc_formula *formula = &scan->formulas.items[id];
    formula->name = keep_text(scan, metric->name);
    formula->text = keep_text(scan, metric->formula);
    bool out_of_memory = !formula->name || !formula->text;
    double value;
    formula->understood =
        metric->formula.size <= LONGEST_FORMULA &&
        formula_evaluate(metric->formula, note_operand,
                         &(struct operand_search){scan, cct, formula, &out_of_memory}, &value);
    return !out_of_memory;
}

static bool add_profile(struct pass *pass, const struct cct *cct, size_t worker)
{
    const struct cct_header *header = &cct->header;
    pass->scan->old_versions |= header->version < 400;
    pass->last_sample = MAX(pass->last_sample, trace_time_ns(header->last_time, header->version));
    pass->last_written =
        MAX(pass->last_written, pass->scan->inputs->workers.items[worker].values->mtime);
    if (header->program.size && strtab_add(&pass->programs, header->program) == STRTAB_NONE)
        return false;
    for (size_t i = 0; i < cct->metrics.count; i++)
        if (cct->metrics.items[i].formula.size &&
            !add_formula(pass, cct, &cct->metrics.items[i], worker))
            return false;
    return add_addresses(pass->scan, cct);
}

static struct part_source source_of(void *arg, size_t index)
{
    const struct input *input =
        ((const struct pass *)arg)->scan->inputs->workers.items[index].values;
    return input ? part_of_input(input) : (struct part_source){0};
}

static int write_outline(void *arg, struct part_draft *draft, struct error *err)
{
    const struct pass *pass = arg;
    const struct input *input = pass->scan->inputs->workers.items[draft->index].values;
    struct cct cct = {0};
    struct problems later = {0}; /* the second pass reports them, for the ranks that it reads */
    const int result = input ? cct_read(&cct, &pass->env->files, input, &later, err) : 0;
    cct_pack_outline(&cct, &draft->metadata);
    draft->metadata.failed |= later.failed;
    problems_release(&later);
    cct_release(&cct);
    return result;
}

static void read_outline(void *arg, size_t index, struct part *part)
{
    struct pass *pass = arg;
    struct cct cct = {0};
    cct_unpack_outline(&cct, &part->metadata);
    if (!part->metadata.failed && cct.header.version)
        part->metadata.failed =
            !pass->scan->inputs->workers.items[index].values || !add_profile(pass, &cct, index);
    cct_release(&cct);
}

static int add_profiles(struct pass *pass, const struct run *run, struct error *err)
{
    const struct parts_recipe recipe = {.slot = run_slot(run, "hpctoolkit outlines"),
                                        .count = pass->scan->inputs->workers.count,
                                        .arg = pass,
                                        .source = source_of,
                                        .write = write_outline,
                                        .read = read_outline};
    return parts_get_metadata(pass->env, &recipe, err);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int compare_modules(const void *a, const void *b)
{
    return strcmp(((const struct hpc_module *)a)->path, ((const struct hpc_module *)b)->path);
}

static int compare_formulas(const void *a, const void *b)
{
    return strcmp(((const struct hpc_formula *)a)->name, ((const struct hpc_formula *)b)->name);
}

static bool order_addresses(struct hpc_module *module, size_t *cost)
{
    struct map *places = &module->places;
    module->addresses = array_new(places->count, sizeof *module->addresses);
    if (!module->addresses)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < places->capacity; i++)
        if (places->slots[i].used)
            module->addresses[count++] = places->slots[i].key;
    array_sort(module->addresses, count, sizeof *module->addresses, compare_addresses);
    for (size_t i = 0; i < count; i++)
        *map_find(places, module->addresses[i]) = i;
    *cost += sizeof *module + places->capacity * sizeof *places->slots + count * sizeof(uint64_t);
    return true;
}

static int put_in_order(struct hpc_scan *scan, size_t *cost, struct error *err)
{
    array_sort(scan->modules.items, scan->modules.count, sizeof *scan->modules.items,
               compare_modules);
    array_sort(scan->formulas.items, scan->formulas.count, sizeof *scan->formulas.items,
               compare_formulas);
    *cost = strtab_cost(&scan->paths) + strtab_cost(&scan->texts);
    for (size_t i = 0; i < scan->modules.count; i++)
        if (!order_addresses(&scan->modules.items[i], cost))
            return FAIL_MEMORY(err);
    return order_addresses(&scan->placeholders, cost) ? 0 : FAIL_MEMORY(err);
}

static int build_scan(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_scan *scan = value;
    const struct scope *scope = arg;
    scan->inputs = hpc_inputs_get(scope, err);
    if (!scan->inputs)
        return error_code(err);
    struct pass pass = {scope->env, scan};
    const int result = scan->inputs->database ? 0 : add_profiles(&pass, scope->run, err);
    scan->several_programs = strtab_count(&pass.programs) > 1;
    scan->ended = pass.last_sample ? pass.last_sample : pass.last_written;
    strtab_release(&pass.programs);
    strtab_release(&pass.formula_names);
    return result < 0 ? result : put_in_order(scan, cost, err);
}

static void release_module(struct hpc_module *module)
{
    map_release(&module->places);
    free(module->addresses);
}

static void release_scan(void *value)
{
    struct hpc_scan *scan = value;
    for (size_t i = 0; i < scan->modules.count; i++)
        release_module(&scan->modules.items[i]);
    release_module(&scan->placeholders);
    for (size_t i = 0; i < scan->formulas.count; i++)
        free(scan->formulas.items[i].operands.items);
    free(scan->modules.items);
    free(scan->formulas.items);
    strtab_release(&scan->paths);
    strtab_release(&scan->texts);
    memo_put(scan->inputs);
}

const struct hpc_scan *hpc_scan_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_scan), build_scan, release_scan};
    return run_memo(scope, &type, err);
}

const struct hpc_module *hpc_scan_module(const struct hpc_scan *scan, struct str path)
{
    const uint32_t id = strtab_find(&scan->paths, as_path(path));
    if (id == STRTAB_NONE)
        return NULL;
    const struct hpc_module key = {strtab_get(&scan->paths, id).data};
    return bsearch(&key, scan->modules.items, scan->modules.count, sizeof key, compare_modules);
}
