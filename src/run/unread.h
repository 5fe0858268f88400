/*
 * Nothing vanishes in silence: the files of a directory that look like workers' output and are in
 * no run, in groups, each with the reason and what to do about it.
 */
#ifndef RANKFS_RUN_UNREAD_H
#define RANKFS_RUN_UNREAD_H

#include "base/strtab.h"
#include "run/problem.h"
#include "run/siblings.h"

struct finder;
struct found;

struct unread_group {
    const char *name;   /* the file's, or one that stands for all of them */
    const char *reason; /* a sentence without its first capital and its full stop */
    enum severity severity;
    bool told_by_run; /* it is also among the problems of a run */
    size_t count;

    /* Private: */
    const char **paths; /* owned; NULL once `count` is final */
};

/* A zeroed one is empty. */
struct unread {
    ARRAY(struct unread_group) groups;
    size_t more; /* files beyond the limit on groups */

    /* Private: */
    struct strtab explained;
    struct arena arena;
};

/* Says why these files are not read, unless a format that looks later takes them. */
int unread_add(struct finder *finder, const struct sibling_set *set, struct error *err,
               const char *format, ...) PRINTF_LIKE(4, 5);

/* The same as an error, for files that are lost to a limit. No later format gets them. */
int unread_refuse(struct finder *finder, const struct sibling_set *set, const char *reason,
                  struct error *err);

/* Claims a file that holds the other inputs of `run` over again, and leaves it out with a note. */
int unread_copy(struct finder *finder, struct found *run, const char *path, struct error *err);

/* For a file that is read, though nobody may claim it. */
int unread_exempt(struct unread *unread, const char *path, struct error *err);

/* True for the output of a tool that is known and not read, such as callgrind.out.4711. */
bool is_foreign_output(struct str name);

/* After the last format: names the files that are left. */
int unread_complete(struct finder *finder, struct error *err);

/* After that: drops the files that are inputs here, or of `above`: the parent's finder, or NULL. */
void unread_settle(struct finder *finder, const struct finder *above);

/* Appends a problem for each group; for one that a run tells of, only with `all`. */
void unread_problems(const struct finder *finder, bool all, struct problems *out);

size_t unread_cost(const struct unread *unread);
void unread_release(struct unread *unread);

#endif
