/* The readers behind tau_profile_get. */
#ifndef RANKFS_FORMATS_TAU_PROFILE_READ_H
#define RANKFS_FORMATS_TAU_PROFILE_READ_H

#include "formats/tau/profile/profile.h"

struct tau_profile_file {
    struct worker id;
    const struct run_input *input;
};

/* The files of one thread each, by worker and then by name. A zeroed one is empty. */
struct tau_profile_files {
    struct tau_profile_file *items;
    size_t count, capacity;
    bool any; /* there are such files, selected or not; they win over `merged` */
    const struct run_input *merged; /* tauprofile.xml, or NULL */
};

/* The process that wrote a file. Times are microseconds since 1970, and 0 is unknown. */
struct tau_origin {
    uint64_t pid, start, end;
};

/* Adds one profile.N.C.T to its worker's profile, and clears `absent` if there was anything in it.
 */
int tau_profile_read_text(struct env *env, const struct input *input,
                          struct worker_profile *profile, struct tau_origin *origin,
                          struct error *err);

/* Adds the selected ranks of a tauprofile.xml, and puts every rank that it has in `ranks`. */
int tau_profile_read_xml(const struct scope *scope, const struct input *input,
                         struct profile *profile, struct ranges *ranks, struct error *err);

/* Reports the profiles and traces that come from different runs. `origins` is by file. */
int tau_profile_find_leftovers(const struct scope *scope, const struct tau_profile_files *files,
                               const struct tau_origin *origins, struct profile *profile,
                               struct error *err);

/* Reports the ranks that have no profile. `present` has at least the selected ones that do. */
int tau_profile_find_gaps(const struct scope *scope, const struct ranges *present,
                          const struct run_input *merged, struct profile *profile,
                          struct error *err);

#endif
