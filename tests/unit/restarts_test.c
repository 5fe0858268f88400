/* Which part of a run is walked for a window. */
#include "analysis/waits/restarts.h"
#include "support/fixture.h"

#include <stdlib.h>

/* The run has a moment every 100 ns. */
static int set_up(void **state)
{
    static const struct trace trace = {.tick = 1};
    struct restarts *restarts = *state = malloc(sizeof *restarts);
    if (!restarts)
        return -1;
    restarts_begin(restarts, &(struct timeline){.trace = &trace, .last_ns = 819199});
    restarts->whole.can_restart = true;
    return restarts->failed ? -1 : 0;
}

static int tear_down(void **state)
{
    restarts_release(*state);
    free(*state);
    return 0;
}

static void expect(const struct restarts *restarts, int64_t from, int64_t to, int64_t start,
                   int64_t stop)
{
    struct excerpt excerpt;
    assert_true(restarts_choose(restarts, from, to, &excerpt));
    map_release(&excerpt.counts);
    assert_int_equal(excerpt.start, start);
    assert_int_equal(excerpt.stop, stop);
}

static void a_walk_begins_before_what_is_under_way(void **state)
{
    expect(*state, 5050, 6000, 4900, 6000);
    restarts_tie(*state, 4650, 4900);
    expect(*state, 5050, 6000, 4600, 6000);
    restarts_tie(*state, 1, 4620);
    expect(*state, 5050, 6000, 0, 6000);
    expect(*state, 5150, 6000, 5000, 6000);
}

static void it_stops_once_all_that_began_in_the_window_has_ended(void **state)
{
    restarts_reach(*state, 5990, 7777);
    restarts_reach(*state, 6100, 9999);
    expect(*state, 5050, 6000, 4900, 7777);
    expect(*state, 5050, INT64_MAX, 4900, INT64_MAX);
}

static void operations_before_it_are_counted_by_group(void **state)
{
    restarts_count(*state, 1, 1, 10);
    restarts_count(*state, 2, 1, 15);
    restarts_count(*state, 1, 2, 4899);
    restarts_count(*state, 1, 3, 4900);
    struct excerpt excerpt;
    assert_true(restarts_choose(*state, 5050, 6000, &excerpt));
    assert_int_equal(*map_find(&excerpt.counts, 1), 2);
    assert_int_equal(*map_find(&excerpt.counts, 2), 1);
    map_release(&excerpt.counts);
}

static void a_run_that_cannot_restart_is_walked_whole(void **state)
{
    ((struct restarts *)*state)->whole.can_restart = false;
    expect(*state, 5050, 6000, 0, INT64_MAX);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_walk_begins_before_what_is_under_way),
                                       TEST(it_stops_once_all_that_began_in_the_window_has_ended),
                                       TEST(operations_before_it_are_counted_by_group),
                                       TEST(a_run_that_cannot_restart_is_walked_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
