/*
 * Whose file is it? Sorts names into sets of siblings: the files that the workers of one job wrote.
 * It goes by the names, and asks its caller only what they cannot settle. Formats use it through
 * run/worker_files.h.
 *
 *     out.7.0  out.7.1  out.8.0  out.8.1        out.7.N and out.8.N, since the ranks come twice
 *     x_amber_rank0.log  x_birch_rank1.log      x_X_rankN.log
 *     x.n1.4711.log  x.n2.912.log               x.nN.N.log, with assigned ranks
 *     x.log  x.rank1.log  x.rank1.log.1         x.rankN.log, with a rank 0 and a rotated part
 */
#ifndef RANKFS_RUN_SIBLINGS_H
#define RANKFS_RUN_SIBLINGS_H

#include "base/arena.h"
#include "base/array.h"

#define HIGHEST_NAMED_RANK ((1U << 28) - 1)
/* Numbers that start this high are no ranks, but pids, jobs or dates. */
#define LOWEST_ID 1000

enum sibling_kind {
    SIBLINGS_LABELLED, /* the names call a number the rank, which beats what the contents state */
    SIBLINGS_NUMBERED, /* a bare number is taken for the rank, unless the contents state another */
    SIBLINGS_ASSIGNED, /* they differ in hosts, pids or the like, and are numbered in their order */
    /* These are no run, and have no ranks: */
    SIBLINGS_JOBS,    /* each is of another job or day */
    SIBLINGS_ROTATED, /* the older parts of one file */
    SIBLINGS_TOO_HIGH /* numbered beyond HIGHEST_NAMED_RANK */
};

struct sibling {
    const char *path; /* as offered */
    uint32_t rank;
    bool continues; /* the file before it is an older part of it, which was rotated */
};

struct sibling_set {
    enum sibling_kind kind;
    const char *name;      /* the path, with N for each number and X for each word that varies */
    const char *pattern;   /* the same with %r for the rank and * for the rest */
    struct sibling *items; /* by rank */
    size_t count;
    size_t ranks; /* how many different ones */
    /* The file that is named as these are but without a number, unless it is rank 0; or NULL. */
    const char *unnumbered;
};

/* Whether two files were written at the same time. */
enum overlap {
    OVERLAP_UNKNOWN,
    OVERLAP_NO,
    OVERLAP_YES
};

struct sibling_search {
    /* Gets each name that has a number, in exactly one set, which lasts for the call. */
    int (*each)(void *arg, const struct sibling_set *set, struct error *err);
    /* Optional. An enum overlap, or an error. */
    int (*overlap)(void *arg, const char *a, const char *b, struct error *err);
    /* Optional. 1 if the contents allow that set->unnumbered is rank 0; else 0, or an error. */
    int (*may_be_rank_0)(void *arg, const struct sibling_set *set, struct error *err);
    void *arg;

    /* Private: */
    ARRAY(struct offered_name) names;
    struct arena arena;
    bool failed;
};

/* Copies the path, which may have a folder and a compression suffix. Failure is sticky. */
void siblings_offer(struct sibling_search *search, const char *path);
/* Call it once, after all offers. */
int siblings_sort(struct sibling_search *search, struct error *err);
void siblings_release(struct sibling_search *search);

/* Whether the names make a run: the files of two or more workers of one job. */
static inline bool siblings_are_workers(const struct sibling_set *set)
{
    return set->ranks >= 2 && set->kind <= SIBLINGS_ASSIGNED;
}

#endif
