/*
 * What a TAU run's traces are, from their edfs and a look at both ends of each: enough for tau.edf,
 * for the size of tau.trc, and to tell damage, with no pass over the records. A memo value.
 */
#ifndef RANKFS_FORMATS_TAU_TRACE_CATALOG_H
#define RANKFS_FORMATS_TAU_TRACE_CATALOG_H

#include "formats/tau/trace/dictionary.h"
#include "run/run.h"
#include "run/worker.h"

#define TAU_NO_INPUT UINT32_MAX

/* These two are plain data, which the cache keeps. */
struct tau_node {
    struct tau_ids ids;
    uint32_t rank;
    uint32_t edf; /* among the run's inputs, or TAU_NO_INPUT */
    uint32_t whole, cut_short;
};

struct tau_file {
    uint64_t records;
    uint64_t head; /* a hash of the first record, which tells this run from a rerun */
    struct worker worker;
    uint32_t input; /* among the run's inputs */
    uint32_t node, layout, readable;
    uint16_t finished, compressed;
};

struct tau_catalog {
    const struct run *run;
    bool merged;                  /* the one file is a tau.trc, with the records of all workers */
    ARRAY(struct tau_file) files; /* in bytewise order of their names; the run's first inputs */
    ARRAY(struct tau_node) nodes;
    struct tau_dictionary dictionary;
    struct problems problems;
    uint64_t identity; /* a hash of all the above */
    /* The id of the records that only continue the one before them; negative if there are none. */
    int64_t continuation;
};

/* Pinned, or NULL. It is the whole run's, whatever the selection. */
const struct tau_catalog *tau_catalog_get(const struct scope *scope, struct error *err);

#endif
