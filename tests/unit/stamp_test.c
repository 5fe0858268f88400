/* The shortcuts to a line's time, formats, zones, and wild stamps at the edges of spans. */
#include "support/fixture.h"

#include "base/stamp/format.h"
#include "formats/logs/lines/record.h"

#include <stdio.h>
#include <stdlib.h>

#define MARCH_4 (INT64_C(1741046400) * SECOND) /* 2025 */

static const struct log_syntax syntax = {
    {SURE_STAMP_KINDS | 1U << STAMP_EPOCH, {.zone_names = true}}, {.anchor = MARCH_4}};

/* Each # becomes a digit. Now and then a byte is spoilt, or the line goes on in another way. */
static void add_random_line(struct buf *text, const char *pattern, uint64_t *seed)
{
    static const char *const ends[] = {"", "7", " PM", " +0100", " CET x", ".5", " 2024", "Z"};
    const size_t start = text->size;
    for (const char *c = pattern; *c; c++)
        buf_char(text, (char)(*c == '#' ? '0' + (int)random_below(seed, 10) : *c));
    if (!random_below(seed, 20))
        text->data[start + random_below(seed, text->size - start)] = ":?0 x"[random_below(seed, 5)];
    buf_text(text, random_below(seed, 8) ? " step" : ends[random_below(seed, COUNT_OF(ends))]);
    buf_printf(text, "%*s\n", (int)(random_below(seed, 3) * random_below(seed, 100)), "");
}

/* Returns how many lines the cache knew. */
static size_t compare_shortcuts(struct str text)
{
    struct stamp_cache cache = {0};
    size_t known = 0;
    while (text.size) {
        struct timed_line fast[8], portable[8];
        const size_t count = stamp_cache_lines(&cache, text, fast, 8);
        assert_int_equal(stamp_cache_lines_portable(&cache, text, portable, 8), count);
        assert_memory_equal(fast, portable, count * sizeof *fast);
        for (size_t i = 0; i < count; i++) {
            const struct str line = take_whole_line(&text);
            assert_int_equal(fast[i].size, line.size);
            if (fast[i].time != record_time(&syntax, line, MARCH_4, &(struct stamp_cache){0}))
                fail_msg("%s for %.*s", time_text(fast[i].time).text, STR_ARG(line));
        }
        known += count;
        record_time(&syntax, take_whole_line(&text), MARCH_4, &cache);
    }
    return known;
}

static void a_known_tag_gives_the_time_that_the_parser_does(void **state)
{
    static const char *const patterns[] = {
        "Tue Mar  4 09:15:05 2025[1,3]<stdout>:loss #",
        "Tue Mar  4 09:15:05 2025[1,3]<stdout>:2025-03-04 09:15:0#.### INFO",
        "Tue Mar  4 09:15:05 2025[1,3]<stdout>: [rank3]:I0304 09:15:0#.###### 47 a.cc:8]",
        "Tue Mar  4 09:15:0# 2025[1,3]<stdout>:loss #"};
    struct buf text = {0};
    uint64_t seed = 9;
    for (size_t i = 0; i < 2000; i++)
        add_random_line(&text, patterns[random_below(&seed, COUNT_OF(patterns))], &seed);
    struct stamp_cache cache = {0};
    for (struct str rest = buf_str(&text); rest.size;) {
        const struct str line = take_whole_line(&rest);
        assert_int_equal(record_time(&syntax, line, MARCH_4, &cache),
                         record_time(&syntax, line, MARCH_4, &(struct stamp_cache){0}));
    }
    assert_true(cache.tag_size > 0);
    buf_release(&text);
}

static void the_cache_agrees_with_the_parser_with_and_without_vectors(void **state)
{
    static const char *const patterns[] = {
        "2025-03-04T09:15:0#",
        "2025-03-04 09:15:##,###",
        "2025-03-04T09:15:3#.#########+02:00",
        "I0304 09:15:4#.######",
        "Tue Mar  4 09:15:1#",
        "17410797##.###",
        "[rank3]: INFO [main thread] 04/Mar/2025:09:15:2#.#",
        "[a very long field that fills more than two vectors] 2025-03-04 09:15:5#.###"};
    for (uint64_t i = 0; i < COUNT_OF(patterns); i++) {
        uint64_t seed = i + 1;
        struct buf text = {0};
        for (int line = 0; line < 2000; line++)
            add_random_line(&text, patterns[i], &seed);
        char *exact = malloc(text.size); /* so that a sanitizer sees any read past the end */
        assert_non_null(exact);
        assert_true(
            compare_shortcuts((struct str){memcpy(exact, text.data, text.size), text.size}) > 500);
        free(exact);
        buf_release(&text);
    }
}

