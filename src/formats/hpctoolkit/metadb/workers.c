/* The workers of a database: profile.db's table of threads, and trace.db's table of traces. */
#include "formats/hpctoolkit/metadb/metadb.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    IDENTITY_HEADER_SIZE = 8,
    IDENTIFIER_SIZE = 16,
    MOST_IDENTIFIERS = 64,
    LONGEST_KIND_NAME = 16,
    PROFILE_IS_SUMMARY = 1 << 0,
    /*
     * Threads do not share data, so all of it fits in the file once. A few wrong counts are let
     * through, since it is not known which they are; more would take quadratic time.
     */
    MOST_OVERLAP = 4
};

/* What a part of a thread's identity tells. In the order in which HPCToolkit numbers them. */
enum identifier {
    ID_OTHER,
    ID_NODE,
    ID_RANK,
    ID_THREAD,
    ID_GPU_DEVICE,
    ID_GPU_CONTEXT,
    ID_GPU_STREAM,
    ID_COUNT
};

struct lister {
    struct metadb *metadb;
    struct db_file file; /* the one whose turn it is */
    enum identifier kinds[UINT8_MAX + 1];
    struct buf table, scratch;
    uint64_t room; /* for the threads' data in this file */
};

static enum identifier identifier_of(struct str name)
{
    static const char *const names[] = {"",          "NODE",       "RANK",     "THREAD",
                                        "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM"};
    for (enum identifier kind = ID_NODE; kind < ID_COUNT; kind++)
        if (str_is(name, names[kind]))
            return kind;
    return ID_OTHER;
}

/* Opens one of the files, and loads a section's array into `table`. It may be empty. */
static int load_table(struct lister *lister, enum db_kind kind, const struct db_section *section,
                      struct problems *problems, struct db_array *array, struct error *err)
{
    struct db_file *file = &lister->file;
    *file = (struct db_file){file->files, lister->metadb->files[kind], problems};
    *array = (struct db_array){0};
    const int result = file->input ? db_open(file, kind, err) : 0;
    if (result <= 0)
        return result;
    lister->room = MOST_OVERLAP * file->input->size;
    if (db_find_array(file, section, array, err) < 0)
        return error_code(err);
    return db_read(file, array->offset, array->count * array->stride, &lister->table, err);
}

