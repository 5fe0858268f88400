#include "support/fixture.h"

#include "views/trace/writer.h"

#include <math.h>

static void assert_written(enum event_kind kind, double value, const char *wanted)
{
    static const char place[SPAN_SLACK] = "\",\"ts\":", name[SPAN_SLACK] = ",\"name\":\"n\"";
    const struct snippet names[] = {{name, strlen(name)}};
    const struct writing writing = {.names = names, .tick = 1, .place = {place, strlen(place)}};
    const struct event event = {.kind = (uint8_t)kind, .value_type = VALUE_REAL, .real = value};
    char text[EVENT_ROOM];
    *json_writer.event(text, &writing, &event) = '\0';
    assert_string_equal(text, wanted);
}

static void no_number_is_made_up_for_a_value_that_is_not_finite(void **state)
{
    assert_written(EVENT_VALUE, 0.5,
                   ",\n{\"ph\":\"C\",\"ts\":0,\"name\":\"n\",\"args\":{\"value\":0.5}}");
    assert_written(EVENT_VALUE, NAN, "");
    assert_written(EVENT_VALUE, -INFINITY, "");
    assert_written(EVENT_MARK, NAN, ",\n{\"ph\":\"i\",\"ts\":0,\"name\":\"n\",\"s\":\"t\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_number_is_made_up_for_a_value_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
