/* Names addresses from an ELF file and its separate debug files. Without libdw, none is read. */
#ifndef RANKFS_SYMBOLS_BINARY_H
#define RANKFS_SYMBOLS_BINARY_H

#include "symbols/lookup.h"

/* The binary, its debug file, and the part of that which dwz has split off. */
enum {
    MOST_BINARY_FILES = 3
};

/* `files` are a binary, and then those that find_debug_file led to. */
int lookup_in_binary(struct lookup *lookup, struct env *env, const struct input *files,
                     size_t count, struct error *err);

/*
 * Adds the paths at which more of this ELF file's debugging information may be: its separate
 * debug file, or the part that dwz has split off. Returns 1, or 0 if it is no ELF file.
 */
int binary_debug_paths(struct env *env, const struct input *binary, struct strtab *paths,
                       struct error *err);

#endif
