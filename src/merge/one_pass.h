/*
 * Merges inputs that have no index yet, for a reader that takes the whole file in order. It reads
 * them once, gives the first bytes at once, and leaves their index in the cache.
 *
 * It serves files whose records are those of the inputs, edited in place or behind a prefix. The
 * caller must know from the inputs' beginnings that the bytes will be those of merge/merge.h.
 *
 * The merge goes in rounds. Each tops up the sources that are running low, and merges all that no
 * record which is still unread can precede. Here source 1 has more to come, which may have a 5:
 *
 *                 has read     merged now   waits
 *     source 0:   1 5 8 9      1 5          8 9
 *     source 1:   2 4 5        2 4 5
 *     source 2:   4 5 6        4            5 6
 */
#ifndef RANKFS_MERGE_ONE_PASS_H
#define RANKFS_MERGE_ONE_PASS_H

#include "index/index.h"
#include "merge/content.h"
#include "merge/radix.h"

/* On equal keys the earlier source comes first. */
struct one_pass_source {
    const struct run_input *input;
    int64_t least_key; /* smaller ones are raised to it */
    struct record_prefix prefix;
};

/* It borrows all. */
struct one_pass_plan {
    const struct scope *scope;
    const struct scanner *scanner;
    const struct one_pass_source *sources;
    size_t source_count;
    size_t record_size; /* if all records have one size and no prefix; else 0 */
    /* Optional, on any thread: changes a span's records in place. It gets the scanner's `arg`. */
    int (*edit)(const void *arg, const struct run_input *input, const struct span *span,
                char *bytes, struct error *err);
};

/* False under any selector but ranks=, and if the run's files are too small to gain from it, or too
 * many for memory=. */
bool one_pass_suits(const struct scope *scope);

/*
 * Sends nothing if the cache has an index, and stops before a record that is too long for it. If
 * the sink is then not done, the indexed file has the rest.
 */
int one_pass_send(const struct one_pass_plan *plan, struct sink *sink, struct error *err);

#endif
