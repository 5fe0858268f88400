#include "base/clock.h"
#include "base/date.h"
#include "run/selection.h"
#include "support/fixture.h"

static const unsigned all = SELECT_RANKS | SELECT_TIME | SELECT_DATES | SELECT_CLOCK;

static void check_window(const char *name, int64_t tick, int64_t wanted_from, int64_t wanted_to)
{
    struct selection selection = {0};
    struct error err;
    int64_t from, to;
    assert_int_equal(selection_add(&selection, str_of(name), all,
                                   &(struct zone){&(struct zone_change){0, HOUR}, 1}, &err),
                     0);
    selection_ticks(&selection, 0, tick, &from, &to);
    assert_int_equal(from, wanted_from);
    assert_int_equal(to, wanted_to);
}

static void times_are_exact(void **state)
{
    check_window("time=1.5s..2s", 1, 1500000000, 2000000000);
    check_window("time=..0.1ms", 1, INT64_MIN, 100000);
    check_window("time=0..1.5h", 1, 0, 5400 * SECOND);
    check_window("time=2m..", 1, 120 * SECOND, INT64_MAX);
    check_window("time=0.5ns..1.000000001s", 1, 1, SECOND + 1);
    check_window("time=1001ns..2us", 1000, 2, 2);
    check_window("time=1970-01-02..1970-01-02T00:00:01.5Z", 1, 82800 * SECOND,
                 86401 * SECOND + SECOND / 2);
    check_window("time=1970-01-01T03:00+02:00..", 1, 3600 * SECOND, INT64_MAX);
}

static void bad_selectors_say_why(void **state)
{
    static const char *const cases[][2] = {{"rank=1", "did you mean 'ranks='"},
                                           {"ranks=", "like 0-3,8"},
                                           {"ranks=3-1", "rising"},
                                           {"ranks=1,", "like 0-3,8"},
                                           {"ranks=4294967296", "like 0-3,8"},
                                           {"time=1..2", "START..END"},
                                           {"time=1s", "START..END"},
                                           {"time=2s..1s", "before the start"},
                                           {"time=9999999999h..", "START..END"},
                                           {"time=2025-02-30..", "START..END"},
                                           {"clock=synced", "clock=sync?"},
                                           {"origin=zero", "does not apply"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct selection selection = {0};
        struct error err;
        assert_int_equal(
            selection_add(&selection, str_of(cases[i][0]), all, &(struct zone){0}, &err), -ENOENT);
        if (!strstr(err.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.message);
        selection_release(&selection);
    }
}

static void order_and_spelling_do_not_matter(void **state)
{
    struct selection one = {0}, other = {0};
    struct error err;
    assert_int_equal(selection_add(&one, STR("ranks=0-2"), all, &(struct zone){0}, &err), 0);
    assert_int_equal(selection_add(&one, STR("time=1s.."), all, &(struct zone){0}, &err), 0);
    assert_int_equal(selection_add(&other, STR("time=1000ms.."), all, &(struct zone){0}, &err), 0);
    assert_int_not_equal(selection_hash(&one), selection_hash(&other));
    assert_int_equal(selection_add(&other, STR("ranks=2,0,1"), all, &(struct zone){0}, &err), 0);
    assert_int_equal(selection_hash(&one), selection_hash(&other));
    assert_int_equal(selection_add(&other, STR("ranks=1"), all, &(struct zone){0}, &err), -ENOENT);
    assert_string_equal(err.message, "ranks= is repeated");
    selection_release(&one);
    selection_release(&other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_exact),
        cmocka_unit_test(bad_selectors_say_why),
        cmocka_unit_test(order_and_spelling_do_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