static void a_stamp_can_be_read_in_the_format_that_is_shown(void **state)
{
    static const char *const cases[][2] = {
        {"Tue, 4 Mar 2025 9:15:02.123 PM +0100", "%a, %d %b %Y %I:%M:%S.%f %p %z"},
        {"Tue Mar  4 09:15:02 CET 2025", "%a %b %d %H:%M:%S %Z %Y"},
        {"20250304 091502.100", "%Y%m%d %H%M%S.%f"},
        {"13/03/25 09:15:02,5", "%y/%m/%d %H:%M:%S,%f"},
        {"1741079702123", "%s%f"},
        {"1500ms", "%Qms"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct stamp learnt, given;
        struct str text = str_of(cases[i][0]);
        assert_true(stamp_take(&text, &syntax.stamps.style, ALL_STAMP_KINDS, &learnt));
        assert_string_equal(stamp_format(&learnt, FOR_READING).text, cases[i][1]);
        struct error err;
        assert_int_equal(stamp_format_check(cases[i][1], &err), 0);
        text = str_of(cases[i][0]);
        assert_true(stamp_take_as(&text, &(struct stamp_style){cases[i][1]}, &given));
        assert_int_equal(stamp_time(&given, &syntax.calendar, NO_TIME),
                         stamp_time(&learnt, &syntax.calendar, NO_TIME));
    }
}

static void a_format_must_give_a_time(void **state)
{
    static const char *const formats[] = {"text",  "%F",    "%H:%M %", "%T %q",
                                          "%T %T", "%s %T", "%d %T",   "%s %Q"};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_int_equal(stamp_format_check(formats[i], &err), -EINVAL);
}

static void a_zone_changes_to_the_second_and_leaves_the_process_alone(void **state)
{
    struct zone zone = {0};
    struct error err;
    assert_int_equal(setenv("TZ", "JST-9", 1), 0);
    tzset();
    assert_int_equal(zone_load(&zone, "Europe/Berlin", &err), 0);
    const int64_t spring = date_time(2025, 3, 30) + HOUR;
    assert_int_equal(zone_offset(&zone, spring - 1), HOUR);
    assert_int_equal(zone_offset(&zone, spring), 2 * HOUR);
    assert_int_equal(zone_offset(&zone, date_time(2150, 7, 1)), 2 * HOUR);
    struct tm fields;
    assert_int_equal(localtime_r(&(time_t){0}, &fields)->tm_hour, 9);
    assert_int_equal(zone_load(&zone, "Europe/Atlantis", &err), -EINVAL);
    assert_int_equal(zone_load(&zone, "../zoneinfo/UTC", &err), -EINVAL);
    zone_release(&zone);
}

/* Lines come a minute apart, so real times reach the wild ones. The files are read as they grow. */
static void wild_stamps_keep_their_place_whatever_the_spans(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t round = 1; round <= 12; round++) {
        uint64_t seed = round;
        fixture_clear(fixture);
        fixture->span_size = 1 + random_below(&seed, round % 2 ? 100 : 10000);
        fixture->block_size = 1 + random_below(&seed, 2000);
        struct buf logs[2] = {{0}}, wanted = {0}, got = {0};
        for (int64_t i = 0; i < 400; i++) {
            const bool wild = i / 2 % 5 == 4 && i < 390 && random_below(&seed, 2);
            const int64_t time = MARCH_4 + i * MINUTE;
            for (int leap = 0; leap <= wild; leap++) {
                const struct time_text text = time_text(time + leap * (2 * HOUR));
                buf_printf(&logs[i % 2], "%s line\n", text.text);
                buf_printf(&wanted, "[%d] %s line\n", (int)(i % 2), text.text);
            }
            if (i % 100 != 99)
                continue;
            fixture_write(fixture, "out.0.log", buf_str(&logs[0]));
            fixture_write(fixture, "out.1.log", buf_str(&logs[1]));
            struct rankfs *fs = fixture_open(fixture, NULL);
            read_whole(fs, "merged/logs/out.N.log/all.log", &got);
            rankfs_close(fs);
        }
        assert_buf_equal(&got, buf_cstr(&wanted));
        buf_release(&logs[0]);
        buf_release(&logs[1]);
        buf_release(&wanted);
        buf_release(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_tag_gives_the_time_that_the_parser_does),
        cmocka_unit_test(the_cache_agrees_with_the_parser_with_and_without_vectors),
        cmocka_unit_test(a_stamp_can_be_read_in_the_format_that_is_shown),
        cmocka_unit_test(a_format_must_give_a_time),
        cmocka_unit_test(a_zone_changes_to_the_second_and_leaves_the_process_alone),
        FIXTURE_TEST(wild_stamps_keep_their_place_whatever_the_spans)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
