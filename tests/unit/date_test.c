#include "support/fixture.h"

#include "base/date.h"
#include "run/selection.h"

static void dates_agree_with_timegm(void **state)
{
    for (int year = 1679; year <= 2261; year++)
        for (int month = 1; month <= 13; month++) {
            struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = 29};
            assert_int_equal(date_time(year, month, 29), timegm(&date) * SECOND);
        }
}

static void a_zone_is_taken_as_far_as_it_is_valid(void **state)
{
    static const struct {
        const char *text, *rest;
        int minutes;
    } cases[] = {{"Z", "", 0},       {"Z30", "30", 0},         {"+02", "", 120},
                 {"+0230", "", 150}, {"-09:30 a", " a", -570}, {"-00:30", "", -30},
                 {"+02:", ":", 120}, {"+02:60", ":60", 120},   {"+023", "3", 120}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct str text = str_of(cases[i].text);
        int seconds = 1;
        assert_true(zone_take(&text, &seconds));
        assert_int_equal(seconds, cases[i].minutes * 60);
        assert_true(str_is(text, cases[i].rest));
    }
    static const char *const others[] = {"", "+", "+2", "+24:00", "002", "z"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct str text = str_of(others[i]);
        int seconds = 1;
        assert_false(zone_take(&text, &seconds));
        assert_true(seconds == 1 && str_is(text, others[i]));
    }
}

static struct time_text window_start(const char *selector)
{
    struct selection selection = {0};
    struct error err;
    const int result = selection_add(&selection, str_of(selector), SELECT_TIME | SELECT_DATES,
                                     &(struct zone){&(struct zone_change){0, HOUR}, 1}, &err);
    selection_release(&selection);
    return result < 0 ? (struct time_text){"refused"} : time_text(selection.from.ns);
}

static void a_selector_takes_only_real_dates(void **state)
{
    static const char *const cases[][2] = {
        {"time=2024-02-29..", "2024-02-28T23:00:00Z"},
        {"time=2025-12-31T09:15:02.5Z..", "2025-12-31T09:15:02.500Z"},
        {"time=2025-03-04T09-0330..", "2025-03-04T12:30:00Z"},
        {"time=2025-02-29..", "refused"},
        {"time=2025-03-00..", "refused"},
        {"time=2025-03-04T09:15Z30..", "refused"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(window_start(cases[i][0]).text, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(dates_agree_with_timegm),
                                       cmocka_unit_test(a_zone_is_taken_as_far_as_it_is_valid),
                                       cmocka_unit_test(a_selector_takes_only_real_dates)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
