#include "formats/hpctoolkit/naming/symbols.h"

#include "formats/hpctoolkit/naming/hpcstruct.h"
#include "formats/hpctoolkit/naming/logical.h"
#include "formats/hpctoolkit/naming/placeholders.h"
#include "symbols/binary.h"
#include "symbols/kallsyms.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* libdw holds a binary's debugging information in memory, so only a few are open at once. */
    MODULES_AT_ONCE = 4
};

struct module_batch {
    struct env *env;
    const struct hpc_symbol_files *symbol_files;
    size_t first;
    struct lookup lookups[MODULES_AT_ONCE];
};

static int look_up_module(void *arg, size_t index, struct error *err)
{
    struct module_batch *batch = arg;
    const struct hpc_symbol_files *symbol_files = batch->symbol_files;
    const struct hpc_module *module = &symbol_files->scan->modules.items[batch->first + index];
    const struct module_files *found = &symbol_files->modules[batch->first + index];
    const struct input *files = found->count ? &symbol_files->files.items[found->first] : NULL;
    struct lookup *lookup = &batch->lookups[index];
    lookup_init(lookup, module->addresses, module->places.count);
    lookup->advice = "run hpcstruct on the measurements to name its functions";
    if (lookup->failed)
        return FAIL_MEMORY(err);
    int result = 0;
    if (found->kind == MODULE_STRUCTURE)
        result = lookup_in_hpcstruct(lookup, batch->env, files, err);
    else if (found->kind == MODULE_KERNEL)
        result = lookup_in_kallsyms(lookup, batch->env, files, err);
    else if (found->kind == MODULE_LOGICAL)
        result = lookup_in_logical(lookup, batch->env, files, err);
    else if (found->kind == MODULE_BINARY)
        result = lookup_in_binary(lookup, batch->env, files, found->count, err);
    return result == 0 && lookup->failed ? FAIL_MEMORY(err) : result;
}

static bool add_frame(struct hpc_symbols *symbols, struct function_spec function, struct str file,
                      uint32_t line)
{
    struct hpc_frame frame = {.line = line};
    return symbols->chains.count < UINT32_MAX &&
           hpc_name_frame(&symbols->own_names, function, file, &frame) &&
           ARRAY_PUSH(&symbols->chains, frame);
}

static void reverse_from(struct hpc_frames *frames, size_t first)
{
    for (size_t i = first, j = frames->count; i + 1 < j; i++, j--) {
        const struct hpc_frame frame = frames->items[i];
        frames->items[i] = frames->items[j - 1];
        frames->items[j - 1] = frame;
    }
}

static bool add_chain(struct hpc_symbols *symbols, const char *path, const struct lookup *lookup,
                      size_t index, struct buf *scratch)
{
    const char *module = hpc_merged_module(path);
    const struct strtab *strings = &lookup->strings;
    const size_t first = symbols->chains.count;
    struct source_line at = lookup->answers[index].at;
    uint32_t next = lookup->answers[index].routine;
    do {
        const struct routine routine =
            next ? lookup->routines.items[next - 1] : (struct routine){0};
        struct function_spec function = {strtab_get(strings, routine.name), str_of(module),
                                         strtab_get(strings, routine.start.file),
                                         routine.start.line};
        if (!function.name.size) {
            scratch->size = 0;
            buf_printf(scratch, "%s+0x%" PRIx64, path_base(is_logical_module(path) ? path : module),
                       lookup->addresses[index]);
            function.name = buf_str(scratch);
        } else if (symbols->scan->old_versions &&
                   (strstr(module, "libmonitor") || strstr(module, "libhpcrun"))) {
            rename_old_placeholder(&function);
        }
        if (scratch->failed || !add_frame(symbols, function, strtab_get(strings, at.file), at.line))
            return false;
        at = routine.call;
        next = routine.host;
    } while (next);
    reverse_from(&symbols->chains, first);
    return true;
}

const char *hpc_merged_module(const char *path)
{
    return is_kernel_module(path) ? KERNEL_MODULE : is_logical_module(path) ? LOGICAL_MODULE : path;
}

static bool add_module(struct hpc_symbols *symbols, size_t index, const struct lookup *lookup)
{
    const char *path = symbols->scan->modules.items[index].path;
    struct module_symbols *module = &symbols->modules[index];
    module->starts = array_new(lookup->count + 1, sizeof *module->starts);
    if (!module->starts)
        return false;
    struct buf scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < lookup->count; i++) {
        module->starts[i] = (uint32_t)symbols->chains.count;
        module->named += lookup->answers[i].routine != 0;
        ok = add_chain(symbols, path, lookup, i, &scratch);
    }
    module->starts[lookup->count] = (uint32_t)symbols->chains.count;
    buf_release(&scratch);
    problems_join(&symbols->problems, &lookup->problems);
    return ok;
}

static bool add_placeholders(struct hpc_symbols *symbols)
{
    const struct hpc_scan *scan = symbols->scan;
    const size_t count = scan->placeholders.places.count;
    uint32_t *starts = array_new(count + 1, sizeof *starts);
    symbols->modules[scan->modules.count].starts = starts;
    if (!starts)
        return false;
    struct buf scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const uint64_t placeholder = scan->placeholders.addresses[i];
        starts[i] = (uint32_t)symbols->chains.count;
        ok = placeholder == PLACEHOLDER_ROOT ||
             (add_frame(symbols, placeholder_function(placeholder, &scratch), STR(""), 0) &&
              !scratch.failed);
    }
    starts[count] = (uint32_t)symbols->chains.count;
    buf_release(&scratch);
    return ok;
}

