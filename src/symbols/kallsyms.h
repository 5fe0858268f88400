/* Names the kernel's addresses from a copy of /proc/kallsyms, compressed with xz or not. */
#ifndef RANKFS_SYMBOLS_KALLSYMS_H
#define RANKFS_SYMBOLS_KALLSYMS_H

#include "symbols/lookup.h"

int lookup_in_kallsyms(struct lookup *lookup, struct env *env, const struct input *symbols,
                       struct error *err);

#endif
