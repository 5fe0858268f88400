/* hpcstruct files, each of which describes one module in place of its binary. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_HPCSTRUCT_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_HPCSTRUCT_H

#include "symbols/lookup.h"

int lookup_in_hpcstruct(struct lookup *lookup, struct env *env, const struct input *hpcstruct,
                        struct error *err);

/* Appends the path of the module that the file describes, from its first lines. */
int hpcstruct_module(struct env *env, const struct input *hpcstruct, struct buf *path,
                     struct problems *problems, struct error *err);

#endif
