#include "formats/tau/trace/streams.h"

#include "base/hash.h"
#include "index/inflated.h"
#include "index/spool.h"

#include <stdlib.h>

/* Inlined for each layout that is worth it, and with and without `items`. */
static inline __attribute__((always_inline)) void
scan_records(const struct scan_window *window, unsigned layout, int64_t continuation, size_t first,
             size_t end, struct item *items, struct scan *scan)
{
    const size_t size = tau_record_size(layout);
    struct tau_clock clock = {MAX(scan->key, 0), (uint32_t)scan->own[TAU_SCAN_WRAPS]};
    uint32_t largest = (uint32_t)scan->own[TAU_SCAN_LARGEST_ID];
    bool has_time = scan->earliest != INT64_MAX;
    const char *const bytes = window->bytes.data;
    const uint64_t offset = window->offset;
    for (size_t i = first; i < end; i++) {
        const struct tau_record record = tau_record_at(bytes + i * size, layout);
        /* A continuation's time is payload. With the key before it, it stays where it is. */
        if (record.id != continuation) {
            const int64_t time = tau_clock_step(&clock, record.time);
            if (__builtin_expect(time < clock.key || !has_time, 0)) {
                has_time = true;
                scan->earliest = MIN(scan->earliest, time);
                if (time < clock.key && scan->own[TAU_SCAN_STEPS_BACK]++ == 0)
                    scan->own[TAU_SCAN_FIRST_STEP_BACK] = offset + i * size;
            }
        }
        largest = MAX(largest, (uint32_t)record.id < TAU_ID_INIT ? (uint32_t)record.id : 0);
        if (items)
            items[i] = (struct item){clock.key, (uint32_t)(offset + i * size), (uint32_t)size};
    }
    scan->key = clock.key;
    scan->own[TAU_SCAN_WRAPS] = clock.wraps;
    scan->own[TAU_SCAN_LARGEST_ID] = largest;
}

static void scan_range(const struct scan_window *window, unsigned layout, int64_t continuation,
                       size_t first, size_t end, struct item *items, struct scan *scan)
{
    if (layout != TAU_NATIVE)
        scan_records(window, layout, continuation, first, end, items, scan);
    else if (items)
        scan_records(window, TAU_NATIVE, continuation, first, end, items, scan);
    else
        scan_records(window, TAU_NATIVE, continuation, first, end, NULL, scan);
}

static void scan_span(const void *arg, const struct scan_window *window, struct scan *scan,
                      struct span *span)
{
    const struct tau_catalog *catalog = arg;
    const struct tau_file *file = &catalog->files.items[window->input - catalog->run->inputs];
    const size_t size = tau_record_size(file->layout);
    const uint64_t left = file->records - MIN(window->offset / size, file->records);
    const size_t count = MIN(howmany(window->wanted, size), MIN(window->bytes.size / size, left));
    if (count == 0)
        return;
    const int64_t continuation = catalog->continuation;
    const size_t sample = span_sample(window->seed, count);
    struct item *items = NULL;
    if (window->items && ARRAY_RESERVE(window->items, count)) {
        items = window->items->items + window->items->count;
        window->items->count += count;
    }

    if (window->offset == 0)
        scan->own[TAU_SCAN_HEAD] = hash_bytes(0, window->bytes.data, size);
    scan_range(window, file->layout, continuation, 0, 1, items, scan);
    span->first_key = scan->key;
    span->state = scan->own[TAU_SCAN_WRAPS];
    scan_range(window, file->layout, continuation, 1, sample + 1, items, scan);
    span->sample_key = scan->key;
    scan_range(window, file->layout, continuation, sample + 1, count, items, scan);
    span->last_key = scan->key;
    span->state |= scan->own[TAU_SCAN_LARGEST_ID] << 32;
    span->count = (uint32_t)count;
    span->length = (uint32_t)(count * size);
}

struct scanner tau_scanner(const struct tau_catalog *catalog)
{
    return (struct scanner){"tau index", (uint64_t)catalog->continuation, scan_span, catalog};
}

