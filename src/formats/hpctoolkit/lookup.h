/*
 * The names of some addresses in one module. Whatever describes the module is read once, from end
 * to end, and only what covers a wanted address is kept: such files reach gigabytes.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_LOOKUP_H
#define RANKFS_FORMATS_HPCTOOLKIT_LOOKUP_H

#include "base/strtab.h"
#include "run/env.h"

/* Texts are ids in the lookup's `strings`, where 0 is the empty one. Line 0 is unknown. */
struct source_line {
    uint32_t file, line;
};

/* A function, or one inlined copy of a function. */
struct routine {
    uint32_t name;
    struct source_line start;
    uint32_t host;           /* the routine that it is inlined into: an index + 1, or 0 */
    struct source_line call; /* where in the host */
};

struct answer {
    uint32_t routine; /* an index + 1, or 0 if the address has no name */
    struct source_line at;
};

struct lookup {
    const uint64_t *addresses; /* borrowed; ascending and distinct */
    struct answer *answers;    /* one for each */
    size_t count;
    ARRAY(struct routine) routines;
    struct strtab strings;
    struct problems problems;
    bool too_deep; /* some DWARF was left unread for its nesting */
    bool failed;   /* memory ran out; sticky */
};

void lookup_init(struct lookup *lookup, const uint64_t *addresses, size_t count);
void lookup_release(struct lookup *lookup);

/* The index of the first address that is not below this one. */
size_t lookup_seek(const struct lookup *lookup, uint64_t address);
uint32_t lookup_string(struct lookup *lookup, struct str text);
uint32_t lookup_add_routine(struct lookup *lookup, struct routine routine); /* its index + 1 */

/* The three kinds of description. What is wrong with one goes to the lookup's problems. */

int lookup_in_structure(struct lookup *lookup, struct env *env, const struct input *hpcstruct,
                        struct error *err);

/* A copy of /proc/kallsyms, compressed with xz or not. */
int lookup_in_kernel(struct lookup *lookup, struct env *env, const struct input *symbols,
                     struct error *err);

/* A binary, and then the files that binary_next_file led to. */
enum {
    MOST_BINARY_FILES = 3
};
int lookup_in_binary(struct lookup *lookup, struct env *env, const struct input *files,
                     size_t count, struct error *err);

/* Appends the path of the module that an hpcstruct file describes, from its first lines. */
int structure_module(struct env *env, const struct input *hpcstruct, struct buf *path,
                     struct problems *problems, struct error *err);

/*
 * Adds the paths at which more of this ELF file's debugging information may be: its separate
 * debug file, or the part that dwz has split off. Returns 1, or 0 if it is no ELF file.
 */
int binary_next_file(struct env *env, const struct input *binary, struct strtab *paths,
                     struct error *err);

#endif
