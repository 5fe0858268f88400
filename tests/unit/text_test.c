/* Numbers, names and ranges as text, and text files as lines. */
#include "base/escape.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/ranges.h"
#include "support/fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void integers_print_as_printf_does(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        uint64_t value = random_next(&seed) >> random_below(&seed, 64);
        if (i < 60) { /* around each power of ten */
            value = 1;
            for (int power = 0; power < i / 3; power++)
                value *= 10;
            value += (uint64_t)(i % 3 - 1);
        }
        char ours[NUMBER_ROOM + 1], theirs[NUMBER_ROOM];
        *put_u64(ours, value) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRIu64, value);
        assert_string_equal(ours, theirs);
        *put_i64(ours, (int64_t)value) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRId64, (int64_t)value);
        assert_string_equal(ours, theirs);
    }
}

static void doubles_are_short_and_exact(void **state)
{
    struct buf out = {0};
    const double values[] = {0.1, -3, 2.5e25, 1.0 / 3, 0.1 + 0.2};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        buf_double(&out, values[i]);
        buf_char(&out, ' ');
    }
    assert_buf_equal(&out, "0.1 -3 2.5e+25 0.3333333333333333 0.30000000000000004 ");
    buf_release(&out);
}

static void numbers_that_overflow_are_refused(void **state)
{
    uint64_t whole;
    int64_t with_sign;
    assert_true(str_to_u64(STR("18446744073709551615"), &whole) && whole == UINT64_MAX);
    assert_false(str_to_u64(STR("18446744073709551616"), &whole));
    assert_true(str_to_i64(STR("-9223372036854775808"), &with_sign) && with_sign == INT64_MIN);
    assert_false(str_to_i64(STR("9223372036854775808"), &with_sign));
    assert_false(str_to_u64(STR(""), &whole) || str_to_u64(STR("1 "), &whole));
}

static void check_escape(void (*escape)(struct buf *, struct str), struct str text,
                         const char *wanted)
{
    struct buf out = {0};
    escape(&out, text);
    assert_buf_equal(&out, wanted);
    buf_release(&out);
}

static void names_stay_text(void **state)
{
    const struct str odd = STR("a\t\n\\\"<\0\x1b\xff\xc3\xa9");
    check_escape(escape_cell, odd, "a\\t\\n\\\\\"<\\x00\\x1B\\xFF\xc3\xa9");
    check_escape(escape_json, odd, "a\\t\\n\\\\\\\"<\\u0000\\u001B\\\\xFF\xc3\xa9");
    check_escape(escape_xml, odd, "a\\x09\\x0A\\&quot;&lt;\\x00\\x1B\\xFF\xc3\xa9");
    check_escape(escape_cell, STR("=SUM(A1)"), "\\=SUM(A1)");
    check_escape(escape_cell, STR("\"quoted\""), "\\\"quoted\"");
    check_escape(escape_plain, STR("-x"), "-x");
    /* An overlong slash, a surrogate, a cut character, and the one-byte terminal escape. */
    check_escape(escape_plain, STR("\xc0\xaf\xed\xa0\x80\xe2\x82"),
                 "\\xC0\\xAF\\xED\\xA0\\x80\\xE2\\x82");
    check_escape(escape_plain, STR("\xc2\x9b"), "\\xC2\\x9B");
}

static void ranges_are_sets(void **state)
{
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        struct ranges ranges = {0}, again = {0};
        bool members[80] = {false};
        for (uint64_t left = 1 + random_below(&seed, 12); left; left--) {
            const uint32_t first = (uint32_t)random_below(&seed, 70);
            const uint32_t last = first + (uint32_t)random_below(&seed, 6);
            assert_true(ranges_add(&ranges, first, last));
            memset(members + first, true, last - first + 1);
        }
        struct buf text = {0};
        struct error err;
        ranges_format(&ranges, &text);
        assert_int_equal(ranges_parse(&again, buf_str(&text), &err), 0);
        size_t runs = 0;
        for (uint32_t i = 0; i < COUNT_OF(members); i++) {
            assert_int_equal(ranges_contain(&again, i), members[i]);
            runs += members[i] && (i == 0 || !members[i - 1]);
        }
        assert_int_equal(ranges.count, runs);
        buf_release(&text);
        ranges_release(&ranges);
        ranges_release(&again);
    }
}

/* Joins the file's lines with '|', and marks one without an end by '$'. */
static int read_lines(const struct fixture *fixture, struct str bytes, struct buf *out,
                      struct error *err)
{
    fixture_write(fixture, "text", bytes);
    struct files files;
    struct input input = {.path = "text"};
    assert_int_equal(files_init(&files, fixture->results, err), 0);
    assert_int_equal(input_stat(&files, &input, err), 0);
    struct lines lines;
    lines_open(&lines, &files, &input);
    int result;
    for (out->size = 0; (result = lines_next(&lines, err)) > 0;) {
        buf_str_add(out, lines.text);
        buf_char(out, lines.ended ? '|' : '$');
    }
    lines_close(&lines);
    files_release(&files);
    return result;
}

static void lines_read_alike_however_they_were_saved(void **state)
{
    const struct str ways[] = {STR("a\n\nb\xc3\xa9"),
                               STR("a\r\n\r\nb\xc3\xa9"),
                               STR("a\r\rb\xc3\xa9"),
                               STR("\xef\xbb\xbf"
                                   "a\n\nb\xc3\xa9"),
                               STR("\xff\xfe"
                                   "a\0\r\0\n\0\n\0b\0\xe9\0"),
                               STR("\xfe\xff\0a\0\n\0\n\0b\0\xe9"),
                               STR("a\0\n\0\n\0b\0\xe9\0")};
    struct buf out = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        assert_int_equal(read_lines(*state, ways[i], &out, &err), 0);
        assert_buf_equal(&out, "a||b\xc3\xa9$");
    }
    buf_release(&out);
}

static void a_line_over_the_limit_is_refused_by_name(void **state)
{
    struct buf text = {0}, out = {0};
    struct error err;
    buf_text(&text, "short\n");
    const size_t size = LONGEST_LINE + (1 << 20);
    char *room = buf_room(&text, size);
    assert_non_null(room);
    if (room)
        memset(room, 'x', size);
    text.size += size;
    assert_int_equal(read_lines(*state, buf_str(&text), &out, &err), -EFBIG);
    assert_buf_equal(&out, "short|");
    assert_string_equal(err.message, "line 2 is longer than the limit of 64 MiB");
    buf_release(&text);
    buf_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_print_as_printf_does),
        cmocka_unit_test(doubles_are_short_and_exact),
        cmocka_unit_test(numbers_that_overflow_are_refused),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(ranges_are_sets),
        FIXTURE_TEST(lines_read_alike_however_they_were_saved),
        FIXTURE_TEST(a_line_over_the_limit_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
