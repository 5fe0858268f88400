/*
 * What one flight recorder dump says, as a rank's record for the history.
 *
 *     {"version": "2.10",
 *      "pg_config": {NAME: {"desc": ..., "ranks": "[0, 2]"}},
 *      "pg_status": {PG_ID: {"last_enqueued_collective": 27}},
 *      "entries": [{"process_group": (NAME, DESC), "collective_seq_id": 27, ...}]}
 */
#ifndef RANKFS_FORMATS_FLIGHT_DUMP_H
#define RANKFS_FORMATS_FLIGHT_DUMP_H

#include "formats/flight/data.h"
#include "model/history/record.h"

enum {
    MOST_FLIGHT_RANKS = 1 << 20
};

/* What the dump says of a group, beyond the record. */
struct dump_group {
    int64_t pg_id;         /* its key in pg_status; or -1 */
    int64_t completed;     /* pg_status's last completed; or -1 */
    int64_t last_sequence; /* of its entry before; or -1 */
    size_t gaps_before;    /* how many gaps the dump had before that entry */
    ARRAY(uint32_t) peers; /* its ranks, in the order in which sends name them */
};

/* The same of an operation. */
struct dump_entry {
    struct datum frames;
    int64_t sequence, transfer; /* collective_seq_id and p2p_seq_id */
    bool before_gap;            /* the entry that was recorded next is not in the dump */
};

/* A zeroed one is empty. `record` borrows from it and from the data. */
struct dump {
    struct rank_record record; /* the caller sets `rank` and `written` */

    /* Private: */
    const struct data *data;
    size_t budget;        /* of work, in items and bytes */
    size_t listed_groups; /* the first so many are those of pg_config */
    bool blind, failed;
    struct strtab group_names;
    ARRAY(struct recorded_group) groups;
    ARRAY(struct dump_group) group_facts;
    ARRAY(struct recorded_operation) operations;
    ARRAY(struct dump_entry) entries;
    struct buf scratch;
    struct arena texts;
};

/*
 * `size` is that of the file. Fails with ENOMEM, or with a content error (base/byte_reader.h): a
 * dump that lacks some entries would make its rank seem to be behind, so none of it is used.
 */
int dump_read(struct dump *dump, const struct data *data, size_t size, struct error *err);
size_t dump_cost(const struct dump *dump);
void dump_release(struct dump *dump);

/* For its parts. All of these give nothing once the budget is spent. */
struct items dump_items(struct dump *dump, struct datum datum, enum datum_type type);
struct str dump_text(struct dump *dump, struct datum datum);
struct datum dump_find(struct dump *dump, struct datum dict, const char *key);
struct str dump_keep_scratch(struct dump *dump); /* and empties it */

/* The index of the group with that name, which is added if it is new; or STRTAB_NONE. */
uint32_t dump_group(struct dump *dump, struct str name, struct str description);

int dump_read_entries(struct dump *dump, struct items entries, struct error *err);
void dump_read_stack(struct dump *dump, struct datum list);

#endif
