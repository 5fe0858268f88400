/* Lists of method context numbers, and their form in an .mcl file. */
#ifndef RANKFS_FORMATS_SUPERPMI_CONTEXTS_H
#define RANKFS_FORMATS_SUPERPMI_CONTEXTS_H

#include "base/buf.h"

/* The most that `superpmi -c` reads. */
#define SPMI_LONGEST_LIST 16777215

/* The bytes that a context in a list takes, with its copy while the list is sorted. */
#define SPMI_CONTEXT_COST (2 * sizeof(uint32_t))

/* A zeroed one is empty. Release it with free(contexts.items). */
struct spmi_contexts {
    uint32_t *items;
    size_t count, capacity;
};

/* In place and in linear time; duplicates are kept. */
int spmi_contexts_sort(struct spmi_contexts *contexts, struct error *err);

/* As `superpmi -c` wants them: sorted, with no duplicates and no 0. */
int spmi_contexts_normalize(struct spmi_contexts *contexts, struct error *err);

/* False if memory is out. */
bool spmi_contexts_append(struct spmi_contexts *contexts, const struct spmi_contexts *more);

/* These take sorted lists. */
size_t spmi_contexts_count(const struct spmi_contexts *contexts, uint64_t context);
void spmi_contexts_remove(struct spmi_contexts *contexts, const struct spmi_contexts *unwanted);
void spmi_contexts_format(const struct spmi_contexts *contexts, struct buf *out);

#endif
