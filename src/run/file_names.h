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

/* Appends a name with a NUL for each number in it: what the files of one job have in common. */
void name_pattern(struct str name, struct buf *out);

/* The finders take FILE.gz for FILE, unless it lies beside its FILE, as `gzip -k` leaves it. */
struct str input_name(const char *name);
bool is_compressed_copy(const struct listing *listing, const char *name);

#endif
