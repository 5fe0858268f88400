#include "support/fixture.h"

#include "index/cache.h"
#include "index/sorter.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    const struct sort_key *a = left, *b = right;
    const int orders[] = {COMPARE(a->group, b->group), COMPARE(a->time, b->time),
                          COMPARE(a->tie, b->tie)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->serial, b->serial);
}

/* Mostly short, sometimes empty, and now and then longer than any buffer. */
static size_t size_of(uint64_t serial)
{
    return serial % 997 == 5 ? 300000 : serial % 40;
}

static void check_sorting(struct env *env, size_t count, size_t budget, uint64_t *seed)
{
    struct error err;
    struct sort_key *keys = array_new(count, sizeof *keys);
    struct sorter *sorter = sorter_new(env, budget, &err);
    assert_true(keys && sorter);
    for (size_t i = 0; keys && i < count; i++) {
        keys[i] = (struct sort_key){random_below(seed, 3), (int64_t)random_below(seed, 50) - 25,
                                    random_below(seed, 2), i};
        char *room = sorter_add(sorter, &keys[i], size_of(i), &err);
        assert_non_null(room);
        memset(room, (int)(i % 128), size_of(i));
    }
    assert_int_equal(sorter_finish(sorter, &err), 0);
    array_sort(keys, count, sizeof *keys, compare_keys);
    struct sorted record;
    for (size_t i = 0; keys && i < count; i++) {
        assert_int_equal(sorter_next(sorter, &record, &err), 1);
        assert_memory_equal(&record.key, &keys[i], sizeof record.key);
        assert_int_equal(record.bytes.size, size_of(keys[i].serial));
        for (size_t at = 0; at < record.bytes.size; at += 13)
            assert_int_equal(record.bytes.data[at], keys[i].serial % 128);
    }
    assert_int_equal(sorter_next(sorter, &record, &err), 0);
    assert_int_equal(sorter_next(sorter, &record, &err), 0);
    sorter_free(sorter);
    free(keys);
}

static void sorts_with_any_budget(void **state)
{
    struct fixture *fixture = *state;
    struct options options;
    struct env env;
    struct error err;
    options_init(&options);
    options.cache = fixture->cache;
    assert_int_equal(env_init(&env, fixture->results, &options, &err), 0);
    env.cache = cache_open(&options, &env);
    assert_non_null(env.cache);

    static const size_t counts[] = {0, 1, 2, 9, 100, 3000}, budgets[] = {1, 1000, 50000, 1 << 30};
    uint64_t seed = 8;
    for (size_t c = 0; c < COUNT_OF(counts); c++)
        for (size_t b = 0; b < COUNT_OF(budgets); b++)
            check_sorting(&env, counts[c], budgets[b], &seed);

    struct cache_usage usage;
    assert_int_equal(cache_trim(env.cache, UINT64_MAX, &usage, &err), 0);
    assert_int_equal(usage.files, 0);
    cache_close(env.cache);
    env_stop(&env);
    env_release(&env);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(sorts_with_any_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
