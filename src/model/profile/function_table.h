/* The functions of a profile, each kept once. */
#ifndef RANKFS_MODEL_PROFILE_FUNCTION_TABLE_H
#define RANKFS_MODEL_PROFILE_FUNCTION_TABLE_H

#include "base/array.h"
#include "base/strtab.h"

/* worker_profile_function sets those that a name implies; a format may add more. */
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

#endif
