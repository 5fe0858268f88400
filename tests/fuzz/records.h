/*
 * Fuzzes the records in the cache. Checksums would turn away all that a fuzzer makes, so its bytes
 * are stored as a proper record, in place of one that reading the run left. An input's first byte
 * chooses which. If its top bit is set, the rest is not the record but edits to it, each two bytes
 * of offset and a new byte: these keep the lengths right, and so get much further.
 */
#ifndef RANKFS_TESTS_FUZZ_RECORDS_H
#define RANKFS_TESTS_FUZZ_RECORDS_H

#include "fuzz/target.h"

/* Reads the fixture's run, and remembers the cache that this leaves. */
void records_note(const struct fixture *fixture);
void records_write_seeds(const char *folder);
bool try_record(const struct fuzz_try *try);

#endif