/* Compressed files always are, since the cache drops the parts that nobody asks for. */
static bool is_wanted(const struct scope *scope, const struct tau_file *file)
{
    return file->compressed || selection_has_rank(scope->selection, file->worker.rank);
}

/* Gives each file a stream, which is empty unless the file is wanted. */
static int index_files(struct tau_streams *streams, const struct scope *scope, struct error *err)
{
    const struct tau_catalog *catalog = streams->catalog;
    const size_t count = catalog->files.count;
    const struct run_input **inputs = array_new(count, sizeof *inputs);
    bool *compressed = array_new(count, sizeof *compressed);
    struct streams *all = &streams->streams, indexed = {0};
    all->items = array_new(count, sizeof *all->items);
    size_t selected = 0;
    for (size_t i = 0; inputs && compressed && i < count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        inputs[selected] = &catalog->run->inputs[i];
        compressed[selected] = file->compressed && file->readable;
        selected += is_wanted(scope, file);
    }
    const struct scanner scanner = tau_scanner(catalog);
    const int result =
        inputs && compressed && all->items
            ? index_build_inflating(&indexed, scope, &scanner, inputs, compressed, selected, err)
            : FAIL_MEMORY(err);
    for (size_t i = 0, next = 0; result == 0 && i < count; i++) {
        struct stream stream = {&catalog->run->inputs[i].file, -1, .scan = EMPTY_SCAN};
        if (is_wanted(scope, &catalog->files.items[i])) {
            stream = indexed.items[next];
            indexed.items[next++] = (struct stream){0};
        }
        all->items[all->count++] = stream;
    }
    all->spools = indexed.spools;
    indexed.spools = NULL;
    streams_release(&indexed);
    free(compressed);
    free(inputs);
    return result;
}

static int build_files(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct tau_streams *streams = value;
    const struct tau_catalog *catalog = streams->catalog = tau_catalog_get(scope, err);
    if (!catalog)
        return error_code(err);
    streams->continuation = catalog->continuation;
    int result = index_files(streams, scope, err);

    /* The size of tau.trc was promised from the catalog, whose names fit only the run it saw. */
    for (size_t i = 0; result == 0 && i < catalog->files.count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        if (!is_wanted(scope, file))
            continue;
        struct stream *stream = &streams->streams.items[i];
        if (!file->readable)
            stream_truncate(stream, 0);
        if (stream_size(stream) != file->records * tau_record_size(file->layout) ||
            (file->records && stream->scan.own[TAU_SCAN_HEAD] != file->head))
            result = stream->error ? FAIL(err, stream->error, "%s %s", stream->input->path,
                                          input_trouble(stream->error))
                                   : FAIL(err, ESTALE, "%s changed while it was being read",
                                          stream->input->path);
    }
    *cost = streams_cost(&streams->streams);
    return result;
}

static void release_streams(void *value)
{
    struct tau_streams *streams = value;
    streams_release(&streams->streams);
    memo_put(streams->catalog);
}

static const struct memo_type files_type = {sizeof(struct tau_streams), build_files,
                                            release_streams};

const struct tau_streams *tau_files_get(const struct scope *scope, struct error *err)
{
    return run_memo(scope, &files_type, err);
}

const struct tau_streams *tau_selected_files_get(const struct scope *scope, struct error *err)
{
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    if (!catalog)
        return NULL;
    uint64_t bytes[2] = {0}; /* left out, and selected */
    for (size_t i = 0; i < catalog->files.count; i++)
        bytes[is_wanted(scope, &catalog->files.items[i])] += catalog->run->inputs[i].file.size;
    const bool alone = !catalog->merged && is_worth_own_index(bytes[true], bytes[false]);
    memo_put(catalog);
    return alone ? scope_memo(scope, &files_type, err) : tau_files_get(scope, err);
}

/* Orders numbers as the names of files with them would be: 0, 1, 10, 11, 2. */
static uint64_t name_order(uint16_t number)
{
    uint64_t digits = 0;
    for (unsigned rest = number, left = 1; left; left = rest /= 10)
        digits = digits >> 4 | (uint64_t)(rest % 10 + 1) << 16;
    return digits;
}

