/*
 * A run: the inputs behind one folder under merged/, as they were at one moment. It never changes;
 * when an input does, there is a new run with another version. Runs, and all that is computed from
 * them, are memo values (base/memo.h): unpin them with memo_put.
 */
#ifndef RANKFS_RUN_RUN_H
#define RANKFS_RUN_RUN_H

#include "base/arena.h"
#include "run/env.h"
#include "run/selection.h"

/* What a run has, as told by names and headers. It decides which files exist. */
enum trait {
    TRAIT_TRACE = 1 << 0,
    TRAIT_PROFILE = 1 << 1,
    TRAIT_LOG = 1 << 2,
    /* In compare/ it yields to runs without this: it renames none, and comes after them all. */
    TRAIT_SECONDARY = 1 << 6,
    TRAIT_STEPS = 1 << 7, /* its trace may have steps and GPUs, as a training job's does */
    TRAIT_OWN = 1 << 8    /* this and higher bits are each format's own */
};

struct run_input {
    struct input file; /* file.path is relative to RESULTS, as problems give it */
    const char *name;  /* relative to the run's directory */
    unsigned role;     /* the format's own */
};

struct run {
    const struct format *format; /* see formats/format.h */
    const char *directory;       /* relative to RESULTS; "" for RESULTS itself */
    const char *merged;          /* what merged/ is called there */
    const char *folder;          /* under merged/, like "tau" or "otf2/traces" */
    unsigned traits, selectors;
    struct run_input *inputs; /* in the order in which the format found them */
    size_t input_count;
    struct problems notes;           /* the finder's, about files that were left out */
    ARRAY(const struct run *) parts; /* pinned; only a run that gathers others has them */

    uint64_t id;      /* the same for every version; names the run's files in the cache */
    uint64_t version; /* covers the options, and each input's name, size, mtime and ctime */
    int64_t changed;  /* the newest ctime */
    struct visibility visibility;
    struct arena arena;
};

/* What a merged file is computed from. */
struct scope {
    struct env *env;
    const struct run *run;
    const struct selection *selection;
    const struct run *against; /* the run that against= names, or NULL */
};

/* The same run with no selectors. */
struct scope scope_whole(const struct scope *scope);

/*
 * The pinned value of `type` for the whole run, or for this selection of it; or NULL. Its build
 * function gets a `const struct scope *` for `arg`. The value may borrow from the run, but must
 * copy what it keeps of the selection.
 */
const void *run_memo(const struct scope *scope, const struct memo_type *type, struct error *err);
const void *scope_memo(const struct scope *scope, const struct memo_type *type, struct error *err);

/* Differs between runs, versions and selections. */
uint64_t scope_key(const struct scope *scope);

/* Names the file in the cache that this run keeps for one purpose. */
uint64_t run_slot(const struct run *run, const char *purpose);

/*
 * For a failed read of `input`: if that is the input's problem, adds it and returns 0. Otherwise
 * the request has failed, and this returns the error.
 */
int run_blame(const struct input *input, const struct error *err, struct problems *problems);
int run_blame_at(const struct input *input, struct position position, const struct error *err,
                 struct problems *problems);

#endif
