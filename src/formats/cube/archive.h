/* Where the members of a .cubex lie. It is a tar archive, whose checksums are often wrong. */
#ifndef RANKFS_FORMATS_CUBE_ARCHIVE_H
#define RANKFS_FORMATS_CUBE_ARCHIVE_H

#include "base/array.h"
#include "base/map.h"
#include "run/env.h"

/* It lies within the file. */
struct tar_member {
    uint64_t offset, size;
    bool cut; /* its header gives a larger size than the file has room for */
};

/* The two members of a metric: N.index and N.data. */
enum metric_member {
    METRIC_INDEX,
    METRIC_DATA
};

/* A zeroed one is empty. */
struct cube_archive {
    struct tar_member anchor; /* its offset is 0 if there is none */

    /* Private: */
    ARRAY(struct tar_member) members;
    struct map member_at; /* an index + 1 */
};

/* Behind a damaged header it goes on with the next sound one. */
int cube_archive_read(struct cube_archive *archive, struct env *env, const struct input *input,
                      struct problems *problems, struct error *err);

/* NULL if it is absent. */
const struct tar_member *cube_archive_find(const struct cube_archive *archive, uint32_t metric,
                                           enum metric_member which);

size_t cube_archive_cost(const struct cube_archive *archive);
void cube_archive_release(struct cube_archive *archive);

#endif
