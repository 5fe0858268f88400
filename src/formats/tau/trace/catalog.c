#include "formats/tau/trace/catalog.h"

#include "base/hash.h"
#include "formats/tau/find.h"
#include "formats/tau/ranks.h"
#include "formats/tau/trace/inspect.h"
#include "index/cache.h"
#include "run/memory_limit.h"

#include <stdlib.h>

enum {
    EDFS_AT_ONCE = 256,
    EDF_SHARE = 32 /* of memory=, for the text of those; parsed, it takes twice as much */
};

static int list_files(struct tau_catalog *catalog, struct map *edfs, struct error *err)
{
    const struct run *run = catalog->run;
    for (size_t i = 0; i < run->input_count; i++) {
        const struct run_input *input = &run->inputs[i];
        struct tau_file file = {.input = (uint32_t)i};
        if (input->role == TAU_EDF || input->role == TAU_MERGED_EDF) {
            tau_parse_edf_name(input->name, &file.worker.rank);
            uint64_t *slot = map_put(edfs, file.worker.rank);
            if (!slot)
                return FAIL_MEMORY(err);
            *slot = i;
        } else if (input->role == TAU_TRACE || input->role == TAU_MERGED_TRACE) {
            tau_parse_name(input->name, "tautrace.", ".trc", &file.worker);
            if (!ARRAY_PUSH(&catalog->files, file))
                return FAIL_MEMORY(err);
        }
    }
    /* In bytewise order, the files of one node stand together. */
    for (size_t i = 0; i < catalog->files.count; i++) {
        struct tau_file *file = &catalog->files.items[i];
        const uint64_t *edf = map_find(edfs, file->worker.rank);
        const struct tau_node node = {.rank = file->worker.rank, .edf = TAU_NO_INPUT};
        if ((i == 0 || file[-1].worker.rank != node.rank) && !ARRAY_PUSH(&catalog->nodes, node))
            return FAIL_MEMORY(err);
        file->node = (uint32_t)catalog->nodes.count - 1;
        /* tau_merge skips an empty trace, and so never numbers the names in its edf. */
        if (edf && run->inputs[file->input].file.size)
            catalog->nodes.items[file->node].edf = (uint32_t)*edf;
    }
    return 0;
}

struct edf_batch {
    struct env *env;
    const struct run *run;
    struct tau_node *nodes;
    struct edf edfs[EDFS_AT_ONCE];
};

static int read_edf(void *arg, size_t i, struct error *err)
{
    struct edf_batch *batch = arg;
    const uint32_t input = batch->nodes[i].edf;
    return input == TAU_NO_INPUT
               ? 0
               : edf_read(&batch->edfs[i], batch->env, &batch->run->inputs[input].file, err);
}

static size_t batch_size(const struct tau_catalog *catalog, const struct env *env, size_t first)
{
    const size_t most = MIN(catalog->nodes.count - first, EDFS_AT_ONCE);
    uint64_t bytes = 0;
    for (size_t count = 0; count < most; count++) {
        const uint32_t input = catalog->nodes.items[first + count].edf;
        bytes += input == TAU_NO_INPUT ? 0 : catalog->run->inputs[input].file.size;
        if (count && bytes > env->options->memory / EDF_SHARE)
            return count;
    }
    return most;
}

/* The trace has the names once more. */
static int check_names(const struct tau_catalog *catalog, const struct env *env, struct error *err)
{
    const struct tau_dictionary *dictionary = &catalog->dictionary;
    return memory_check(env, "the names in TAU's edf files",
                        tau_dictionary_cost(dictionary) + strtab_cost(&dictionary->names), err);
}

/* The edfs are read side by side, a batch at a time, and their names numbered in order. */
static int read_edfs(struct tau_catalog *catalog, struct env *env, struct error *err)
{
    struct edf_batch *batch = calloc(1, sizeof *batch);
    int result = batch ? 0 : FAIL_MEMORY(err);
    for (size_t first = 0, count; result == 0 && first < catalog->nodes.count; first += count) {
        count = batch_size(catalog, env, first);
        batch->env = env;
        batch->run = catalog->run;
        batch->nodes = &catalog->nodes.items[first];
        result = pool_for(env->waiters, count, read_edf, batch, err);
        for (size_t i = 0; i < count; i++) {
            struct edf *edf = &batch->edfs[i];
            if (result == 0)
                result = tau_dictionary_add(&catalog->dictionary, edf, &batch->nodes[i].ids, err);
            batch->nodes[i].whole = edf->whole;
            batch->nodes[i].cut_short = edf->cut_short;
            problems_join(&catalog->problems, &edf->problems);
            edf_release(edf);
        }
        if (result == 0)
            result = check_names(catalog, env, err);
    }
    free(batch);
    return result;
}

