/*
 * The places in a program to which time is charged, numbered alike for all workers.
 *
 * A site is a call path, or a gap: the part of a path's own time that lies between two
 * communication calls. Gaps say where a delay is in a trace that has none of the program's
 * functions. Not thread-safe while it grows.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_SITES_H
#define RANKFS_ANALYSIS_CAUSES_SITES_H

#include "base/map.h"
#include "model/trace.h"

enum {
    SITE_ROOT,    /* outside every call */
    SITE_WAITING, /* stands for all waiting, wherever it is */
    MOST_SITES = 1 << 18
};
#define NO_SITE UINT32_MAX

enum site_role {
    ROLE_WORK,
    ROLE_COMMUNICATION,
    ROLE_TRACER
};

struct site {
    uint32_t path;          /* the site itself, or the path that a gap is part of */
    uint32_t parent;        /* of that path */
    uint32_t name;          /* of its innermost call, or STRTAB_NONE */
    uint32_t namesake;      /* the first path that ends in this name */
    uint32_t function;      /* the innermost that is the program's own, or STRTAB_NONE */
    uint32_t after, before; /* the calls around a gap; else STRTAB_NONE */
    enum site_role role;
};

struct sites {
    struct site *items;
    size_t count, capacity;

    /* Private: */
    const struct trace *trace;
    struct map paths;     /* from parent << 32 | name */
    struct map gaps;      /* from the path of the call that it is after << 32 | the next's name */
    struct map namesakes; /* from a name */
};

bool sites_init(struct sites *sites, const struct trace *trace); /* false if memory is out */
void sites_release(struct sites *sites);
size_t sites_cost(const struct sites *sites);

/*
 * The path of a call within `parent`; or `parent` itself if that communicates, or there are
 * MOST_SITES already. NO_SITE if memory is out.
 */
uint32_t sites_call(struct sites *sites, uint32_t parent, uint32_t name);

/* The gap between the call with the path `previous` and the next. Limits are as above. */
uint32_t sites_gap(struct sites *sites, uint32_t previous, uint32_t next_name);

/* Appends the names on the site's path, outermost first, with ";" between them. */
void sites_format(const struct sites *sites, uint32_t site, struct buf *out);

#endif
