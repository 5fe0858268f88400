/*
 * A merged file that only ever grows, for `tail -f`. It is a series of batches: each is the merge
 * of what the streams have gained since the one before. Thread-safe.
 */
#ifndef RANKFS_MERGE_FOLLOW_H
#define RANKFS_MERGE_FOLLOW_H

#include "merge/merge.h"
#include "run/run.h"

/* What a view is told when it plans a batch. */
struct batch {
    bool first;      /* only the first has a header */
    bool has_origin; /* the view sets both, in the first batch that has a record */
    int64_t origin;  /* the time that counts as 0, for as long as the file lives */
    struct follow *follow;
};

/* A stream as one version of the run has it. */
struct followed {
    const char *name; /* identifies it between versions */
    const struct stream *stream;
    size_t end_span; /* the batch takes the spans before this one */
    uint64_t head;   /* stands for its first record; if that changes, the input was rewritten */
    bool may_shrink; /* it can get shorter although its input has only grown */
};

/* A place in a stream: so many bytes into a span. */
struct resume_point {
    size_t span; /* `end_span`, if nothing is new */
    uint64_t skipped;
};

/*
 * Where in a stream the batch begins: all records before that have been shown. Call it once for
 * each source. An input that has been rewritten is shown again from its start.
 */
int batch_seek(struct batch *batch, const struct followed *followed, struct resume_point *from,
               struct error *err);

struct follower {
    /* A merge of the records from each stream's batch_seek on. `scope` is only lent. */
    struct content *(*open)(const struct scope *scope, struct batch *batch, struct error *err);
};

struct follow *follow_new(const struct follower *follower);
void follow_free(struct follow *follow);

/* Appends a batch, unless this version of the run was the last one seen. Gives the new size. */
int follow_advance(struct follow *follow, const struct scope *scope, uint64_t *size,
                   struct error *err);

/* Gives the size so far without waiting, and says whether this version has been seen. */
bool follow_peek(struct follow *follow, const struct scope *scope, uint64_t *size);

/* Up to `size` bytes at `offset`, and how many there were. */
ssize_t follow_read(struct follow *follow, void *bytes, size_t size, uint64_t offset,
                    struct error *err);

#endif
