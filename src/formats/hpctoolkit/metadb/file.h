/*
 * What meta.db, profile.db and trace.db have in common. Each is a header with a table of sections,
 * little-endian structures that refer to each other by their offsets in the file, and a footer.
 * Any offset or count may be wrong, so all access goes through the checks here.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_METADB_FILE_H
#define RANKFS_FORMATS_HPCTOOLKIT_METADB_FILE_H

#include "base/array.h"
#include "base/input.h"
#include "formats/hpctoolkit/encoding/bytes.h"
#include "run/problem.h"

#define DB_MAGIC "HPCTOOLKIT"

/* The most that is held in memory of one file: all of meta.db, or one thread's values. */
#define DB_MOST_LOADED ((uint64_t)2 << 30)

enum db_kind {
    DB_META,
    DB_PROFILE,
    DB_TRACE,
    DB_KINDS
};

const char *db_file_name(enum db_kind kind);

struct db_file {
    struct files *files;
    const struct input *input;
    struct problems *problems;
    bool cut_short; /* it has no footer */
};

/* Checks the header and the footer. 1 if the file can be read, else 0 with a problem. */
int db_open(struct db_file *file, enum db_kind kind, struct error *err);

/* Whether `count` elements of `size` bytes lie in the file at `offset`, which is 0 for none. */
bool db_holds(const struct db_file *file, uint64_t offset, uint64_t count, uint64_t size);

/* Replaces `out` by these bytes. 1; or 0, with `out` empty, if the file does not hold them. */
int db_read(const struct db_file *file, uint64_t offset, uint64_t size, struct buf *out,
            struct error *err);

/* Reports that `what`, at `offset`, is damaged or cut off. */
void db_report(const struct db_file *file, uint64_t offset, const char *what);

/* The unsigned field of `size` bytes at `offset`; 0 if `bytes` ends before it. */
static inline uint64_t db_number(struct str bytes, uint64_t offset, size_t size)
{
    struct fields in = {bytes, MIN(offset, bytes.size), .little = true};
    return take_number(&in, size);
}

/* The elements of a section. */
struct db_array {
    uint64_t offset, count, stride;
    uint64_t header; /* where the section starts */
};

/*
 * A section's header is the pointer to an array, its count, and the size of an element. These say
 * how wide the last two are, and how much of an element is needed.
 */
struct db_section {
    const char *what;
    unsigned number;
    size_t count_size, stride_size; /* no stride is stored if its size is 0 */
    size_t least_stride;
};

/* As many of the section's elements as the file holds. Any others are reported. */
int db_find_array(const struct db_file *file, const struct db_section *section,
                  struct db_array *array, struct error *err);

#endif
