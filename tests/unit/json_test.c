#include "support/fixture.h"

#include "base/array.h"
#include "base/json.h"

#include <stdlib.h>

static struct json_value scanned(const char *text)
{
    struct json json = json_of(str_of(text));
    struct json_value value;
    assert_true(json_scan(&json, &value));
    return value;
}

static void copies_are_strict_and_compact(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" { \"a\" : [ 1 , -2.5e+3 , true , null ] ,\n\"b\" : { } } ",
         "{\"a\":[1,-2.5e+3,true,null],\"b\":{}}"},
        {"[1,{\"a\":2,},]", "[1,{\"a\":2}]"},
        {"[NaN,-Infinity,1e999,007,0,0.5]", "[\"NaN\",\"-Infinity\",\"1e999\",\"007\",0,0.5]"},
        {"123456789012345678901234567890", "123456789012345678901234567890"},
        {"\"C:\\dir\\\\\\n\\\"\"", "\"C:\\\\dir\\\\\\n\\\"\""},
        {"\"a\tb\x01 \xc3\xa9 \xff\"", "\"a\\tb\\u0001 \xc3\xa9 \\\\xFF\""},
        {"\"\\ud83d\\ude00 \\ud83d \\u12\"", "\"\\ud83d\\ude00 \\\\ud83d \\\\u12\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct json json = json_of(str_of(cases[i][0]));
        struct json_value value;
        struct buf out = {0};
        assert_true(json_copy(&json, &value, &out));
        assert_buf_equal(&out, cases[i][1]);
        buf_release(&out);
    }
}

static void malformed_values_are_refused(void **state)
{
    (void)state;
    static const char *const cases[] = {"",     "{",        "[1 2]",  "{\"a\" 1}", "{a:1}", "[,]",
                                        "[1.]", "[1e]",     "[-]",    "[tru]",     "[1}",   "\"a",
                                        "[,1]", "{\"a\":}", "[1,,2]", "\"a\\\""};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct json json = json_of(str_of(cases[i]));
        struct json_value value;
        assert_false(json_scan(&json, &value));
    }
}

/* The reader relies on it to tell a window that is too short from malformed text. */
static void every_prefix_fails_near_its_end(void **state)
{
    (void)state;
    const struct str text = STR("{\"a long key of more than 16 bytes\":[-Infinity,false,-1.5e-7,"
                                "\"\\ud83d\\ude00\xf0\x9f\x98\x80\\\"\"],\"b\":{}}");
    for (size_t size = 1; size < text.size; size++) {
        char *exact = malloc(size);
        assert_non_null(exact);
        struct json json = json_of((struct str){memcpy(exact, text.data, size), size});
        struct json_value value;
        assert_false(json_scan(&json, &value));
        assert_in_range(json.end - json.at, 0, JSON_LOOKAHEAD - 1);
        free(exact);
    }
}

static void nesting_is_limited(void **state)
{
    (void)state;
    char text[2 * DEEPEST_JSON + 2];
    memset(text, '[', DEEPEST_JSON + 1);
    memset(text + DEEPEST_JSON + 1, ']', DEEPEST_JSON + 1);
    struct json deep = json_of((struct str){text + 1, sizeof text - 2});
    struct json deeper = json_of((struct str){text, sizeof text});
    struct json_value value;
    assert_true(json_scan(&deep, &value));
    assert_false(json_scan(&deeper, &value));
    assert_true(deeper.too_deep);
}

static void members_are_found_and_decoded(void **state)
{
    (void)state;
    const struct json_value object =
        scanned("{\"x\":{\"k\":1},\"k\":\"\\u00e9\\u20AC\\ud83d\\ude00\\t\\/\"}");
    const struct json_value found = json_find(&object, "k");
    struct buf out = {0};
    json_decode(&found, &out);
    assert_buf_equal(&out, "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\t/");
    /* A backslash that starts no escape shows that the writer escaped none. */
    const struct json_value path = scanned("\"C:\\temp\\quota\"");
    out.size = 0;
    json_decode(&path, &out);
    assert_buf_equal(&out, "C:\\temp\\quota");
    assert_int_equal(json_find(&object, "y").type, JSON_ABSENT);
    assert_int_equal(json_find(&found, "k").type, JSON_ABSENT);
    buf_release(&out);
}

static void fixed_point_is_exact(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ns;
    } good[] = {{"1712195495519689.047", 1712195495519689047},
                {"\"12.5\"", 12500},
                {"-3", -3000},
                {"0.0005", 1},
                {"0.00049", 0},
                {"1.5E+3", 1500000},
                {"25e-3", 25},
                {"1e-50", 0},
                {"9223372036854775.807", INT64_MAX}};
    int64_t ns;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        const struct json_value value = scanned(good[i].text);
        assert_true(json_to_fixed(&value, 3, &ns));
        assert_int_equal(ns, good[i].ns);
    }
    static const char *const bad[] = {"9223372036854775.808", "1e99", "\"\"", "\"1x\"", "null"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const struct json_value value = scanned(bad[i]);
        assert_false(json_to_fixed(&value, 3, &ns));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_are_strict_and_compact),
        cmocka_unit_test(malformed_values_are_refused),
        cmocka_unit_test(every_prefix_fails_near_its_end),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(members_are_found_and_decoded),
        cmocka_unit_test(fixed_point_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
