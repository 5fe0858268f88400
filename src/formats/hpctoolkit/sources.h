/* The source files that a run refers to, as they are now. A memo value, like the origins. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_SOURCES_H
#define RANKFS_FORMATS_HPCTOOLKIT_SOURCES_H

#include "formats/hpctoolkit/profile.h"

/* Its name in src/. A source of that name is listed as lost. */
#define LOST_SOURCES "lost.txt"

#define LARGEST_SOURCE ((uint64_t)64 << 20)

struct hpc_sources {
    struct sighting sighting;
    const struct hpc_symbols *symbols; /* pinned */
    struct wanted *files;              /* as the files of the symbols' names */
    size_t count;
    struct strtab paths;   /* in src/; several spellings may share one */
    uint32_t *path_of;     /* by file */
    ARRAY(uint32_t) shown; /* by path: the file that is shown there, or NO_FILE if it is lost */
    struct problems problems;
    struct arena arena;
};

const struct hpc_sources *hpc_sources_get(const struct scope *scope, struct error *err);

/* The file that is shown at this path in src/, or NULL. */
const struct input *hpc_source_at(const struct hpc_sources *sources, const char *path);

/* src/lost.txt and profile/sources.tsv */
void hpc_lost_sources(const struct hpc_sources *sources, struct buf *out);
void hpc_sources_table(const struct hpc_sources *sources, struct buf *out);

/* The source at this path in src/, with each line's cost in the margin. */
int hpc_annotate(const struct hpc_sources *sources, const char *path, const struct profile *profile,
                 const struct metric *metric, struct files *files, struct buf *out,
                 struct error *err);

#endif
