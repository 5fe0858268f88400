#include "support/fixture.h"

#include "base/ranges.h"
#include "run/file_names.h"

static void labels_come_in_order(void **state)
{
    struct str name = STR("ranks-Rank=07.LOCAL_RANK3.localrank_1.rank");
    const struct rank_label expected[] = {
        {7, STR("Rank=07"), false}, {3, STR("RANK3"), true}, {1, STR("rank_1"), true}};
    struct rank_label label;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(take_rank_label(&name, &label));
        assert_int_equal(label.rank, expected[i].rank);
        assert_true(str_equal(label.text, expected[i].text));
        assert_int_equal(label.local, expected[i].local);
    }
    assert_false(take_rank_label(&name, &label));
}

static void a_rank_folder_is_a_label_and_no_more(void **state)
{
    const char *const good[] = {"rank.12", "rank-12", "rank_012", "rank12"};
    const char *const bad[] = {"rank",    "rank.",  "rank.1x", "rank..1",  "rank=1",
                               "myrank1", "Rank.1", "rank.-1", "rankrank1"};
    uint64_t rank;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(is_rank_folder_name(good[i], &rank));
        assert_int_equal(rank, 12);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(is_rank_folder_name(bad[i], &rank));
}

static void a_pattern_hides_numbers(void **state)
{
    struct buf pattern = {0};
    name_pattern(STR("12a.345-b6"), &pattern);
    assert_true(str_equal(buf_str(&pattern), STR("\0a.\0-b\0")));
    buf_release(&pattern);
}

static void gaps_reach_to_the_last_rank_or_the_end(void **state)
{
    const struct {
        const char *present, *gaps;
        uint32_t end;
    } cases[] = {
        {"0-3", "", 4}, {"2,5-6", "0-1,3-4", 0}, {"0,2", "1,3-7", 8}, {"1-4294967295", "0", 9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ranges present = {0}, gaps = {0};
        struct buf text = {0};
        struct error err;
        assert_int_equal(ranges_parse(&present, str_of(cases[i].present), &err), 0);
        assert_true(ranges_gaps(&present, cases[i].end, &gaps));
        ranges_format(&gaps, &text);
        assert_buf_equal(&text, cases[i].gaps);
        ranges_release(&present);
        ranges_release(&gaps);
        buf_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(labels_come_in_order),
                                       cmocka_unit_test(a_rank_folder_is_a_label_and_no_more),
                                       cmocka_unit_test(a_pattern_hides_numbers),
                                       cmocka_unit_test(gaps_reach_to_the_last_rank_or_the_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
