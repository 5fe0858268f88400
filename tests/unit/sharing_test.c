/* The containers and the thread pool that everything else stands on. */
#include "base/array.h"
#include "base/map.h"
#include "base/memo.h"
#include "base/pool.h"
#include "support/fixture.h"

#include <stdatomic.h>
#include <unistd.h>

static void a_map_agrees_with_an_array(void **state)
{
    struct map map = {0};
    uint64_t values[200] = {0}, seed = 3;
    for (uint64_t step = 1; step < 50000; step++) {
        const uint64_t key = random_below(&seed, COUNT_OF(values));
        const uint64_t *found = map_find(&map, key << 40);
        assert_int_equal(found ? *found : 0, values[key]);
        values[key] = random_below(&seed, 2) ? step : 0;
        if (values[key])
            *map_put(&map, key << 40) = step;
        else
            map_remove(&map, key << 40);
    }
    map_release(&map);
}

static atomic_int builds, releases;

static int build_number(void *value, const void *arg, size_t *cost, struct error *err)
{
    builds++;
    usleep(2000);
    *(int *)value = *(const int *)arg;
    *cost = 1000;
    return *(int *)value < 0 ? FAIL(err, EIO, "negative") : 0;
}

static void release_number(void *value)
{
    releases++;
}

static const struct memo_type number_type = {sizeof(int), build_number, release_number};

static int ask(void *arg, size_t index, struct error *err)
{
    const int seven = 7;
    const int *value = memo_get(arg, &number_type, 1, &seven, NULL, err);
    const int result = value && *value == seven ? 0 : -EINVAL;
    memo_put(value);
    return result;
}

static void a_value_is_built_once_for_all_threads(void **state)
{
    struct memo *memo = memo_new(1 << 20, 0);
    struct pool *pool = pool_new(8);
    struct error err;
    builds = 0;
    assert_int_equal(pool_for(pool, 64, ask, memo, &err), 0);
    assert_int_equal(builds, 1);
    pool_free(pool);
    memo_free(memo);
}

static void pins_outlast_the_budget_and_failures_are_forgotten(void **state)
{
    struct memo *memo = memo_new(3000, 0);
    struct error err;
    const int good = 1, bad = -1;
    builds = releases = 0;
    const int *parent = memo_get(memo, &number_type, 100, &good, NULL, &err);
    const int *child = memo_get(memo, &number_type, 101, &good, parent, &err);
    memo_put(parent);
    for (uint64_t key = 0; key < 10; key++)
        memo_put(memo_get(memo, &number_type, key, &good, NULL, &err));
    assert_true(memo_has(memo, &number_type, 100));
    assert_false(memo_has(memo, &number_type, 0));
    assert_int_equal(releases, 9);

    assert_null(memo_get(memo, &number_type, 200, &bad, NULL, &err));
    assert_string_equal(err.message, "negative");
    assert_false(memo_has(memo, &number_type, 200));
    memo_put(child);
    memo_free(memo);
    assert_int_equal(releases, builds);
}

struct nest {
    struct pool *pool;
    atomic_size_t sum;
};

static int inner(void *arg, size_t index, struct error *err)
{
    ((struct nest *)arg)->sum += index;
    return index == 77 ? FAIL(err, EDOM, "step 77") : 0;
}

static int outer(void *arg, size_t index, struct error *err)
{
    return pool_for(((struct nest *)arg)->pool, 10, inner, arg, err);
}

static void loops_nest_fail_and_cancel(void **state)
{
    struct nest nest = {pool_new(3), 0};
    struct error err;
    assert_int_equal(pool_for(nest.pool, 50, outer, &nest, &err), 0);
    assert_int_equal(nest.sum, 50 * 45);
    assert_int_equal(pool_for(nest.pool, 1000, inner, &nest, &err), -EDOM);
    assert_string_equal(err.message, "step 77");
    pool_cancel(nest.pool);
    assert_int_equal(pool_for(nest.pool, 1, outer, &nest, &err), -ECANCELED);
    pool_free(nest.pool);
}

static void what_is_obsolete_goes_with_all_that_borrows_from_it(void **state)
{
    struct memo *memo = memo_new(1 << 20, 0);
    struct error err;
    const int good = 1;
    const int *parent = memo_get(memo, &number_type, 1, &good, NULL, &err);
    const int *read = memo_get(memo, &number_type, 2, &good, parent, &err);
    memo_put(memo_get(memo, &number_type, 3, &good, parent, &err));
    memo_put(memo_get(memo, &number_type, 4, &good, NULL, &err));
    assert_false(memo_drop_obsolete(memo, 0));
    memo_set_obsolete(parent, true);
    memo_put(parent);
    assert_false(memo_drop_obsolete(memo, INT64_MAX));
    assert_true(memo_drop_obsolete(memo, 0));
    assert_true(memo_has(memo, &number_type, 1) && memo_has(memo, &number_type, 2));
    assert_false(memo_has(memo, &number_type, 3));
    memo_put(read);
    while (memo_drop_obsolete(memo, 0))
        continue;
    assert_false(memo_has(memo, &number_type, 1));
    assert_true(memo_has(memo, &number_type, 4));
    assert_true(memo_drop_unused(memo, 0));
    memo_free(memo);
}

struct link {
    struct memo *memo;
    uint64_t key;
};

/* Value 0 is marked, and each other is built from the one before it. */
static int build_link(void *value, const void *arg, size_t *cost, struct error *err);
static const struct memo_type link_type = {1, build_link, NULL};

static void use_link(struct memo *memo, uint64_t key)
{
    struct error err;
    memo_put(memo_get(memo, &link_type, key, &(struct link){memo, key}, NULL, &err));
}

static int build_link(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct link *link = arg;
    *cost = 0;
    if (link->key)
        use_link(link->memo, link->key - 1);
    else
        memo_mark(link->memo);
    return 0;
}

static void a_mark_spreads_to_what_is_built_from_it(void **state)
{
    struct memo *memo = memo_new(1 << 20, 0);
    struct error err;
    const int good = 1;
    use_link(memo, 0);
    use_link(memo, 1);
    const uint64_t marks = memo_marks(memo);
    for (int turn = 0; turn < 2; turn++)
        memo_put(memo_get(memo, &number_type, 1, &good, NULL, &err));
    assert_int_equal(memo_marks(memo), marks);
    use_link(memo, 1);
    assert_int_not_equal(memo_marks(memo), marks);
    memo_free(memo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(a_value_is_built_once_for_all_threads),
        cmocka_unit_test(pins_outlast_the_budget_and_failures_are_forgotten),
        cmocka_unit_test(what_is_obsolete_goes_with_all_that_borrows_from_it),
        cmocka_unit_test(a_mark_spreads_to_what_is_built_from_it),
        cmocka_unit_test(loops_nest_fail_and_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
