#include "support/fixture.h"

#include "base/array.h"
#include "formats/chrome/event_scan.h"

#include <stdlib.h>

#define PICK(seed, list) (list)[random_below(seed, COUNT_OF(list))]

static void add_object(struct buf *out, uint64_t *seed, const char *blank, int depth)
{
    static const char *const keys[] = {
        "ph",   "ts",  "dur", "name",        "args",
        "args", "id2", "x",   "caf\xc3\xa9", "a key of more than thirty-two bytes"};
    static const char *const values[] = {"0",
                                         "12",
                                         "0.5",
                                         "4203669604595.407",
                                         "007",
                                         "-3",
                                         "1e3",
                                         "2.5E-1",
                                         "null",
                                         "true",
                                         "NaN",
                                         "\"\"",
                                         "\"X\"",
                                         "\"\\\"\"",
                                         "\"\t\"",
                                         "[1, [] ]",
                                         "12345678901234567890123456789012",
                                         "123456789012345678901234567890.1",
                                         "\"thirty bytes between the quotes\"",
                                         "\"a string that fills more than one vector\"",
                                         "\"a string that fills more than one vector: \xff\""};
    buf_char(out, '{');
    for (uint64_t i = 0, count = random_below(seed, 6); i < count; i++) {
        buf_printf(out, "%s%s\"%s\":%s", i ? "," : "", blank, PICK(seed, keys), blank);
        if (depth < 2 && random_below(seed, 4) == 0)
            add_object(out, seed, blank, depth + 1);
        else
            buf_text(out, PICK(seed, values));
    }
    buf_printf(out, "%s}", blank);
}

/* Returns whether the event is sound. */
static bool assert_scans_agree(struct event_scanner *scanners, struct str text)
{
    char *exact = malloc(text.size); /* so that a sanitizer sees a load beyond the end */
    assert_non_null(exact);
    text.data = memcpy(exact, text.data, text.size);
    struct json fast = json_of(text), portable = fast;
    struct written_event events[2];
    const bool sound = event_scan_portable(&scanners[1], &portable, &events[1]);
    assert_int_equal(event_scan(&scanners[0], &fast, &events[0]), sound);
    assert_ptr_equal(fast.at, portable.at);
    assert_int_equal(fast.flawed, portable.flawed);
    assert_int_equal(fast.too_deep, portable.too_deep);
    assert_int_equal(events[0].present, events[1].present);
    for (enum field field = 0; sound && field < FIELD_COUNT; field++) {
        const struct json_value *a = field_of(&events[0], field), *b = field_of(&events[1], field);
        assert_true(a->type == b->type && a->plain == b->plain && str_equal(a->text, b->text));
    }
    free(exact);
    return sound;
}

static void vector_and_portable_scans_agree(void **state)
{
    (void)state;
    static const char *const blanks[] = {"", " ", "\n        "};
    static const char damage[] = "{}[]\",:.e0 \\";
    struct event_scanner scanners[2] = {0};
    struct buf text = {0};
    uint64_t seed = 1;
    size_t sound = 0;
    for (size_t i = 0; i < 30000; i++) {
        text.size = 0;
        add_object(&text, &seed, blanks[i / 1000 % COUNT_OF(blanks)], 0);
        if (random_below(&seed, 3) == 0)
            text.data[random_below(&seed, text.size)] = PICK(&seed, damage);
        buf_printf(&text, "%*s", (int)random_below(&seed, 400), "");
        sound += assert_scans_agree(scanners, buf_str(&text));
    }
    assert_in_range(sound, 20000, 29000);

    for (int depth = DEEPEST_JSON; depth <= DEEPEST_JSON + 1; depth++) {
        text.size = 0;
        buf_text(&text, "{\"args\":{\"a\":");
        for (int i = 0; i < 2 * (depth - 1); i++)
            buf_char(&text, i < depth - 1 ? '[' : ']');
        buf_printf(&text, "}}%200s", "");
        assert_int_equal(assert_scans_agree(scanners, buf_str(&text)), depth == DEEPEST_JSON);
    }
    buf_release(&text);
    event_scanner_release(&scanners[0]);
    event_scanner_release(&scanners[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vector_and_portable_scans_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
