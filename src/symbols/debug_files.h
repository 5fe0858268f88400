/*
 * Tells binaries from other files, and finds their separate debug files. What a file's head says is
 * a memo value, so asking again costs only a stat.
 */
#ifndef RANKFS_SYMBOLS_DEBUG_FILES_H
#define RANKFS_SYMBOLS_DEBUG_FILES_H

#include "base/arena.h"
#include "run/env.h"

/* 1 if the file is ELF, or 0. It suits a search's `accept`. */
int is_binary(struct env *env, const struct input *file, struct error *err);

/*
 * Finds the file that has more of an ELF file's debugging information, and returns 1; or 0 if there
 * is none. The caller releases `found`, whose path lies in the arena.
 */
int find_debug_file(struct env *env, const struct input *binary, struct arena *arena,
                    struct input *found, struct error *err);

#endif
