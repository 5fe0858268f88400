/*
 * A database of hpcprof's from 2022.10 on. meta.db has the call tree of all threads, with names.
 * profile.db has each thread's identity and values, and trace.db its samples; both refer to the
 * nodes of that tree, its contexts, by id. cct.db has the values once more, and is not read.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_METADB_METADB_H
#define RANKFS_FORMATS_HPCTOOLKIT_METADB_METADB_H

#include "formats/hpctoolkit/database/database.h"
#include "formats/hpctoolkit/metadb/file.h"

struct trace;

/* The folder into which hpcprof copies each source that it finds, under its absolute path. */
#define DB_SOURCES "src"

enum {
    DB_VALUE_SIZE = 10,       /* a value id and a double */
    DB_INDEX_ENTRY_SIZE = 12, /* a context id and the number of its first value */
    DB_RECORD_SIZE = 12       /* a time and a context id */
};

/* Who a worker is, and where its data lies. */
struct metadb_thread {
    uint32_t number; /* its place in profile.db */
    struct worker id;
    char host[17];
    bool is_summary; /* the sums over all threads, of a database that has nothing else */
    bool on_gpu, has_values, has_trace;
    uint32_t gpu_context, gpu_stream;
    uint64_t values, value_count, index, context_count; /* in profile.db */
    uint64_t records, record_count;                     /* in trace.db */
    bool trace_cut_short;
};

struct metadb {
    const struct input *files[DB_KINDS]; /* NULL where one is missing */
    ARRAY(struct metadb_thread) threads;
    int64_t first_time, last_time; /* of all traces, as trace.db says */
    struct problems trace_problems;
};

/* Adds the directory's database as its run, unless the run `measured` has that folder. */
int metadb_find(struct finder *finder, bool measured, struct error *err);

/* Sets inputs->metadb, and adds its workers in any order. From the files' headers alone. */
int metadb_list_workers(struct hpc_inputs *inputs, const struct scope *scope, struct error *err);
void metadb_free(struct metadb *metadb);

/*
 * In the database's `trace_ids`, the low half of a value is the context's frame: an index + 1. One
 * of these is set unless the context is a loop or an instruction inside that frame.
 */
#define CONTEXT_IS_CALL ((uint64_t)1 << 32)
#define CONTEXT_IS_LINE ((uint64_t)1 << 33)

/* In its `columns`, a key is a value id, with this for those of the summary. */
#define COLUMN_OF_SUMMARY ((uint64_t)1 << 16)

/* A value there is a metric, with one or both of these. */
#define COLUMN_IS_CHARGED ((uint64_t)1 << 32)
#define COLUMN_IS_INCLUSIVE ((uint64_t)1 << 33)

/* Fills the empty database from meta.db. */
int metadb_read_meta(struct hpc_database *database, struct env *env, const struct input *meta,
                     struct error *err);

/* For that: the frames and contexts from the whole file's `bytes`. */
int metadb_read_tree(struct hpc_database *database, const struct db_file *file, struct str bytes,
                     struct error *err);

/* The string that the pointer at `offset` leads to. Empty if there is none. */
struct str metadb_string(struct str bytes, uint64_t offset);

/* Appends one worker's values. Returns 1, or 0 if it has none that could be read. */
int metadb_read_values(const struct hpc_database *database, struct files *files,
                       const struct hpc_worker *worker, struct hpc_charges *out,
                       struct problems *problems, struct error *err);

const struct trace *metadb_trace_get(const struct scope *scope, struct error *err); /* pinned */

#endif
