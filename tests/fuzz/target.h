/*
 * The fuzz targets: one for each parser. A target is a small run with one file left to the fuzzer;
 * each try then reads every merged file, so the views are fuzzed along with the parser.
 */
#ifndef RANKFS_TESTS_FUZZ_TARGET_H
#define RANKFS_TESTS_FUZZ_TARGET_H

#include "support/fixture.h"

struct fuzz_target {
    const char *name;
    const char *run;  /* a folder, from the top of the source tree */
    const char *file; /* in it; NULL for the targets that fuzz something else */
};

extern const struct fuzz_target fuzz_targets[]; /* ends with {0} */

/* Copies the target's run into the fixture. */
void fuzz_prepare(const struct fuzz_target *target, struct fixture *fixture);

/* Writes some valid inputs into an existing folder, for the fuzzer to start from. */
void fuzz_write_seeds(const struct fuzz_target *target, const struct fixture *fixture,
                      const char *folder);

/* False if a file could not be read, or had another size than it said. */
bool fuzz_try(const struct fuzz_target *target, const struct fixture *fixture, struct str input);

#endif
