/*
 * One worker's profile, on its way into the merged one (model/profile.h). A format fills it:
 *
 *     metric = sheet_metric(sheet, name, unit);
 *     function = sheet_function(sheet, &(struct function_spec){.name = ...});
 *     node = sheet_node(sheet, ROOT_NODE or a node, function);
 *     sheet_charge(sheet, node, metric, value, calls);
 *
 * The ids mean nothing outside the sheet. Lack of memory is sticky, as in a buf: every call is
 * then harmless, and profile_add fails. Not thread-safe, but sheets share nothing.
 */
#ifndef RANKFS_MODEL_WORKER_PROFILE_H
#define RANKFS_MODEL_WORKER_PROFILE_H

#include "base/map.h"
#include "base/strtab.h"
#include "run/problem.h"
#include "run/worker.h"

/* The parent of outermost calls. It stands for no function, and takes no charge. */
#define ROOT_NODE UINT32_MAX

/* sheet_function sets those that a name implies; a format may add more. */
enum function_flag {
    FUNCTION_WAITS = 1 << 0,    /* MPI or another wait: time in and below it is no work */
    FUNCTION_SERVICE = 1 << 1,  /* the main loop of an MPI library's or a profiler's thread */
    FUNCTION_OVERLAPS = 1 << 2, /* repeats what other functions count, so it is in no total */
    FUNCTION_MPI = 1 << 3,
    FUNCTION_SCAFFOLD = 1 << 4 /* the tool's own, which even a thread that does nothing has */
};

/* Two functions are the same if all but their flags are. Empty or 0 is unknown. */
struct function_spec {
    struct str name, module, file;
    uint32_t line;
    unsigned flags;
};

/* Distinct functions, numbered in order of arrival. A zeroed one is empty. */
struct function_table {
    struct strtab keys;
    ARRAY(struct function_spec) specs; /* by id; the text lies in the keys, and is terminated */
    struct buf scratch;
};

/* What is known of a series of values, such as the sizes of messages. */
struct tally {
    double count, min, max, mean;
    double squares; /* the sum of the squared distances from the mean */
};

struct call_node {
    uint32_t parent; /* an earlier node, or ROOT_NODE */
    uint32_t function;
};

struct worker_figure {
    uint32_t subject, metric; /* a node's charge, or a function's statement */
    double calls, exclusive, inclusive;
};

struct worker_line {
    uint32_t file, line, metric;
    double value;
};

struct worker_cost {
    double total;
    double waiting; /* the part in and below functions with FUNCTION_WAITS */
};

/* A zeroed one is empty. */
struct worker_profile {
    /* The format sets these: */
    struct worker id;
    const char *file; /* borrowed until profile_add returns; relative to RESULTS */
    bool absent;      /* nothing could be read, so it is no worker; its problems still count */
    struct problems problems;

    /* Private: */
    struct function_table functions;
    struct strtab metrics, texts, counter_names;
    ARRAY(uint32_t) units; /* by metric, in `texts` */
    ARRAY(struct call_node) nodes;
    struct map children, charged;
    ARRAY(struct worker_figure) charges, statements;
    ARRAY(struct worker_line) lines;
    ARRAY(struct tally) counters;
    struct worker_cost *costs; /* by metric; NULL until sheet_finish */
    bool failed;
};

/*
 * Each gives the same id for the same arguments. A metric exists even if nothing is charged to it.
 * `unit` is "s", "ms", "us" or "ns" for times, and otherwise any word, or "" if unknown.
 */
uint32_t sheet_metric(struct worker_profile *sheet, struct str name, const char *unit);
uint32_t sheet_function(struct worker_profile *sheet, const struct function_spec *spec);
uint32_t sheet_node(struct worker_profile *sheet, uint32_t parent, uint32_t function);

/* Adds to a node's exclusive value and calls. Values must be finite. */
void sheet_charge(struct worker_profile *sheet, uint32_t node, uint32_t metric, double value,
                  double calls);

/* Adds to a source line's value. This is beside the charge to a node, not instead of it. */
void sheet_charge_line(struct worker_profile *sheet, struct str file, uint32_t line,
                       uint32_t metric, double value);

/*
 * Adds to a function's figures, for a format that records them. In a sheet without statements they
 * are summed from the tree, where recursion counts once.
 */
void sheet_state(struct worker_profile *sheet, uint32_t function, uint32_t metric, double calls,
                 double exclusive, double inclusive);

void sheet_count(struct worker_profile *sheet, struct str counter, struct tally tally);

/* Works out the sums, once. The profile calls it; nothing may be added afterwards. */
int sheet_finish(struct worker_profile *sheet, struct error *err);

size_t sheet_cost(const struct worker_profile *sheet);
void sheet_clear(struct worker_profile *sheet);   /* keeps the memory for the next worker */
void sheet_release(struct worker_profile *sheet); /* leaves it empty and usable */

/* The function's id; its flags are added to those it has. STRTAB_NONE without memory. */
uint32_t function_table_add(struct function_table *table, const struct function_spec *spec);
/* The same, for a function of another table. */
uint32_t function_table_copy(struct function_table *table, const struct function_table *from,
                             uint32_t id);
size_t function_table_cost(const struct function_table *table);
void function_table_release(struct function_table *table);

/* The flags that a function's name implies. */
unsigned function_flags(struct str name);

/* A function's name without the source position that TAU appends, which is put in `spec`. */
struct str function_split_position(struct str name, struct function_spec *spec);

void tally_join(struct tally *tally, struct tally more);

#endif
