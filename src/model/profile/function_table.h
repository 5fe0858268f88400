/* The functions of a profile, each kept once. */
#ifndef RANKFS_MODEL_PROFILE_FUNCTION_TABLE_H
#define RANKFS_MODEL_PROFILE_FUNCTION_TABLE_H

#include "base/array.h"
#include "base/strtab.h"
#include "model/call_kind.h"

/* Two functions are the same if their name, module, file and line are. Empty or 0 is unknown. */
struct function_spec {
    struct str name, module, file;
    uint32_t line;
    struct call_type call; /* if the format leaves it zero, a worker's profile goes by the name */
    bool overlaps;         /* it repeats what other functions count, so it is in no total */
    size_t suffix_size;    /* so many bytes at the end of the name only repeat the file and line */
};

/* The name to show where the file and line are not wanted. */
static inline struct str function_label(const struct function_spec *function)
{
    return (struct str){function->name.data, function->name.size - function->suffix_size};
}

/* Distinct functions, numbered in order of arrival. A zeroed one is empty. */
struct function_table {
    struct strtab keys;
    ARRAY(struct function_spec) specs; /* by id; the text lies in the keys, and is terminated */
    struct buf scratch;
};

/* The function's id. `call` and `overlaps` fill in what was zero. STRTAB_NONE without memory. */
uint32_t function_table_add(struct function_table *table, const struct function_spec *spec);
/* The same, for a function of another table. */
uint32_t function_table_copy(struct function_table *table, const struct function_table *from,
                             uint32_t id);
size_t function_table_cost(const struct function_table *table);
void function_table_release(struct function_table *table);

/*
 * The function of a timer's name, to which TAU appends the source position in whichever format it
 * writes. The result borrows from `name`.
 */
struct function_spec function_of_timer(struct str name);

/*
 * The name on which different tools agree: "solve" for "void solve(int) C", and "MPI_Send" for
 * "MPI_Send()" and "PMPI_Send". It borrows from the function.
 */
struct str function_bare_name(const struct function_spec *function);

#endif
