/* The workers' .mcl files of one kind, merged as SuperPMI's parent merges them. */
#ifndef RANKFS_FORMATS_SUPERPMI_LISTS_H
#define RANKFS_FORMATS_SUPERPMI_LISTS_H

#include "formats/superpmi/files.h"
#include "formats/superpmi/sorted.h"

struct spmi_list_part {
    size_t count;
    uint32_t highest;
};

struct spmi_list {
    bool written;                 /* some worker has such a file */
    struct spmi_sorted contexts;  /* with duplicates */
    struct spmi_list_part *parts; /* for each worker of the worker list */
    struct problems problems;
};

/* The pinned list for SPMI_FAIL_LIST or SPMI_DIFF_LIST, or NULL. It reads no other files. */
const struct spmi_list *spmi_list_get(const struct scope *scope, enum spmi_role role,
                                      struct error *err);

#endif
