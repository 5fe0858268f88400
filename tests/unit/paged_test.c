/* Paged arrays against plain ones, through growth, truncation, the cache and damage. */
#include "support/fixture.h"

#include "base/io.h"
#include "index/bundle.h"
#include "index/paged.h"
#include "tree/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SLOT = 42,
    KEY = 7,
    MOST_ITEMS = 4000
};

struct model {
    uint64_t items[MOST_ITEMS];
    size_t count;
};

static void assert_equal(const struct paged *array, const struct model *model)
{
    assert_int_equal(array->count, model->count);
    for (size_t i = 0; i < model->count; i++) {
        uint64_t item;
        assert_true(paged_get(array, i, &item));
        assert_int_equal(item, model->items[i]);
    }
}

static void store(struct paged *array, struct bundle_writer *writer)
{
    struct error err;
    const size_t begun = bundle_begin_entry(writer, KEY, 1);
    paged_pack(array, &writer->draft, &writer->record);
    bundle_end_entry(writer, begun);
    assert_int_equal(bundle_store(writer, &err), 0);
    bundle_writer_release(writer);
}

static bool load(struct paged *array, struct env *env)
{
    struct bundle bundle = {0};
    bundle_load(&bundle, env->cache, SLOT, 0);
    struct unpacker in = bundle_find(&bundle, KEY);
    paged_release(array);
    paged_unpack(array, &in, bundle.file);
    bundle_release(&bundle);
    return !in.failed;
}

static void an_array_keeps_its_items_and_little_memory(void **state)
{
    static struct model model;
    ((struct fixture *)*state)->span_size = 1;
    struct rankfs *fs = fixture_open(*state, "memory=1M");
    struct paged array = PAGED_ARRAY(uint64_t);
    struct error err;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct bundle_writer writer;
        bundle_writer_init(&writer, &fs->env, SLOT, 0);
        for (int turn = 0; turn < 2; turn++) {
            model.count -= random_below(&seed, MIN(model.count, round % 9 ? 2 : MOST_ITEMS) + 1);
            paged_truncate(&array, model.count);
            for (size_t left = random_below(&seed, 200); left && model.count < MOST_ITEMS; left--) {
                model.items[model.count] = random_next(&seed);
                assert_true(paged_append(&array, &model.items[model.count++]));
                assert_int_equal(paged_spill(&array, &writer.draft, &err), 0);
                assert_in_range(array.count - array.tail_first, 1, 32);
            }
            if (random_below(&seed, 2))
                assert_int_equal(paged_seal(&array, &writer.draft, &err), 0);
            assert_equal(&array, &model);
        }
        store(&array, &writer);
        assert_equal(&array, &model);
        if (round % 3)
            assert_true(load(&array, &fs->env));
    }
    paged_release(&array);
    rankfs_close(fs);
}

static void store_numbers(struct env *env, uint64_t count)
{
    struct paged array = PAGED_ARRAY(uint64_t);
    struct bundle_writer writer;
    bundle_writer_init(&writer, env, SLOT, 0);
    for (uint64_t i = 0; i < count; i++)
        assert_true(paged_append(&array, &i));
    store(&array, &writer);
    paged_release(&array);
}

static void damage_first_page(const struct fixture *fixture)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016x.rankfs", fixture->cache, (unsigned)SLOT);
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(write_at(fd, "x", 1, 9), 0);
    close(fd);
}

static void a_damaged_page_gives_no_item(void **state)
{
    struct rankfs *fs = fixture_open(*state, NULL);
    struct paged array = PAGED_ARRAY(uint64_t);
    store_numbers(&fs->env, 2000);
    damage_first_page(*state);
    assert_false(load(&array, &fs->env));

    /* A large file is not read whole, so the damage shows only where it is. */
    store_numbers(&fs->env, 200000);
    damage_first_page(*state);
    assert_true(load(&array, &fs->env));
    const uint64_t epoch = cache_epoch(fs->env.cache);
    uint64_t item;
    assert_true(paged_get(&array, 100000, &item) && item == 100000);
    assert_false(paged_get(&array, 1, &item));
    assert_int_not_equal(cache_epoch(fs->env.cache), epoch);
    assert_false(load(&array, &fs->env));
    rankfs_close(fs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(an_array_keeps_its_items_and_little_memory),
                                       FIXTURE_TEST(a_damaged_page_gives_no_item)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