/* A rank that dies before its first flush leaves no file, so a gap may mean a killed run. */
static int report_gaps(struct tau_catalog *catalog, const struct map *edfs, struct error *err)
{
    struct ranges present = {0}, absent = {0};
    bool enough = true;
    for (size_t i = 0; enough && i < catalog->nodes.count; i++)
        enough = ranges_add(&present, catalog->nodes.items[i].rank, catalog->nodes.items[i].rank);
    uint32_t end = 0;
    for (size_t i = 0; i < edfs->capacity; i++)
        if (edfs->slots[i].used)
            end = MAX(end, (uint32_t)edfs->slots[i].key + 1);
    enough = enough && ranges_gaps(&present, end, &absent);
    struct buf list = {0};
    if (absent.count) {
        tau_name_ranks(&absent, ALL_RANGES, &list);
        problems_add(&catalog->problems, SEVERITY_UNFINISHED, catalog->run->directory, NOWHERE,
                     "the trace of %s is missing", buf_cstr(&list));
    }
    enough = enough && !list.failed;
    buf_release(&list);
    ranges_release(&present);
    ranges_release(&absent);
    return enough ? 0 : FAIL_MEMORY(err);
}

static int compile(struct tau_catalog *catalog, struct env *env, struct error *err)
{
    struct map edfs = {0};
    int result = list_files(catalog, &edfs, err);
    if (result == 0)
        result = read_edfs(catalog, env, err);
    if (result == 0)
        result = tau_inspect_files(catalog, env, err);
    if (result == 0)
        result = report_gaps(catalog, &edfs, err);
    map_release(&edfs);
    return result < 0 ? result : problems_check(&catalog->problems, err);
}

static void pack_catalog(const struct tau_catalog *catalog, struct buf *out)
{
    pack_bytes(out, catalog->files.items, catalog->files.count * sizeof(struct tau_file));
    pack_bytes(out, catalog->nodes.items, catalog->nodes.count * sizeof(struct tau_node));
    tau_dictionary_pack(&catalog->dictionary, out);
    problems_pack(&catalog->problems, out);
}

static bool unpack_catalog(struct tau_catalog *catalog, struct str record)
{
    struct unpacker in = {.rest = record};
    catalog->files.items = unpack_array(&in, sizeof(struct tau_file), &catalog->files.count);
    catalog->nodes.items = unpack_array(&in, sizeof(struct tau_node), &catalog->nodes.count);
    tau_dictionary_unpack(&catalog->dictionary, &in);
    problems_unpack(&catalog->problems, &in);
    const size_t inputs = catalog->run->input_count;
    bool valid = !in.failed && catalog->files.items && catalog->nodes.items &&
                 catalog->files.count <= inputs && (!catalog->merged || catalog->files.count == 1);
    for (size_t i = 0; valid && i < catalog->files.count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        valid = file->input == i && file->node < catalog->nodes.count && file->layout < TAU_LAYOUTS;
    }
    for (size_t i = 0; valid && i < catalog->nodes.count; i++) {
        const struct tau_node *node = &catalog->nodes.items[i];
        valid = tau_ids_are_valid(&catalog->dictionary, &node->ids) &&
                (node->edf < inputs || node->edf == TAU_NO_INPUT);
    }
    return valid;
}

static void release_catalog(void *value)
{
    struct tau_catalog *catalog = value;
    free(catalog->files.items);
    free(catalog->nodes.items);
    tau_dictionary_release(&catalog->dictionary);
    problems_release(&catalog->problems);
    *catalog = (struct tau_catalog){.run = catalog->run, .merged = catalog->merged};
}

static int64_t find_continuation(const struct tau_catalog *catalog)
{
    if (!catalog->merged)
        return TAU_ID_CONTINUATION;
    const struct tau_dictionary *dictionary = &catalog->dictionary;
    const uint32_t global = strtab_find(&dictionary->names, STR("CONT_EVENT")) + 1;
    for (size_t i = 0; global && i < dictionary->pairs.count; i++)
        if (dictionary->pairs.items[i].global == global)
            return dictionary->pairs.items[i].local;
    return INT64_MIN;
}

static int build_catalog(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct tau_catalog *catalog = value;
    const struct run *run = catalog->run = scope->run;
    catalog->merged = run->input_count && run->inputs[0].role == TAU_MERGED_TRACE;
    const uint64_t slot = run_slot(run, "tau catalog");
    struct buf record = {0};
    int result = 0;
    if (!cache_load(scope->env->cache, slot, run->version, &record) ||
        !unpack_catalog(catalog, buf_str(&record))) {
        release_catalog(catalog);
        buf_release(&record);
        result = compile(catalog, scope->env, err);
        if (result == 0) {
            memory_trim(scope->env, tau_dictionary_cost(&catalog->dictionary));
            pack_catalog(catalog, &record);
            cache_store(scope->env->cache, slot, run->version, &record);
            result = buf_check(&record, err);
        }
    }
    catalog->identity = hash_bytes(0, record.data, record.size);
    buf_release(&record);
    memory_trim(scope->env, tau_dictionary_cost(&catalog->dictionary));
    if (result == 0)
        env_report(scope->env, &catalog->problems);
    catalog->continuation = result == 0 ? find_continuation(catalog) : -1;
    *cost = tau_dictionary_cost(&catalog->dictionary) + problems_cost(&catalog->problems) +
            catalog->files.count * sizeof(struct tau_file) +
            catalog->nodes.count * sizeof(struct tau_node);
    return result;
}

const struct tau_catalog *tau_catalog_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct tau_catalog), build_catalog,
                                          release_catalog};
    return run_memo(scope, &type, err);
}
