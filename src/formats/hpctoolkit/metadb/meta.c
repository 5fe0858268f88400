/* meta.db, but for its tree: the metrics and the modules. */
#include "formats/hpctoolkit/metadb/metadb.h"

enum {
    LONGEST_STRING = 64 << 10,
    MOST_SCOPES = 64, /* of one metric; hpcprof has four, and a few statistics of each */
    SCOPE_EXECUTION = 2,
    COMBINED_BY_SUM = 0
};

#define NO_COLUMN UINT64_MAX

struct str metadb_string(struct str bytes, uint64_t offset)
{
    const uint64_t at = db_number(bytes, offset, 8);
    if (!at || at >= bytes.size)
        return STR("");
    const size_t most = MIN(bytes.size - at, LONGEST_STRING), size = strnlen(bytes.data + at, most);
    return size < bytes.size - at ? (struct str){bytes.data + at, size} : STR("");
}

/* The keys in the database's `columns` of a metric's values, for threads or for the summary. */
struct columns {
    uint64_t exclusive, inclusive;
};

static void note_scope(struct columns *columns, struct str bytes, uint64_t at, uint64_t key)
{
    const uint64_t scope = db_number(bytes, at, 8);
    if (str_is(metadb_string(bytes, scope), "function"))
        columns->exclusive = key;
    else if (scope < bytes.size && db_number(bytes, scope + 8, 1) == SCOPE_EXECUTION)
        columns->inclusive = key;
}

/* Where a metric's scopes are listed. Empty unless they lie in the file. */
static struct db_array find_scopes(const struct db_file *file, uint64_t offset, uint64_t count,
                                   uint64_t stride)
{
    const bool sound = stride && db_holds(file, offset, count, stride);
    return (struct db_array){offset, sound ? MIN(count, MOST_SCOPES) : 0, stride};
}

static struct columns columns_of_threads(struct str bytes, struct db_array scopes)
{
    struct columns columns = {NO_COLUMN, NO_COLUMN};
    for (uint64_t at = scopes.offset; scopes.count--; at += scopes.stride)
        note_scope(&columns, bytes, at, db_number(bytes, at + 8, 2));
    return columns;
}

static struct columns columns_of_summary(struct str bytes, struct db_array statistics)
{
    struct columns columns = {NO_COLUMN, NO_COLUMN};
    for (uint64_t at = statistics.offset; statistics.count--; at += statistics.stride)
        if (db_number(bytes, at + 16, 1) == COMBINED_BY_SUM &&
            str_is(metadb_string(bytes, at + 8), "$$"))
            note_scope(&columns, bytes, at, db_number(bytes, at + 18, 2) | COLUMN_OF_SUMMARY);
    return columns;
}

static bool add_column(struct hpc_database *database, uint64_t key, uint64_t meaning)
{
    uint64_t *column = key == NO_COLUMN ? &meaning : map_put(&database->columns, key);
    if (column)
        *column = meaning;
    return column != NULL;
}

/* A metric that hpcviewer shows only as inclusive has no exclusive values stored. */
static bool add_columns(struct hpc_database *database, uint32_t metric, struct columns columns)
{
    const uint64_t charged = columns.exclusive == NO_COLUMN ? COLUMN_IS_CHARGED : 0;
    return add_column(database, columns.exclusive, metric | COLUMN_IS_CHARGED) &&
           add_column(database, columns.inclusive, metric | COLUMN_IS_INCLUSIVE | charged);
}

static bool add_metric(struct hpc_database *database, const struct db_file *file, struct str bytes,
                       uint64_t header, uint64_t at)
{
    const struct str name = metadb_string(bytes, at);
    const struct db_array scopes =
        find_scopes(file, db_number(bytes, at + 8, 8), db_number(bytes, at + 24, 2),
                    db_number(bytes, header + 13, 1));
    const struct db_array statistics =
        find_scopes(file, db_number(bytes, at + 16, 8), db_number(bytes, at + 26, 2),
                    db_number(bytes, header + 14, 1));
    const struct columns columns = columns_of_threads(bytes, scopes);
    const uint64_t key = columns.exclusive == NO_COLUMN ? columns.inclusive : columns.exclusive;
    if (!name.size || name.size > NAME_MAX || !scopes.count || map_find(&database->columns, key)) {
        db_report(file, at, "a metric");
        return true;
    }
    if (key == NO_COLUMN) {
        problems_add(file->problems, SEVERITY_NOTE, file->input->path, AT_BYTE(at),
                     "the metric %.*s is left out: it has no values for functions", STR_ARG(name));
        return true;
    }
    const uint32_t metric = strtab_add(&database->metrics, name);
    return metric != STRTAB_NONE && add_columns(database, metric, columns) &&
           add_columns(database, metric, columns_of_summary(bytes, statistics));
}

static int read_metrics(struct hpc_database *database, const struct db_file *file, struct str bytes,
                        struct error *err)
{
    static const struct db_section section = {"the table of metrics", 2, 4, 1, 28};
    struct db_array array;
    if (db_find_array(file, &section, &array, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < array.count; i++)
        if (!add_metric(database, file, bytes, array.header, array.offset + i * array.stride))
            return FAIL_MEMORY(err);
    return 0;
}

/* Those that have a function, in the order of the tree. */
static int list_modules(struct hpc_database *database, struct error *err)
{
    const struct function_table *functions = &database->names.functions;
    for (size_t i = 0; i < functions->specs.count; i++) {
        const struct str module = functions->specs.items[i].module;
        if (module.size && strtab_add(&database->modules, module) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    }
    return 0;
}

int metadb_read_meta(struct hpc_database *database, struct env *env, const struct input *meta,
                     struct error *err)
{
    struct db_file file = {&env->files, meta, &database->problems};
    int result = db_open(&file, DB_META, err);
    if (result <= 0)
        return result;
    if (meta->size > DB_MOST_LOADED) {
        problems_add(file.problems, SEVERITY_ERROR, meta->path, NOWHERE,
                     "is larger than the limit of 2 GiB");
        return 0;
    }
    struct buf bytes = {0};
    char *room = buf_room(&bytes, meta->size);
    const struct str all = {room, meta->size};
    result = room ? input_read(file.files, meta, room, all.size, 0, err) : FAIL_MEMORY(err);
    if (result == 0)
        result = read_metrics(database, &file, all, err);
    if (result == 0)
        result = metadb_read_tree(database, &file, all, err);
    buf_release(&bytes);
    return result < 0 ? result : list_modules(database, err);
}
