/*
 * The source files that some addresses led to, as they are now, laid out as one tree under their
 * recorded paths. A zeroed one is empty.
 */
#ifndef RANKFS_SYMBOLS_SOURCES_H
#define RANKFS_SYMBOLS_SOURCES_H

#include "base/strtab.h"
#include "symbols/fingerprint.h"
#include "symbols/search.h"

/* The name in the tree that is kept for the list of lost sources. A source of that name is lost. */
#define LOST_SOURCES "lost.txt"

#define LARGEST_SOURCE ((uint64_t)64 << 20)

struct sources {
    struct fingerprint fingerprint;
    const struct strtab *recorded; /* borrowed; a file is an id in it */
    struct strtab paths;           /* in the tree; several spellings may share one */
    uint32_t *path_of;             /* by file */
    struct problems problems;

    /* Private: */
    struct wanted *files;
    size_t count;
    ARRAY(uint32_t) shown; /* by path: the file that is shown there, or STRTAB_NONE */
    struct arena arena;
};

/* Where a tool has left copies of the sources in the run's directory. */
struct source_copies {
    const char *prefix; /* recorded paths that start with this are shown without it */
    const char *folder; /* may have those that are recorded by their original paths; or NULL */
};

/* Looks for each file. */
int sources_find(struct sources *sources, const struct scope *scope, const struct strtab *recorded,
                 struct source_copies copies, struct error *err);
size_t sources_cost(const struct sources *sources);
void sources_release(struct sources *sources);

/* The file that is shown at one of the `paths`. NULL if it is lost, or for STRTAB_NONE. */
const struct input *sources_shown(const struct sources *sources, uint32_t path);

static inline const struct input *sources_at(const struct sources *sources, const char *path)
{
    return sources_shown(sources, strtab_find(&sources->paths, str_of(path)));
}

#endif