static int add_modules(struct hpc_symbols *symbols, struct env *env, struct error *err)
{
    const size_t total = symbols->scan->modules.count;
    symbols->modules = array_new(total + 1, sizeof *symbols->modules);
    int result = symbols->modules && add_placeholders(symbols) ? 0 : FAIL_MEMORY(err);
    for (size_t first = 0; first < total && result == 0; first += MODULES_AT_ONCE) {
        struct module_batch batch = {env, symbols->symbol_files, first};
        const size_t count = MIN(total - first, MODULES_AT_ONCE);
        result = pool_for(env->cpus, count, look_up_module, &batch, err);
        for (size_t i = 0; i < count; i++) {
            if (result == 0 && !add_module(symbols, first + i, &batch.lookups[i]))
                result = FAIL_MEMORY(err);
            lookup_release(&batch.lookups[i]);
        }
    }
    return result;
}

struct request {
    const struct scope *scope;
    const struct hpc_symbol_files *symbol_files;
};

static int build_symbols(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_symbols *symbols = value;
    const struct request *request = arg;
    symbols->symbol_files = memo_hold(request->symbol_files);
    symbols->scan = symbols->symbol_files->scan;
    symbols->inputs = symbols->scan->inputs;
    symbols->database = hpc_database_get(request->scope, err);
    if (!symbols->database)
        return error_code(err);
    const struct hpc_inputs *inputs = symbols->inputs;
    symbols->names = inputs->database ? &symbols->database->names : &symbols->own_names;
    problems_join(&symbols->problems, &inputs->problems);
    problems_join(&symbols->problems, &symbols->database->problems);
    problems_join(&symbols->problems, &symbols->symbol_files->problems);
    if (add_modules(symbols, request->scope->env, err) < 0)
        return error_code(err);
    *cost = hpc_names_cost(&symbols->own_names) + problems_cost(&symbols->problems) +
            symbols->chains.capacity * (sizeof *symbols->chains.items + sizeof(uint32_t));
    return problems_check(&symbols->problems, err);
}

static void release_symbols(void *value)
{
    struct hpc_symbols *symbols = value;
    for (size_t i = 0; symbols->modules && i <= symbols->scan->modules.count; i++)
        free(symbols->modules[i].starts);
    free(symbols->modules);
    free(symbols->chains.items);
    hpc_names_release(&symbols->own_names);
    problems_release(&symbols->problems);
    memo_put(symbols->database);
    memo_put(symbols->symbol_files);
}

const struct hpc_symbols *hpc_symbols_from(const struct scope *scope,
                                           const struct hpc_symbol_files *symbol_files,
                                           struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_symbols), build_symbols,
                                          release_symbols};
    return memo_get(scope->env->models, &type, symbol_files->identity,
                    &(struct request){scope, symbol_files}, NULL, err);
}

const struct hpc_symbols *hpc_symbols_get(const struct scope *scope, struct error *err)
{
    const struct hpc_symbol_files *symbol_files = hpc_symbol_files_get(scope, err);
    const struct hpc_symbols *symbols =
        symbol_files ? hpc_symbols_from(scope, symbol_files, err) : NULL;
    memo_put(symbol_files);
    return symbols;
}

/* `modules` are the scan's for those of the profile, and are looked up as they are needed. */
static int name_node(struct named_cct *named, const struct hpc_symbols *symbols,
                     const struct hpc_module **modules, size_t index)
{
    const struct hpc_scan *scan = symbols->scan;
    const struct cct_node *node = &named->cct.nodes.items[index];
    const bool placeholder = node->module == NO_MODULE;
    if (!placeholder && !modules[node->module])
        modules[node->module] = hpc_scan_module(scan, named->cct.modules.items[node->module]);
    const struct hpc_module *module = placeholder ? &scan->placeholders : modules[node->module];
    const uint64_t *place = module ? map_find(&module->places, node->address) : NULL;
    if (!place)
        return -ESTALE;
    const size_t which = placeholder ? scan->modules.count : (size_t)(module - scan->modules.items);
    const uint32_t *chain = &symbols->modules[which].starts[*place];
    uint32_t caller = node->parent ? named->frame_of[node->parent - 1] : 0;
    for (uint32_t i = chain[0]; i < chain[1]; i++) {
        struct hpc_frame frame = symbols->chains.items[i];
        frame.caller = caller;
        if (named->frames.count == UINT32_MAX || !ARRAY_PUSH(&named->frames, frame))
            return -ENOMEM;
        caller = (uint32_t)named->frames.count;
    }
    named->frame_of[index] = caller;
    return 0;
}

int named_cct_read(struct named_cct *named, const struct hpc_symbols *symbols, struct files *files,
                   const struct input *input, struct problems *problems, struct error *err)
{
    const struct cct *cct = &named->cct;
    if (cct_read(&named->cct, files, input, problems, err) < 0)
        return error_code(err);
    named->frame_of = array_new(cct->nodes.count, sizeof *named->frame_of);
    const struct hpc_module **modules = array_new(cct->modules.count, sizeof *modules);
    int result = named->frame_of && modules ? 0 : -ENOMEM;
    for (size_t i = 0; i < cct->nodes.count && result == 0; i++)
        result = name_node(named, symbols, modules, i);
    free(modules);
    if (result == -ESTALE)
        return FAIL(err, ESTALE, "%s changed while it was being read", input->path);
    return result < 0 ? FAIL_MEMORY(err) : 0;
}

void named_cct_release(struct named_cct *named)
{
    cct_release(&named->cct);
    free(named->frames.items);
    free(named->frame_of);
    *named = (struct named_cct){0};
}
