/* hpcstruct files, each of which describes one module in place of its binary. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_HPCSTRUCT_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_HPCSTRUCT_H

#include "symbols/lookup.h"

int lookup_in_hpcstruct(struct lookup *lookup, struct env *env, const struct input *hpcstruct,
                        struct error *err);

/* What a file's first lines say. A memo value, so that asking again costs only a stat. */
struct hpcstruct_head {
    struct buf module; /* the path of the one that it describes; empty if that is unknown */
    struct problems problems;
};

const struct hpcstruct_head *hpcstruct_head_get(struct env *env, const struct input *hpcstruct,
                                                struct error *err);

#endif
