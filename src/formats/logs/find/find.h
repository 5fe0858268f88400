/* Finds per-rank logs. Each way to lay them out has its own function, and this is what they share.
 */
#ifndef RANKFS_FORMATS_LOGS_FIND_FIND_H
#define RANKFS_FORMATS_LOGS_FIND_FIND_H

#include "run/file_names.h"
#include "run/finder.h"

/* An input's role is one of these and a number. */
enum log_role {
    ROLE_RANK,      /* a log; the number is its rank */
    ROLE_NUMBERED,  /* the same, unless all logs state other ranks */
    ROLE_CONTINUED, /* the next part of the log before it, which was rotated */
    ROLE_ASSIGNED,  /* a log whose name has no rank; the number stands in for one */
    ROLE_LABELLED,  /* has the lines of several ranks; the number is its node */
    /* torchrun's, numbered by local rank: */
    ROLE_LOCAL,   /* a log */
    ROLE_SIBLING, /* the rank's other log, which may tell its global rank */
    ROLE_FAILURE, /* error.json */
    ROLE_COUNT = 16
};

#define HIGHEST_RANK HIGHEST_NAMED_RANK

static inline unsigned role_of(enum log_role kind, uint32_t number)
{
    return number * ROLE_COUNT + kind;
}

static inline enum log_role role_kind(unsigned role)
{
    return (enum log_role)(role % ROLE_COUNT);
}

static inline uint32_t role_number(unsigned role)
{
    return role / ROLE_COUNT;
}

int logs_find(struct finder *finder, struct error *err);

/* The layouts, in the order in which they claim files. */
int find_by_patterns(struct finder *finder, struct error *err); /* -o logs= */
int find_torchrun(struct finder *finder, struct error *err);
int find_rank_folders(struct finder *finder, struct error *err); /* Open MPI's rank.N/stdout */
int find_hpctoolkit_logs(struct finder *finder, struct error *err);
int find_glog(struct finder *finder, struct error *err);
int find_numbered(struct finder *finder, struct error *err);
int find_labelled(struct finder *finder, struct error *err); /* slurm-JOB.out */

/* 1 if a file has several ranks' labelled lines or a launcher's messages; else 0 or an error. */
int is_shared_output(const struct finder *finder, const char *path, struct error *err);
/* The same for what torchrun writes for a node. */
int is_node_output(const struct finder *finder, const char *path, struct error *err);

/* Adds the file `folder`/`file` to the run logs/`name`, unless it is claimed. */
int add_log(struct finder *finder, struct str name, const char *folder, const char *file,
            unsigned role, struct error *err);

/* Adds the unlisted runs that are parts of `whole`, which was made of the set. */
int add_subsets(struct finder *finder, const struct found *whole, const struct sibling_set *set,
                struct error *err);

/* False for folders, devices, hidden files and compressed copies. */
bool may_be_log(const struct listing *listing, const struct listed *item);

/* Consumes the digits at the end of *name. False if there are none, or too many for 64 bits. */
bool take_last_number(struct str *name, uint64_t *number);

#endif
