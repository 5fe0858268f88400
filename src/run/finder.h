/*
 * How a format finds its runs in one directory: by names, and where need be by headers. This is
 * done for every directory that is listed, and again and again while a job runs, so it must be
 * cheap. Paths are relative to that directory. Not thread-safe, except for the peeks.
 */
#ifndef RANKFS_RUN_FINDER_H
#define RANKFS_RUN_FINDER_H

#include "base/listing.h"
#include "base/strtab.h"
#include "run/env.h"
#include "run/unread.h"

struct found_input {
    const char *name;
    unsigned role;
};

struct found {
    const struct format *format;
    const char *folder;
    unsigned traits, selectors; /* the format sets those that its models do not imply */
    ARRAY(struct found_input) inputs;
    struct problems notes; /* about files that were left out of it */
    bool covered;          /* it is a part of another run, here or above, and so is not listed */
    bool is_subset;        /* that other run is here, so it answers only when asked for by name */
};

struct finder {
    struct env *env;
    const char *directory; /* relative to RESULTS */
    struct listing listing;
    struct unread unread;

    /* Private: */
    const struct format *format; /* whose turn it is */
    ARRAY(struct found *) runs;
    ARRAY(struct listing *) sublistings;
    struct strtab sublisted, claimed, folders;
    struct strtab below; /* the inputs that lie in folders */
    int64_t changed;     /* the newest ctime of the directories that were listed */
    struct arena arena;
};

/* A folder's listing, owned by the finder; empty if it is unreadable. NULL without memory. */
const struct listing *finder_list(struct finder *finder, const char *path, struct error *err);

/* What the build function of an examination gets for `arg`. */
struct examination {
    struct files *files;
    const struct input *input;
    uint64_t detail;
};

/*
 * Sets *value to what `type` makes of a file, pinned; or to NULL if the file is empty, unreadable
 * or no regular file. It is remembered, for each `detail`, until the file changes.
 */
int finder_examine(const struct finder *finder, const char *path, const struct memo_type *type,
                   uint64_t detail, const void **value, struct error *err);

/*
 * Appends a file's first `most` bytes, or nothing if it is unreadable or no regular file. They are
 * remembered until the file changes.
 */
int finder_peek(const struct finder *finder, const char *path, size_t most, struct buf *out,
                struct error *err);

/* The same for about `size` bytes of its text, however that was saved: see text_head. */
int finder_peek_text(const struct finder *finder, const char *path, size_t size, struct buf *out,
                     struct error *err);

/* The same for its last `size` bytes. Nothing if its text cannot be read in place. */
int finder_peek_tail(const struct finder *finder, const char *path, size_t size, struct buf *out,
                     struct error *err);

/* 0 if it is unreadable. */
uint64_t finder_size(const struct finder *finder, const char *path);

/*
 * The run in `folder`, which is the format's name, or that, a slash and one more name. It is
 * added if it is new. NULL without memory.
 */
struct found *finder_run(struct finder *finder, const char *folder, struct error *err);

/* Makes a file an input of `run`, and claims it: an input belongs to one run. */
int finder_add(struct finder *finder, struct found *run, const char *path, unsigned role,
               struct error *err);

/* Makes it an input without the claim, so that a format that looks later may read it as well. */
int finder_share(struct finder *finder, struct found *run, const char *path, unsigned role,
                 struct error *err);

/* Keeps a file from the formats that look later, without making it an input. */
int finder_claim(struct finder *finder, const char *path, struct error *err);
bool finder_is_claimed(const struct finder *finder, const char *path);

/* Whether a file in one of its folders is an input. */
bool finder_reads_below(const struct finder *finder, const char *folder, const char *file);

/* After the search: sets aside what is read by `above`, the parent's finder, which may be NULL. */
void finder_settle(struct finder *finder, const struct finder *above);

/* Frees all that only the search needed; `listing`, `unread` and `runs` stay. */
void finder_finish(struct finder *finder);
size_t finder_cost(const struct finder *finder);
void finder_release(struct finder *finder);

#endif
