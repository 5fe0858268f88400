/*
 * The fuzz targets: one for each parser. Most are a small run with one file left to the fuzzer, and
 * go through the public API, so that what uses a parser's result is tried along with it.
 */
#ifndef RANKFS_TESTS_FUZZ_TARGET_H
#define RANKFS_TESTS_FUZZ_TARGET_H

#include "fuzz/reading.h"

struct fuzz_try {
    const struct fuzz_target *target;
    const struct fixture *fixture;
    enum depth depth;
    struct str input;
};

struct fuzz_target {
    const char *name;
    /* False if a file could not be read, or had another size than it said. */
    bool (*try)(const struct fuzz_try *try);
    const char *run;  /* a folder, from the top of the source tree; or NULL */
    const char *file; /* in it; NULL for the targets that fuzz something else */
};

extern const struct fuzz_target fuzz_targets[]; /* ends with {0} */

/* False if its run is in ../shared, and that is absent. */
bool fuzz_is_present(const struct fuzz_target *target);

/* Copies the target's run into the fixture. */
void fuzz_prepare(const struct fuzz_target *target, struct fixture *fixture);

/* Writes the valid inputs that come from its run into an existing folder. */
void fuzz_write_seeds(const struct fuzz_target *target, const struct fixture *fixture,
                      const char *folder);

#endif
