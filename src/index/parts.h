/*
 * A spool (index/spool.h) in parts, so that a changed input costs only its own work. A part is what
 * one input becomes: any number of streams, and its metadata.
 *
 * The parts that one call has to write go into one new file of the cache, a segment. The others
 * stay in the segments where they are:
 *
 *     at first             [a b c]
 *     d appears            [a b c] [d]
 *     b changes            [a - c] [d] [b]
 *     a changes            [d] [b] [a c]        c is copied out of a segment that is mostly dead
 *
 * There are at most MOST_SEGMENTS, so that any number of inputs needs few descriptors. Processes
 * that share work (index/share.h) share the parts that are due.
 */
#ifndef RANKFS_INDEX_PARTS_H
#define RANKFS_INDEX_PARTS_H

#include "index/share.h"

enum {
    MOST_SEGMENTS = 10
};

struct part_source {
    uint64_t name;    /* the same for every version of the input, and for no other input */
    uint64_t version; /* covers all that the part depends on, besides the recipe's version */
    uint64_t size;    /* in input bytes */
};

/* The source of a part that depends on one file alone. */
struct part_source part_of_input(const struct input *input);
/* Makes it depend on one more. */
void part_add_input(struct part_source *source, const struct input *input);

/* A finished part. All of it is borrowed. */
struct part {
    struct stream *streams;
    size_t stream_count;
    struct unpacker metadata;
};

/* A part to write. Its streams may have any place from `first_place` on, up to 2^31 of them. */
struct part_draft {
    size_t index;
    struct spool *spool;
    uint64_t first_place;
    struct buf metadata;
    struct part earlier; /* another version's, if the recipe `resumes` and there is one; else 0 */
};

struct parts_recipe {
    uint64_t slot, version; /* the version covers what all parts depend on */
    size_t count;
    void *arg;
    struct part_source (*source)(void *arg, size_t index);
    /* Optional. Is told which parts `write` will get, unless there are none. */
    int (*prepare)(void *arg, const struct work_list *due, struct error *err);
    /* Runs on several threads, and flushes its writers. It need not count its input as done. */
    int (*write)(void *arg, struct part_draft *draft, struct error *err);
    /*
     * Optional. Gets each part in order, cached or not, and checks it as a spool_recipe's `read`
     * does. The streams stay where they are, and the metadata is valid during the call.
     */
    void (*read)(void *arg, size_t index, struct part *part);
    unsigned at_once;    /* the most parts to write at a time, or 0. With 1 they come in order */
    bool resumes;        /* `write` can use an earlier part */
    bool counts_as_done; /* `write` adds to the env's work_done as it goes */
};

/* Fills the empty `streams` with those of all parts, in order. Release them even on failure. */
int parts_get(struct streams *streams, struct env *env, const struct parts_recipe *recipe,
              struct error *err);

/* The same for parts that have no streams. */
int parts_get_metadata(struct env *env, const struct parts_recipe *recipe, struct error *err);

/* Whether the cache has any part of this slot and version, wanted or not. */
bool parts_exist(struct env *env, const struct parts_recipe *recipe);

/* For a part's stream that could not be taken apart: drops its file from the cache, and fails. */
int parts_fail_wrong(struct env *env, const struct stream *stream, struct error *err);

#endif
