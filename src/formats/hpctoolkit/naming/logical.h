/*
 * The functions of an interpreter, such as Python's. Each process lists those that it met in a file
 * logical/LANGUAGE.NUMBER, which is a module of its own. An address there is a function's id times
 * 2^32, plus a line.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_LOGICAL_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_LOGICAL_H

#include "symbols/lookup.h"

bool is_logical_module(const char *path);

int lookup_in_logical(struct lookup *lookup, struct env *env, const struct input *file,
                      struct error *err);

#endif