/* Where meta.db does not name a kind, it has its usual number. Its reader tells of the damage. */
static int read_kinds(struct lister *lister, struct problems *problems, struct error *err)
{
    static const struct db_section section = {"the table of identifiers", 1, 1, 0, 8};
    for (enum identifier kind = 0; kind < ID_COUNT; kind++)
        lister->kinds[kind] = kind;
    struct db_array array;
    if (load_table(lister, DB_META, &section, problems, &array, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < array.count; i++) {
        const uint64_t at = db_number(buf_str(&lister->table), i * array.stride, 8);
        const uint64_t size = MIN(LONGEST_KIND_NAME, lister->file.input->size - at);
        if (db_read(&lister->file, at, size, &lister->scratch, err) < 0)
            return error_code(err);
        struct str rest = buf_str(&lister->scratch);
        const struct str name = str_take_until(&rest, '\0');
        if (name.size)
            lister->kinds[i] = identifier_of(name);
    }
    return 0;
}

/* False unless it names a thread or a stream. */
static bool identify(const struct lister *lister, struct str parts, struct metadb_thread *thread)
{
    bool named = false;
    for (; parts.size; parts = str_from(parts, IDENTIFIER_SIZE)) {
        const uint32_t logical = (uint32_t)db_number(parts, 4, 4);
        const enum identifier kind = lister->kinds[db_number(parts, 0, 1)];
        if (kind == ID_NODE)
            snprintf(thread->host, sizeof thread->host, "%08" PRIx64, db_number(parts, 8, 8));
        else if (kind == ID_RANK)
            thread->id.rank = logical;
        else if (kind == ID_THREAD)
            thread->id.thread = logical;
        else if (kind == ID_GPU_CONTEXT)
            thread->gpu_context = logical;
        else if (kind == ID_GPU_STREAM)
            thread->gpu_stream = logical;
        thread->on_gpu |= kind >= ID_GPU_DEVICE;
        named |= kind >= ID_RANK;
    }
    return named && thread->id.rank < UINT32_MAX && thread->id.thread < NO_THREAD;
}

/* 1, or 0 if it is damaged. */
static int read_identity(struct lister *lister, uint64_t at, struct metadb_thread *thread,
                         struct error *err)
{
    struct buf *bytes = &lister->scratch;
    int result = db_read(&lister->file, at, IDENTITY_HEADER_SIZE, bytes, err);
    const uint64_t count = db_number(buf_str(bytes), 0, 2);
    if (result <= 0 || count > MOST_IDENTIFIERS)
        return MIN(result, 0);
    result = db_read(&lister->file, at + IDENTITY_HEADER_SIZE, count * IDENTIFIER_SIZE, bytes, err);
    return result <= 0 ? result : identify(lister, buf_str(bytes), thread);
}

static bool take_room(struct lister *lister, uint64_t size)
{
    const bool fits = size <= lister->room;
    lister->room -= fits ? size : 0;
    return fits;
}

static void locate_values(struct lister *lister, struct str entry, uint64_t at,
                          struct metadb_thread *thread)
{
    const struct db_file *file = &lister->file;
    thread->value_count = db_number(entry, 0, 8);
    thread->values = db_number(entry, 8, 8);
    thread->context_count = db_number(entry, 16, 4);
    thread->index = db_number(entry, 24, 8);
    const uint64_t size =
        thread->value_count * DB_VALUE_SIZE + thread->context_count * DB_INDEX_ENTRY_SIZE;
    if (!db_holds(file, thread->values, thread->value_count, DB_VALUE_SIZE) ||
        !db_holds(file, thread->index, thread->context_count, DB_INDEX_ENTRY_SIZE) ||
        !thread->value_count != !thread->context_count || !take_room(lister, size))
        db_report(file, at, "a thread's profile");
    else if (size > DB_MOST_LOADED)
        problems_add(file->problems, SEVERITY_ERROR, file->input->path, AT_BYTE(at),
                     "a thread's profile is larger than the limit of 2 GiB");
    else
        thread->has_values = true;
}

static int read_threads(struct lister *lister, struct problems *problems, struct error *err)
{
    static const struct db_section section = {"the table of profiles", 0, 4, 1, 40};
    struct db_array array;
    if (load_table(lister, DB_PROFILE, &section, problems, &array, err) < 0)
        return error_code(err);
    for (uint32_t i = 0; i < array.count; i++) {
        const struct str entry = {lister->table.data + i * array.stride, array.stride};
        const uint64_t at = array.offset + i * array.stride;
        const bool is_summary = i == 0 || db_number(entry, 40, 4) == PROFILE_IS_SUMMARY;
        const bool only_sums = array.count == 1 && !problems->count;
        if (is_summary && !only_sums)
            continue;
        struct metadb_thread thread = {
            i, {0, is_summary ? NO_THREAD : 0}, .is_summary = is_summary};
        const int known =
            is_summary ? 1 : read_identity(lister, db_number(entry, 32, 8), &thread, err);
        if (known < 0)
            return known;
        if (!known) {
            db_report(&lister->file, at, "a thread's identity");
            continue;
        }
        locate_values(lister, entry, at, &thread);
        if (!ARRAY_PUSH(&lister->metadb->threads, thread))
            return FAIL_MEMORY(err);
    }
    return 0;
}

static struct metadb_thread *find_thread(const struct metadb *metadb, uint64_t number)
{
    size_t at;
    BISECT(at, metadb->threads.count, metadb->threads.items[at].number < number);
    return at < metadb->threads.count && metadb->threads.items[at].number == number
               ? &metadb->threads.items[at]
               : NULL;
}

/* Of a trace that is cut short, the records before the cut count. */
static void locate_records(struct lister *lister, struct str entry, uint64_t at,
                           struct metadb_thread *thread)
{
    const struct db_file *file = &lister->file;
    const uint64_t begin = db_number(entry, 8, 8), end = db_number(entry, 16, 8);
    const uint64_t held = file->cut_short ? MIN(end, file->input->size) : end;
    const uint64_t count = held > begin ? (held - begin) / DB_RECORD_SIZE : 0;
    const bool sound = begin <= end && (end - begin) % DB_RECORD_SIZE == 0 &&
                       db_holds(file, begin, count, DB_RECORD_SIZE) &&
                       take_room(lister, count * DB_RECORD_SIZE);
    thread->has_trace = true;
    thread->records = begin;
    thread->record_count = sound ? count : 0;
    thread->trace_cut_short = !sound || (held < end && begin < end);
    if (thread->trace_cut_short)
        db_report(file, at, "a thread's trace");
}

static int read_traces(struct lister *lister, struct error *err)
{
    static const struct db_section section = {"the table of traces", 0, 4, 1, 24};
    struct metadb *metadb = lister->metadb;
    struct db_array array;
    if (load_table(lister, DB_TRACE, &section, &metadb->trace_problems, &array, err) < 0 ||
        (array.count && db_read(&lister->file, array.header + 16, 16, &lister->scratch, err) < 0))
        return error_code(err);
    metadb->first_time = (int64_t)db_number(buf_str(&lister->scratch), 0, 8);
    metadb->last_time = (int64_t)db_number(buf_str(&lister->scratch), 8, 8);
    for (size_t i = 0; i < array.count; i++) {
        const struct str entry = {lister->table.data + i * array.stride, array.stride};
        const uint64_t at = array.offset + i * array.stride;
        struct metadb_thread *thread = find_thread(metadb, db_number(entry, 0, 4));
        if (thread && !thread->has_trace)
            locate_records(lister, entry, at, thread);
        else
            problems_add(&metadb->trace_problems, SEVERITY_ERROR, lister->file.input->path,
                         AT_BYTE(at), "a trace is left out: %s",
                         thread ? "its thread has another" : "profile.db does not say whose it is");
    }
    return problems_check(&metadb->trace_problems, err);
}

static int compare_threads(const void *left, const void *right)
{
    const struct metadb_thread *a = left, *b = right;
    int order = COMPARE(a->id.rank, b->id.rank);
    order = order ? order : strcmp(a->host, b->host);
    order = order ? order : COMPARE(a->gpu_context, b->gpu_context);
    order = order ? order : COMPARE(a->gpu_stream, b->gpu_stream);
    return order ? order : COMPARE(a->number, b->number);
}

/* A stream has no thread number in the database, and gets one as hpcrun gives them. */
static int add_workers(struct hpc_inputs *inputs, struct error *err)
{
    const struct metadb *metadb = inputs->metadb;
    struct metadb_thread *threads = metadb->threads.items;
    if (!ARRAY_RESERVE(&inputs->workers, metadb->threads.count))
        return FAIL_MEMORY(err);
    array_sort(threads, metadb->threads.count, sizeof *threads, compare_threads);
    uint32_t streams = 0;
    for (size_t i = 0; i < metadb->threads.count; i++) {
        struct metadb_thread *thread = &threads[i];
        if (i && thread->id.rank != threads[i - 1].id.rank)
            streams = 0;
        if (thread->on_gpu)
            thread->id.thread = FIRST_GPU_THREAD + streams++;
        inputs->workers.items[inputs->workers.count++] =
            (struct hpc_worker){thread->id,
                                {STR(""), STR(""), str_of(thread->host)},
                                metadb->files[DB_PROFILE],
                                thread->has_trace ? metadb->files[DB_TRACE] : NULL,
                                thread};
    }
    return 0;
}

static void report_missing(const struct run *run, enum db_kind kind, struct problems *problems)
{
    char path[PATH_MAX];
    if (path_join(path, run->directory, db_file_name(kind)))
        problems_add(problems, SEVERITY_ERROR, path, NOWHERE,
                     "is missing, and the rest of hpcprof's database cannot be read without it");
}

int metadb_list_workers(struct hpc_inputs *inputs, const struct scope *scope, struct error *err)
{
    const struct run *run = scope->run;
    struct metadb *metadb = inputs->metadb = calloc(1, sizeof *metadb);
    if (!metadb)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < run->input_count; i++)
        metadb->files[run->inputs[i].role] = &run->inputs[i].file;
    inputs->database = &run->inputs[0].file;

    struct lister lister = {metadb, {&scope->env->files}};
    struct problems of_meta = {0};
    int result = read_kinds(&lister, &of_meta, err);
    problems_release(&of_meta);
    if (result == 0)
        result = read_threads(&lister, &inputs->problems, err);
    if (result == 0)
        result = read_traces(&lister, err);
    buf_release(&lister.table);
    buf_release(&lister.scratch);
    for (enum db_kind kind = DB_META; kind <= DB_PROFILE; kind++)
        if (!metadb->files[kind])
            report_missing(run, kind, &inputs->problems);
    return result < 0 ? result : add_workers(inputs, err);
}

void metadb_free(struct metadb *metadb)
{
    if (!metadb)
        return;
    free(metadb->threads.items);
    problems_release(&metadb->trace_problems);
    free(metadb);
}
