/*
 * What the names of workers' files and folders say, for every format's finder. It looks at names
 * alone, never at contents.
 */
#ifndef RANKFS_RUN_FILE_NAMES_H
#define RANKFS_RUN_FILE_NAMES_H

#include "base/buf.h"
#include "base/listing.h"

/* A number that a name labels as a rank, as "rank-3" and "LOCAL_RANK=3" do. */
struct rank_label {
    uint64_t rank;
    struct str text; /* from "rank" to the last digit */
    bool local;      /* "local" stands before it: it counts within a node */
};

/* Finds the next label in *name, in any case, and consumes up to its end. False if there is none.
 */
bool take_rank_label(struct str *name, struct rank_label *label);

/* True for rank.N, rank-N, rank_N and rankN: the folder of one rank. */
bool is_rank_folder_name(const char *name, uint64_t *rank);

/* True for those, and for others that name a worker or its place: worker_3, node12, gpu0-pid47. */
bool is_worker_folder_name(const char *name);

/* Appends a name with a NUL for each number in it: what the files of one job have in common. */
void name_pattern(struct str name, struct buf *out);

/*
 * The finders take FILE.gz, FILE.zst, FILE.xz and FILE.bz2 for FILE. Where several lie side by
 * side, as `gzip -k` leaves them, FILE counts, or else the first of these. The others are copies.
 */
struct str input_name(const char *name);
const struct listed *find_input(const struct listing *listing, struct str name);
bool is_compressed_copy(const struct listing *listing, const char *name);

/* The name without the number that may follow its extension: "data.csv" of "data.csv.3". */
struct str without_last_number(struct str name);

/* What follows the last dot; empty if there is none. */
struct str extension_of(struct str name);

#endif
