#include "support/fixture.h"

#include "views/trace/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void assert_written(enum event_kind kind, double value, const char *wanted)
{
    static const char place[SPAN_SLACK] = "\",\"ts\":", name[SPAN_SLACK] = ",\"name\":\"n\"";
    const struct snippet names[] = {{name, strlen(name)}};
    const struct writing writing = {.names = names, .tick = 1, .place = {place, strlen(place)}};
    const struct event event = {.kind = (uint8_t)kind, .value_type = VALUE_REAL, .real = value};
    struct items items = {0};
    assert_true(json_writer.events(&writing, &event, 1, &items));
    assert_buf_equal(&items.text, wanted);
    items_release(&items);
}

static void no_number_is_made_up_for_a_value_that_is_not_finite(void **state)
{
    assert_written(EVENT_VALUE, 0.5,
                   ",\n{\"ph\":\"C\",\"ts\":0,\"name\":\"n\",\"args\":{\"value\":0.5}}");
    assert_written(EVENT_VALUE, NAN, "");
    assert_written(EVENT_VALUE, -INFINITY, "");
    assert_written(EVENT_MARK, NAN, ",\n{\"ph\":\"i\",\"ts\":0,\"name\":\"n\",\"s\":\"t\"}");
}

static void times_that_lie_close_are_printed_as_any_number(void **state)
{
    struct number_printer printer = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < 5000; i++) {
        const uint64_t edge = powers_of_ten[i / 8 % 19] * (1 + i / 200 % 9);
        const uint64_t value = edge + random_below(&seed, 6) - MIN(edge, 3);
        char got[NUMBER_ROOM], wanted[NUMBER_ROOM];
        *put_near(got, &printer, value) = '\0';
        snprintf(wanted, sizeof wanted, "%" PRIu64, value);
        assert_string_equal(got, wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_that_lie_close_are_printed_as_any_number),
        cmocka_unit_test(no_number_is_made_up_for_a_value_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
