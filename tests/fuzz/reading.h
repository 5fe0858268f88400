/* How a try reads the tree. Each function is false if a read failed, or a size was not exact. */
#ifndef RANKFS_TESTS_FUZZ_READING_H
#define RANKFS_TESTS_FUZZ_READING_H

#include "support/fixture.h"

enum depth {
    PARSERS_ONLY, /* each run's list of problems, which reads every input; many times faster */
    ALL_VIEWS
};

/* As fixture_open, but loops stay on the caller's thread: starting others costs more than a try. */
struct rankfs *open_alone(const struct fixture *fixture, const char *option);

/* A file, or all files under a folder. Says what failed on stderr, unless `quiet`. */
bool read_all(struct rankfs *fs, const char *path, bool quiet);

bool read_runs(const struct fixture *fixture, const char *option, enum depth depth, bool quiet);

#endif
