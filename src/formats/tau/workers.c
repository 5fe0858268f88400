#include "formats/tau/workers.h"

#include "formats/tau/find.h"
#include "formats/tau/trace/streams.h"

#include <stdlib.h>

struct row {
    struct worker worker;
    size_t order;
    const char *file;
    const struct tau_node *node; /* NULL if no edf is this worker's alone */
    bool traced, finished;
    uint64_t records;
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

static int compare_rows(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    const int order = worker_compare(left->worker, right->worker);
    return order ? order : COMPARE(left->order, right->order);
}

/* Splits the node's i-th event into key and value, if it is metadata. */
static bool metadata_at(const struct tau_dictionary *dictionary, const struct tau_node *node,
                        size_t i, struct str *key, struct str *value)
{
    const uint32_t global = dictionary->pairs.items[node->ids.first + i].global;
    const struct str name = tau_name(dictionary, global);
    const char *bar = dictionary->definitions.items[global - 1].meaning == TAU_METADATA
                          ? str_find(name, " | ")
                          : NULL;
    if (bar) {
        *key = (struct str){name.data, (size_t)(bar - name.data)};
        *value = str_from(name, key->size + 3);
    }
    return bar != NULL;
}

static struct str metadata_of(const struct tau_catalog *catalog, const struct tau_node *node,
                              const char *wanted)
{
    struct str key, value;
    for (size_t i = 0; node && i < node->ids.count; i++)
        if (metadata_at(&catalog->dictionary, node, i, &key, &value) && str_is(key, wanted))
            return value;
    return STR("");
}

static int add_split_workers(struct rows *rows, const struct scope *scope, struct error *err)
{
    const struct tau_streams *workers = tau_workers_get(scope, err);
    int result = workers ? 0 : error_code(err);
    for (size_t i = 0; result == 0 && i < workers->streams.count; i++) {
        const struct stream *stream = &workers->streams.items[i];
        struct row row = {.worker = tau_worker_of(workers, i),
                          .order = rows->count,
                          .file = scope->run->inputs[0].file.path,
                          .traced = true,
                          .records = stream_records(stream),
                          .finished = stream->scan.own[TAU_SCAN_CLOSED] != 0};
        result = ARRAY_PUSH(rows, row) ? stream_check(stream, err) : FAIL_MEMORY(err);
    }
    memo_put(workers);
    return result;
}

static int collect_rows(struct rows *rows, const struct tau_catalog *catalog,
                        const struct scope *scope, struct error *err)
{
    if (catalog->merged && add_split_workers(rows, scope, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < scope->run->input_count; i++) {
        const struct run_input *input = &scope->run->inputs[i];
        struct row row = {.order = rows->count, .file = input->file.path};
        if (input->role == TAU_TRACE) {
            const struct tau_file *file = &catalog->files.items[i];
            row.worker = file->worker;
            row.node = &catalog->nodes.items[file->node];
            row.traced = true;
            row.finished = file->finished != 0;
            row.records = file->records;
        } else if (input->role != TAU_PROFILE ||
                   !tau_parse_name(path_base(input->name), "profile.", "", &row.worker)) {
            continue;
        }
        if (!ARRAY_PUSH(rows, row))
            return FAIL_MEMORY(err);
    }
    array_sort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    return 0;
}

int tau_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"records", COLUMN_U64}, {"finished", COLUMN_BOOL}, {"host"}, {"pid"}, {0}};
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    struct rows rows = {0};
    const int result = catalog ? collect_rows(&rows, catalog, scope, err) : error_code(err);
    table_worker_columns(out, columns);
    for (size_t i = 0; result == 0 && i < rows.count; i++) {
        const struct row *row = &rows.items[i];
        if (!selection_has_rank(scope->selection, row->worker.rank) ||
            (i && worker_compare(row->worker, row[-1].worker) == 0))
            continue;
        table_worker(out, row->worker, row->file);
        table_u64_if(out, row->traced, row->records);
        table_bool_if(out, row->traced, row->finished);
        table_str(out, metadata_of(catalog, row->node, "Hostname"));
        table_str(out, metadata_of(catalog, row->node, "pid"));
        table_end_row(out);
    }
    free(rows.items);
    memo_put(catalog);
    return result;
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE((*(const struct tau_node *const *)a)->rank,
                   (*(const struct tau_node *const *)b)->rank);
}

static void write_metadata(const struct tau_catalog *catalog, const struct tau_node *node,
                           struct table *out)
{
    struct str key, value;
    for (size_t i = 0; i < node->ids.count; i++) {
        if (!metadata_at(&catalog->dictionary, node, i, &key, &value))
            continue;
        table_u64_if(out, !catalog->merged, node->rank); /* a merged edf has every rank's */
        table_str(out, key);
        table_str(out, value);
        table_end_row(out);
    }
}

static int write_nodes(const struct tau_catalog *catalog, const struct selection *selection,
                       struct table *out, struct error *err)
{
    static const struct column columns[] = {{"rank", COLUMN_U64}, {"key"}, {"value"}, {0}};
    const size_t count = catalog->nodes.count;
    const struct tau_node **nodes = array_new(count, sizeof *nodes);
    if (!nodes)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        nodes[i] = &catalog->nodes.items[i];
    array_sort(nodes, count, sizeof *nodes, compare_ranks);
    table_columns(out, columns);
    for (size_t i = 0; i < count; i++)
        if (catalog->merged || selection_has_rank(selection, nodes[i]->rank))
            write_metadata(catalog, nodes[i], out);
    free(nodes);
    return 0;
}

int tau_metadata_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    const int result = catalog ? write_nodes(catalog, scope->selection, out, err) : error_code(err);
    memo_put(catalog);
    return result;
}
