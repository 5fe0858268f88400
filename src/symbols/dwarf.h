/* The part of reading a binary that needs no files. Only for builds with RANKFS_HAVE_LIBDW. */
#ifndef RANKFS_SYMBOLS_DWARF_H
#define RANKFS_SYMBOLS_DWARF_H

#include "symbols/lookup.h"

#include <libelf.h>

/*
 * Answers with the lines, functions and inlined calls in `debug`. `shared` is the part that dwz has
 * split off from it, or NULL. False if the information is damaged, or the lookup has failed.
 */
bool lookup_in_dwarf(struct lookup *lookup, Elf *debug, Elf *shared);

#endif