struct splitter {
    struct spool *spool;
    struct map by_worker; /* an index + 1 into `writers` */
    ARRAY(struct spool_writer *) writers;
    struct spool_writer *current;
    uint32_t closing; /* the global id of FLUSH_CLOSE */
};

static int turn_to(struct splitter *splitter, const struct tau_record *record, struct error *err)
{
    const uint64_t worker = (uint64_t)record->node << 16 | record->thread;
    uint64_t *index = map_put(&splitter->by_worker, worker);
    if (!index || !ARRAY_RESERVE(&splitter->writers, 1))
        return FAIL_MEMORY(err);
    if (!*index) {
        struct spool_writer *writer = spool_writer(
            splitter->spool, name_order(record->node) << 32 | name_order(record->thread), err);
        if (!writer)
            return error_code(err);
        spool_scan(writer)->own[TAU_SCAN_WORKER] = worker;
        splitter->writers.items[splitter->writers.count++] = writer;
        *index = splitter->writers.count;
    }
    splitter->current = splitter->writers.items[*index - 1];
    return 0;
}

static int split_span(struct splitter *splitter, struct tau_walk walk, int64_t continuation,
                      struct error *err)
{
    for (; walk.at < walk.end; walk.at += walk.size) {
        struct tau_record record = tau_record_at(walk.at, walk.layout);
        const bool continues = record.id == continuation;
        if ((!continues || !splitter->current) && turn_to(splitter, &record, err) < 0)
            return error_code(err);
        struct scan *scan = spool_scan(splitter->current);
        const int64_t time =
            continues ? MAX(scan->key, 0) : tau_clock_step(&walk.clock, record.time);
        record.time = continues ? record.time : (uint64_t)time;
        scan->own[TAU_SCAN_CLOSED] |=
            tau_global_id(walk.dictionary, walk.ids, walk.pairs, record.id) == splitter->closing;
        if (spool_add(splitter->current, time, (struct str){(const char *)&record, sizeof record},
                      err) < 0)
            return error_code(err);
    }
    return 0;
}

static int split(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    (void)metadata;
    const struct scope *scope = arg;
    const struct tau_streams *files = tau_files_get(scope, err);
    if (!files)
        return error_code(err);
    struct splitter splitter = {.spool = spool};
    splitter.closing = strtab_find(&files->catalog->dictionary.names, STR("FLUSH_CLOSE")) + 1;
    const struct stream *merged = &files->streams.items[0];
    struct span_reader reader = {scope->env, merged, merged->span_count};
    int result = 0;
    for (size_t i = 0; result == 0 && i < merged->span_count; i++) {
        const char *bytes = span_read(&reader, i, err);
        result = bytes ? split_span(&splitter, tau_walk(files, 0, &reader.span, bytes),
                                    files->continuation, err)
                       : error_code(err);
    }
    span_reader_release(&reader);
    map_release(&splitter.by_worker);
    free(splitter.writers.items);
    memo_put(files);
    return result;
}

static int build_split(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct scope scope = *(const struct scope *)arg;
    struct tau_streams *workers = value;
    workers->catalog = tau_catalog_get(&scope, err);
    if (!workers->catalog)
        return error_code(err);
    workers->continuation = workers->catalog->continuation;
    workers->split = true;
    const struct spool_recipe recipe = {run_slot(scope.run, "tau workers"), scope.run->version,
                                        &scope, split};
    const int result = spool_get(&workers->streams, scope.env, &recipe, err);
    *cost = streams_cost(&workers->streams);
    return result;
}

const struct tau_streams *tau_workers_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct tau_streams), build_split, release_streams};
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    if (!catalog)
        return NULL;
    const struct tau_streams *streams =
        catalog->merged ? run_memo(scope, &type, err) : tau_files_get(scope, err);
    memo_put(catalog);
    return streams;
}

struct worker tau_worker_of(const struct tau_streams *streams, size_t stream)
{
    if (!streams->split)
        return tau_file_of(streams, stream)->worker;
    const uint64_t worker = streams->streams.items[stream].scan.own[TAU_SCAN_WORKER];
    return (struct worker){(uint16_t)(worker >> 16), (uint16_t)worker, 0};
}
