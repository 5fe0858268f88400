/*
 * An archive's global definitions, and its locations as workers. A memo value. Definitions may come
 * in any order, be repeated, and refer to ones that are missing.
 */
#ifndef RANKFS_FORMATS_OTF2_DEFINITIONS_H
#define RANKFS_FORMATS_OTF2_DEFINITIONS_H

#include "formats/otf2/framing.h"
#include "formats/otf2/otf2.h"
#include "formats/otf2/records.h"

struct location {
    uint64_t id;
    uint32_t name, process; /* ids, or NO_ID */
    bool is_defined, is_cpu, has_events, is_main;
    enum worker_kind kind;
    struct worker worker;
    const struct run_input *events, *definitions; /* NULL if there is no such file */
};

/* A run of `ids`. */
struct id_list {
    size_t first, count;
    enum group_kind kind; /* of a group */
};

struct definitions {
    struct chunk_sizes chunk_sizes;
    uint64_t resolution, first_tick;
    int64_t date;                     /* of the first tick, in ns since 1970; 0 if not known */
    ARRAY(struct location) locations; /* in the order of their workers */
    ARRAY(uint64_t) world;            /* the location of each rank */
    struct strtab texts;
    ARRAY(uint32_t) ids;
    ARRAY(struct id_list) lists;

    /* From an id to: */
    struct map strings;       /* its number in `texts` */
    struct map creators;      /* the process that made a process, or NO_ID */
    struct map regions;       /* its call_type_word << 32 | its name */
    struct map contexts;      /* the context around it << 32 | its region */
    struct map communicators; /* its other group << 32 | its group */
    struct map windows;       /* its communicator */
    struct map nodes;         /* its name */
    struct map counters;      /* its name */
    struct map scales; /* for a counter that has one: the bits of the double that scales it */
    struct map scopes; /* for a use of a counter set: its enum scope_kind << 56 | the scope's id */
    struct map counter_set_uses;     /* its counter set */
    struct map groups, counter_sets; /* its index in `lists` */

    struct problems problems;
};

const struct definitions *definitions_get(const struct scope *scope, struct error *err);

/* What a map has for an id, or NO_ID. */
static inline uint64_t defined(const struct map *map, uint64_t id)
{
    const uint64_t *value = map_find(map, id);
    return value ? *value : NO_ID;
}

/* NULL if there is no such string, or list. */
const char *definitions_string(const struct definitions *definitions, uint64_t id);
const struct id_list *definitions_list(const struct definitions *definitions, const struct map *map,
                                       uint64_t id);

/* locations.c: ties the locations to their files, and gives each its rank and thread. */
int locations_settle(struct definitions *definitions, const struct run *run, struct error *err);

#endif
