/* One input of a merge in one pass: the records that have been read and not yet merged. */
#ifndef RANKFS_MERGE_MERGE_INPUT_H
#define RANKFS_MERGE_MERGE_INPUT_H

#include "index/indexer.h"
#include "merge/one_pass.h"

enum merge_input_state {
    INPUT_OPEN,
    INPUT_ENDED,
    INPUT_STUCK /* at a record that is too long */
};

/* It must stay where it is. */
struct merge_input {
    struct record_queue queue; /* take from it; filling moves its records */
    enum merge_input_state state;
    int64_t last_key; /* no record that is still unread has a smaller one */
    struct indexer indexer;

    /* Private: */
    const struct one_pass_plan *plan;
    const struct one_pass_source *source;
    size_t quota;
    struct stream stream;
    struct item_list items;
};

/* Sets up a zeroed one, which will hold about `quota` bytes. Release it even on failure. */
int merge_input_open(struct merge_input *input, const struct one_pass_plan *plan, size_t source,
                     size_t quota, struct bundle_writer *index, struct error *err);

bool merge_input_runs_low(const struct merge_input *input);

/* Adds at least one record, or ends, or gets stuck. ESTALE if the input has been rewritten. */
int merge_input_fill(struct merge_input *input, struct error *err);

size_t merge_input_cost(const struct merge_input *input);
/* Frees the memory for its records, and keeps its index. */
void merge_input_drop_records(struct merge_input *input);
void merge_input_release(struct merge_input *input);

#endif
