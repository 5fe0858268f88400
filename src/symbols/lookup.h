/*
 * The names of some addresses in one module. Whatever describes the module is read once, from end
 * to end, and only what covers a wanted address is kept: such files reach gigabytes.
 *
 *     lookup_init(&lookup, addresses, count);
 *     lookup_in_binary(&lookup, env, files, count, err);   or lookup_in_kallsyms
 *     ... lookup.answers[i] ...
 *     lookup_release(&lookup);
 *
 * A format with a description of its own fills the answers itself, with the last three functions
 * below. What is wrong with a description goes to the lookup's problems.
 */
#ifndef RANKFS_SYMBOLS_LOOKUP_H
#define RANKFS_SYMBOLS_LOOKUP_H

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
    uint32_t host;           /* the routine that it is inlined into: an earlier index + 1, or 0 */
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
    const char *advice; /* the caller may set it: what to do about a binary that cannot be read */
    bool too_deep;      /* some DWARF was left unread for its nesting */
    bool failed;        /* memory ran out; sticky */
};

void lookup_init(struct lookup *lookup, const uint64_t *addresses, size_t count);
void lookup_release(struct lookup *lookup);

/* The index of the first address that is not below this one. */
size_t lookup_seek(const struct lookup *lookup, uint64_t address);
uint32_t lookup_string(struct lookup *lookup, struct str text);
uint32_t lookup_add_routine(struct lookup *lookup, struct routine routine); /* its index + 1 */

#endif
