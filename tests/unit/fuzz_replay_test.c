/* Each fuzz target gets nothing, and then each input in tests/fuzz/found/TARGET/. */
#include "base/input.h"
#include "base/listing.h"
#include "fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void replay(const struct fuzz_target *target, struct fixture *fixture, struct files *found)
{
    struct listing listing = {0};
    struct error err;
    fuzz_prepare(target, fixture);
    assert_true(fuzz_try(target, fixture, STR("")));
    listing_read(&listing, &found->root, target->name, &err);
    for (size_t i = 0; i < listing.count; i++) {
        char path[PATH_MAX];
        struct input input = {.path = path};
        struct buf bytes = {0};
        assert_true(path_join(path, target->name, listing.items[i].name));
        assert_int_equal(input_stat(found, &input, &err), 0);
        assert_int_equal(input_load(found, &input, SIZE_MAX, &bytes, &err), 0);
        if (!fuzz_try(target, fixture, buf_str(&bytes)))
            fail_msg("%s", path);
        buf_release(&bytes);
    }
    listing_release(&listing);
}

static void what_once_broke_a_parser_no_longer_does(void **state)
{
    struct files found;
    struct error err;
    assert_int_equal(files_init(&found, SOURCE_DIR "/tests/fuzz/found", &err), 0);
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        char run[PATH_MAX];
        assert_true(path_join(run, SOURCE_DIR, target->run));
        if (access(run, F_OK) == 0 || getenv("CI"))
            replay(target, *state, &found);
        else
            printf("%s ... skipped 'needs ../shared'\n", target->name);
    }
    files_release(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(what_once_broke_a_parser_no_longer_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
