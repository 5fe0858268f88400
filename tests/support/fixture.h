/* What the unit tests share: cmocka, a scratch results directory, and seeded random numbers. */
#ifndef RANKFS_TESTS_FIXTURE_H
#define RANKFS_TESTS_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"
#include "rankfs/rankfs.h"

#include <limits.h>

struct fixture {
    char folder[256], results[300], cache[300];
    size_t span_size, block_size; /* for the next fixture_open; 0 for the usual ones */
};

/* For cmocka_unit_test_setup_teardown: the state is a `struct fixture *`. */
int fixture_setup(void **state);
int fixture_teardown(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

/* `name` is under the results directory. Folders are made as needed. */
void fixture_write(const struct fixture *fixture, const char *name, struct str bytes);
void fixture_append(const struct fixture *fixture, const char *name, struct str bytes);
/* Empties the results directory and the cache. */
void fixture_clear(const struct fixture *fixture);

/* With the fixture's cache, and one more option unless it is NULL. */
struct rankfs *fixture_open(const struct fixture *fixture, const char *option);

/* Replaces `out` by a whole file, and checks that its size was exact. */
void read_whole(struct rankfs *fs, const char *path, struct buf *out);

/* The same by rankfs_node_send. True if the first bytes came before all inputs had been read. */
bool send_whole(struct rankfs *fs, const char *path, struct buf *out);

#define assert_buf_equal(buf, text) assert_string_equal(buf_cstr(buf), text)

uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif
