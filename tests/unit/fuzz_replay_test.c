/* Each fuzz target gets nothing, and then each of its inputs in tests/fuzz/seeds and found. */
#include "fuzz/files.h"
#include "fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

static void replay(struct fuzz_try try, const char *collection)
{
    char folder[PATH_MAX];
    assert_true(path_join(folder, collection, try.target->name));
    struct listing listing = list_folder(folder);
    for (size_t i = 0; i < listing.count; i++) {
        struct buf bytes = {0};
        read_file(folder, listing.items[i].name, &bytes);
        try.input = buf_str(&bytes);
        if (!try.target->try(&try))
            fail_msg("%s/%s", folder, listing.items[i].name);
        buf_release(&bytes);
    }
    listing_release(&listing);
}

static void what_once_broke_a_parser_no_longer_does(void **state)
{
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        if (!fuzz_is_present(target) && !getenv("CI")) {
            printf("%s ... skipped 'needs ../shared'\n", target->name);
            continue;
        }
        const struct fuzz_try try = {target, *state, ALL_VIEWS, STR("")};
        fuzz_prepare(target, *state);
        assert_true(target->try(&try));
        replay(try, SOURCE_DIR "/tests/fuzz/seeds");
        replay(try, SOURCE_DIR "/tests/fuzz/found");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(what_once_broke_a_parser_no_longer_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
