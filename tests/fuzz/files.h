/* Plain files and folders, for setting up a target. Any failure fails the test. */
#ifndef RANKFS_TESTS_FUZZ_FILES_H
#define RANKFS_TESTS_FUZZ_FILES_H

#include "base/listing.h"
#include "support/fixture.h"

/* Appends the file's bytes. */
void read_file(const char *folder, const char *name, struct buf *out);

/* Empty if there is no such folder. */
struct listing list_folder(const char *folder);

/* `to` is under the fixture's results directory. */
void copy_folder(const char *from, const struct fixture *fixture, const char *to);

void write_seed(const char *folder, size_t number, struct str bytes);

#endif
