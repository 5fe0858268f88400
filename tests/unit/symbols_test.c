/* The paths of moved files, and the names of symbols. */
#include "support/fixture.h"

#include "symbols/demangle.h"
#include "symbols/search.h"

static void the_longest_map_of_whole_names_applies(void **state)
{
    char maps[][16] = {"/a=/x", "/a/b=/y", "/c/=/z", "/d\\=e=/f\\=g"};
    char *items[] = {maps[0], maps[1], maps[2], maps[3]};
    const struct options options = {.maps = {items, COUNT_OF(items)}};
    static const char *const cases[][2] = {
        {"/a/f.c", "/x/f.c"},    {"/a/b/f.c", "/y/f.c"}, {"/a/bb/f.c", "/x/bb/f.c"},
        {"/ab/f.c", "/ab/f.c"},  {"/a", "/x"},           {"/c/f.c", "/z/f.c"},
        {"/d=e/f.c", "/f=g/f.c"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf out = {0};
        path_map(&options, str_of(cases[i][0]), &out);
        assert_buf_equal(&out, cases[i][1]);
        buf_release(&out);
    }
}

static void a_tidy_path_stays_below_its_start(void **state)
{
    static const char *const cases[][2] = {{"/build/../src/f.c", "in/src/f.c"},
                                           {"./a//b/./f.c", "in/a/b/f.c"},
                                           {"../../f.c", "in/f.c"},
                                           {"/a/..", "in/"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf out = {0};
        buf_text(&out, "in/");
        path_tidy(str_of(cases[i][0]), &out);
        assert_buf_equal(&out, cases[i][1]);
        buf_release(&out);
    }
}

static void only_cpp_symbols_are_demangled(void **state)
{
#if RANKFS_HAVE_LIBDW
    static const char *const cases[][3] = {
        {"_ZN4grid5solveEid", "solve", "grid::solve(int, double)"},
        {"__grid_MOD_solve", "solve", "solve"},
        {"_Z", NULL, "_Z"}};
    struct lookup lookup;
    lookup_init(&lookup, NULL, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const uint32_t name = lookup_function_name(&lookup, cases[i][0], cases[i][1]);
        assert_string_equal(strtab_get(&lookup.strings, name).data, cases[i][2]);
    }
    lookup_release(&lookup);
#else
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_map_of_whole_names_applies),
        cmocka_unit_test(a_tidy_path_stays_below_its_start),
        cmocka_unit_test(only_cpp_symbols_are_demangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
