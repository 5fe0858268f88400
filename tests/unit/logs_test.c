#include "support/fixture.h"

#include "analysis/logs/signature_cache.h"
#include "base/word_bits.h"
#include "formats/logs/lines/prefix.h"
#include "formats/logs/lines/syntax.h"
#include "formats/logs/log.h"

#include <stdio.h>
#include <stdlib.h>

#define PREFIX_KINDS (SURE_STAMP_KINDS | 1U << STAMP_CLOCK | 1U << STAMP_EPOCH)
#define MARCH_4 (INT64_C(1741046400) * SECOND) /* 2025 */

static struct time_text time_of(const char *text, unsigned kinds, int64_t before)
{
    const struct log_syntax syntax = {{kinds}, {.anchor = MARCH_4}};
    /* An exact copy, so that a sanitizer sees any read past the end. */
    const size_t size = strlen(text);
    char *copy = malloc(size + !size);
    assert_non_null(copy);
    for (size_t i = 0; i < size; i++)
        copy[i] = text[i];
    struct stamp_cache cache = {0};
    const int64_t time = text_log_ops.time(&syntax, (struct str){copy, size}, before, &cache);
    const int64_t quick = stamp_cache_time(&cache, (struct str){copy, size});
    assert_true(quick == NO_TIME || quick == time);
    free(copy);
    return time == NO_TIME ? (struct time_text){"none"} : time_text(time);
}

static const struct {
    const char *line, *time;
} shapes[] = {
    {"2025-03-04T09:15:02 text", "2025-03-04T09:15:02Z"},
    {"2025-03-04T09:15:02.123456+03:00 text", "2025-03-04T06:15:02.123456Z"},
    {"2025-03-04T09:15:02.1234567891-0330 text", "2025-03-04T12:45:02.123456789Z"},
    {"2025-03-04T09:15:02+03 text", "2025-03-04T06:15:02Z"},
    {"2025-03-04 09:15:02 +0100 text", "2025-03-04T08:15:02Z"},
    {"2025-03-04 09:15:02-1234-INFO-text", "2025-03-04T09:15:02Z"},
    {"2025-03-04 09:15:02 -12 is the loss", "2025-03-04T09:15:02Z"},
    {"2025-03-04 09:15:02,123 INFO text", "2025-03-04T09:15:02.123Z"},
    {"2024/02/29 23:59:59.5 text", "2024-02-29T23:59:59.500Z"},
    {"03/04/2025 09:15:02 - INFO - text", "2025-03-04T09:15:02Z"},
    {"03/04/2025 09:15:02 PM text", "2025-03-04T21:15:02Z"},
    {"2025-03-04 12:15:02.5 AM text", "2025-03-04T00:15:02.500Z"},
    {"2025-03-04 12:15:02 PM +0100 text", "2025-03-04T11:15:02Z"},
    {"2025-03-04 09:15:02 PMI is up", "2025-03-04T09:15:02Z"},
    {"2025-03-04 09:15:02 PM_RUN_CYC = 5", "2025-03-04T09:15:02Z"},
    {"2025-03-04 09:15:02 PMem is full", "2025-03-04T09:15:02Z"},
    {"2025-03-04 09:15:02 PM2.5 is high", "2025-03-04T09:15:02Z"},
    {"2025-03-04T09:15:02 PM is up", "2025-03-04T09:15:02Z"},
    {"[2025-03-04 09:15:02 PM] text", "2025-03-04T21:15:02Z"},
    {"2025-03-04 21:15:02 PM text", "2025-03-04T21:15:02Z"},
    {"Mon Mar  4 09:15:02 PM UTC 2024", "2024-03-04T21:15:02Z"},
    {"04.03.2025 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"Tue Mar  4 09:15:02 2025[1,3]<stdout>:text", "2025-03-04T09:15:02Z"},
    {"Tue Mar  4 09:15:02 2025<stdout>:text", "2025-03-04T09:15:02Z"},
    {"[Tue Mar  4 09:15:02 2025][1,3]<stdout>: text", "2025-03-04T09:15:02Z"},
    {"Tue Mar  4 09:15:02 2025[1,3]<stdout>:2025-03-04 09:15:02.25 x", "2025-03-04T09:15:02.250Z"},
    {"Tue Mar  4 09:15:02 2025[1,3]<stdout>:2031-01-01 00:00:00 x", "2025-03-04T09:15:02Z"},
    {"[job@1,3][node1:4711]<stderr>: 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"Mon Mar  4 09:15:02 UTC 2024", "2024-03-04T09:15:02Z"},
    {"Mar  4 09:15:02 alpha train[4711]: text", "2025-03-04T09:15:02Z"},
    {" 3: 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"P1  3: 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"[3] 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"[default3]:[rank3]:W0304 09:15:02.123000 4711 a/b.py:88] text", "2025-03-04T09:15:02.123Z"},
    {"[rank3]:[2024-01-16 09:15:02,123] text", "2024-01-16T09:15:02.123Z"},
    {"[rank3]:[E304 09:15:02.123456789 ProcessGroupNCCL.cpp:616] x",
     "2025-03-04T09:15:02.123456789Z"},
    {"I20250304 09:15:02.123456  4711 a.cc:88] text", "2025-03-04T09:15:02.123456Z"},
    {"[2025-03-04 09:15:02] node1:4711:4720 [0] a.cc:88 NCCL WARN x", "2025-03-04T09:15:02Z"},
    {"INFO 03-04 09:15:02 [a.py:88] text", "2025-03-04T09:15:02Z"},
    {"INFO 12-31 09:15:02 [a.py:88] text", "2024-12-31T09:15:02Z"},
    {"INFO: 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"WARNING:root:2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"trainer - INFO - 2025-03-04 09:15:02,123 - text", "2025-03-04T09:15:02.123Z"},
    {"[main thread] [rank 3] 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"[NeMo I 2025-03-04 09:15:02 exp:88] text", "2025-03-04T09:15:02Z"},
    {"time=\"2025-03-04T09:15:02Z\" level=info", "2025-03-04T09:15:02Z"},
    {"\xef\xbb\xbf\033[1;32mINFO\033[0m \033[2m2025-03-04 09:15:02\033[0m", "2025-03-04T09:15:02Z"},
    {"training  10%|#  |\rtraining  20%|## |\r2025-03-04 09:15:02 text\r\n",
     "2025-03-04T09:15:02Z"},
    {"2025-03-04 09:15:02 valid until 2031-01-01 00:00:00", "2025-03-04T09:15:02Z"},
    {" [2025-03-04 09:15:02] step 1", "2025-03-04T09:15:02Z"},
    {"\r 40%|## | 4/10 [00:04<00:05]INFO 2025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},
    {"\r4/10 [==>..] - loss: 0.52025-03-04 09:15:02 text", "2025-03-04T09:15:02Z"},

    {"\r 40%|## | ETA 2031-01-01 00:00:00 or so", "none"},
    {"2000 10 20 100000", "none"},
    {"checkpoint of 2020-01-01 00:00:00 loaded", "none"},
    {"deadline: 2031-01-01T00:00:00", "none"},
    {"INFO: deadline is 2031-01-01T00:00:00", "none"},
    {"INFO - expires 2031-01-01T00:00:00", "none"},
    {"ckpt/2031-01-01T00:00:00.pt saved", "none"},
    {"model.pt 2031-01-01 00:00:00", "none"},
    {"0   2031-01-01 00:00:00 1.5", "none"},
    {"    2031-01-01 00:00:00", "none"},
    {"[rank3]:     2031-01-01 00:00:00", "none"},
    {"ValueError: 2031-01-01 00:00:00 is out of range", "none"},
    {"2025-03-04 is a date", "none"},
    {"2025-13-04 09:15:02", "none"},
    {"2025-03-04 25:15:02", "none"},
    {"1741079702 bytes", "none"},
    {"1741079702.5 flops", "none"},
    {"00:05:12 elapsed", "none"},
    {"node1:4711:4720 [0] NCCL INFO text", "none"},
    {"", "none"},
};

static void each_shape_has_its_time(void **state)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const struct time_text time = time_of(shapes[i].line, SURE_STAMP_KINDS, NO_TIME);
        if (strcmp(time.text, shapes[i].time) != 0)
            fail_msg("%s: %s, not %s", shapes[i].line, time.text, shapes[i].time);
    }
}

static void a_cut_line_never_has_a_time_of_its_own_making(void **state)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (size_t size = 0; size < strlen(shapes[i].line); size++) {
            char cut[128];
            snprintf(cut, sizeof cut, "%.*s", (int)size, shapes[i].line);
            time_of(cut, PREFIX_KINDS, NO_TIME);
            if (strcmp(shapes[i].time, "none") == 0)
                assert_string_equal(time_of(cut, SURE_STAMP_KINDS, NO_TIME).text, "none");
        }
}

static void dates_agree_with_the_c_library(void **state)
{
    for (int64_t day = 0; day < 229 * 365; day += 3) {
        const struct time_text text = time_text(day * DAY + 12345 * SECOND);
        assert_string_equal(time_of(text.text, SURE_STAMP_KINDS, NO_TIME).text, text.text);
    }
}

static void what_is_unsaid_comes_from_the_line_before(void **state)
{
    const int64_t new_year = INT64_C(1735689600) * SECOND;
    assert_string_equal(time_of("I0101 00:00:01", SURE_STAMP_KINDS, new_year - 1).text,
                        "2025-01-01T00:00:01Z");
    assert_string_equal(time_of("I1231 23:59:59", SURE_STAMP_KINDS, new_year + 1).text,
                        "2024-12-31T23:59:59Z");
    assert_string_equal(time_of("[00:00:01] a", PREFIX_KINDS, new_year - 1).text,
                        "2025-01-01T00:00:01Z");
    assert_string_equal(time_of("23:59:59 a", PREFIX_KINDS, new_year + 1).text,
                        "2024-12-31T23:59:59Z");
    assert_string_equal(time_of("1735689600.25 a", PREFIX_KINDS, NO_TIME).text,
                        "2025-01-01T00:00:00.250Z");
}

static uint64_t signature_of(const char *text, uint32_t rank)
{
    const struct log_syntax syntax = {.stamps.kinds = SURE_STAMP_KINDS};
    const struct log_worker worker = {.own_rank = rank, .syntax = &syntax};
    const struct log log = {&text_log_ops};
    struct log_record record = {.text = str_of(text)};
    log.ops->parse(&syntax, &record, LOG_OUTPUT);
    struct buf scratch = {0};
    const uint64_t signature = log_signature(&log, &worker, &record, EXACT_DURATIONS, &scratch);
    buf_release(&scratch);
    return signature;
}

static bool alike(const char *of_rank_3, const char *of_rank_12)
{
    return signature_of(of_rank_3, 3) == signature_of(of_rank_12, 12);
}

static void time_host_pid_and_rank_make_no_difference(void **state)
{
    static const char *const pairs[][2] = {
        {"2025-03-04 09:15:02,123 INFO step 3", "2025-03-04T10:15:03+01:00 INFO step 3"},
        {"started at Tue Mar  4 09:15:02 2025", "started at Tue Mar  4 09:15:03 2025"},
        {"Hello from rank  3 of 16 on c401-001", "Hello from rank 12 of 16 on c402-017"},
        {"host=alpha pid=4711 rank=3 ready", "host=beta pid=98 rank=12 ready"},
        {"[1,3]<stdout>:text", "[1,12]<stdout>:text"},
        {" 3: text", "12: text"},
        {"[rank3]:W0304 09:15:02.1 47 a.py:8] text", "[rank12]:W0304 09:15:03.2 4712 a.py:8] text"},
        {"alpha:4711:4720 [3] NCCL INFO text", "beta:815:820 [4] NCCL INFO text"},
        {"[alpha:04711] Signal: Aborted (6)", "[beta:31000] Signal: Aborted (6)"},
        {"Mar  4 09:15:02 alpha train[4711]: text", "Mar  4 09:15:02 beta train[815]: text"},
        {"2025-03-04 09:15:02 c401 4711 INFO text", "2025-03-04 09:15:02 c7 815 INFO text"},
        {"2025-03-04 09:15:02 [3] [Rank 3] text", "2025-03-04 09:15:02 [12] [Rank 12] text"},
        {"wrote ckpt/rank_3.pt with cuda:3", "wrote ckpt/rank_12.pt with cuda:4"},
        {"frame #1: f + 0x57 (0x7f3a1c2d4e57 in a.so)",
         "frame #1: f + 0x57 (0x7fb200114e57 in a.so)"},
        {"[19750, 0]: unwind failed", "[19751, 0]: unwind failed"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (!alike(pairs[i][0], pairs[i][1]))
            fail_msg("differ: %s and %s", pairs[i][0], pairs[i][1]);
}

static void all_else_does(void **state)
{
    static const char *const pairs[][2] = {
        {"step 3", "step 12"},
        {"loss 0.25", "loss nan"},
        {"waiting for rank 5", "waiting for rank 6"},
        {"fp16 enabled", "bf16 enabled"},
        {"INFO 300 samples", "INFO 400 samples"},
        {"[5/100] done", "[6/100] done"},
        {"host unreachable", "host alive"},
        {"node 7 has 3 children", "node 7 has 4 children"},
        {"I0304 09:15:02.1 47 a.py:88] text", "E0304 09:15:02.1 47 a.py:88] text"},
        {"I0304 09:15:02.1 47 a.py:188] text", "I0304 09:15:02.1 47 a.py:189] text"},
        {"step: 100 | loss: 2", "step: 200 | loss: 2"},
        {"took 0.5 s", "took 9.5 s"},
        {"status 0x80004005", "status 0x80004006"},
        {"GPU 95% busy", "GPU 2% busy"},
        {"layer1: ok", "layer2: ok"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (alike(pairs[i][0], pairs[i][1]))
            fail_msg("alike: %s and %s", pairs[i][0], pairs[i][1]);
}

static void word_bits_are_those_of_each_byte(void **state)
{
    char bytes[UINT8_MAX + 1];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)i;
    for (size_t at = 0; at < sizeof bytes; at++) {
        const struct word_bits fast = word_bits_at((struct str){bytes, sizeof bytes}, at);
        const struct word_bits portable =
            word_bits_portable((struct str){bytes + at, MIN(sizeof bytes - at, WORD_BITS)});
        assert_memory_equal(&fast, &portable, sizeof fast);
    }
}

static void remembered_signatures_are_those_of_the_lines(void **state)
{
    static const char *const forms[] = {
        "2025-03-04 09:15:0? INFO step ?? loss 0.???",
        "2025-03-04 09:15:0? [?] rank ? waits for rank ? since ??:15:02",
        "I0304 09:15:0?.? 4? a.py:?] wrote ckpt/rank_?.pt, ?? of 1?",
        "?00 | pid ?? on node? at ?741079702.5 has 0x7f3a1c2d4e5?",
        "at09:15:0? the loss was ?.? for ?%"};
    const struct log_syntax syntax = {{PREFIX_KINDS}, {.anchor = MARCH_4}};
    const struct log log = {&text_log_ops};
    const struct log_worker worker = {.own_rank = 3, .syntax = &syntax};
    struct signature_cache cache = {&log, &worker};
    struct buf line = {0}, scratch = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < 20000; i++) {
        line.size = 0;
        for (const char *c = forms[random_below(&seed, COUNT_OF(forms))]; *c; c++)
            buf_char(&line, (char)(*c == '?' ? "0139"[random_below(&seed, 4)] : *c));
        struct log_record record = {.text = buf_str(&line)};
        text_log_ops.parse(&syntax, &record, LOG_MESSAGE);
        assert_int_equal(signature_cache_get(&cache, &record),
                         log_signature(&log, &worker, &record, EXACT_DURATIONS, &scratch));
    }
    signature_cache_release(&cache);
    buf_release(&line);
    buf_release(&scratch);
}

struct written {
    int64_t key;
    size_t rank, number;
    char text[80];
};

static int compare_written(const void *left, const void *right)
{
    const struct written *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->number, b->number);
}

/* Writes a log with a header, unstamped lines, ties and steps back, and notes each line's key. */
static void write_random_log(const struct fixture *fixture, uint64_t *seed, size_t rank,
                             struct written *lines, size_t count)
{
    struct buf file = {0};
    const size_t header = random_below(seed, 6);
    int64_t time = MARCH_4 + (int64_t)random_below(seed, 5) * SECOND, key = time;
    for (size_t i = 0; i < count; i++) {
        const bool stamped = i == header || (i > header && random_below(seed, 3));
        if (stamped && i > header)
            time += ((int64_t)random_below(seed, 5) - 1) * SECOND;
        key = MAX(key, time);
        lines[i] = (struct written){key, rank, i};
        snprintf(lines[i].text, sizeof lines[i].text, "%s line %zu\n",
                 stamped ? time_text(time).text : "a", i);
        buf_text(&file, lines[i].text);
    }
    file.size -= random_below(seed, 2);
    char name[32];
    snprintf(name, sizeof name, "out.%zu.log", rank);
    fixture_write(fixture, name, buf_str(&file));
    buf_release(&file);
}

static void all_log_is_a_stable_sort_by_key(void **state)
{
    enum {
        RANKS = 12,
        LINES = 40
    };
    struct fixture *fixture = *state;
    struct written lines[RANKS * LINES];
    struct buf wanted = {0}, got = {0};
    for (uint64_t round = 1; round <= 30; round++) {
        uint64_t seed = round;
        fixture_clear(fixture);
        const size_t ranks = 2 + random_below(&seed, RANKS - 1);
        for (size_t rank = 0; rank < ranks; rank++)
            write_random_log(fixture, &seed, rank, lines + rank * LINES, LINES);
        qsort(lines, ranks * LINES, sizeof *lines, compare_written);
        const bool windowed = round % 2;
        wanted.size = 0;
        for (const struct written *line = lines; line < lines + ranks * LINES; line++)
            if (!windowed ||
                (line->key >= MARCH_4 + 3 * SECOND && line->key < MARCH_4 + 15 * SECOND))
                buf_printf(&wanted, "[%zu] %s", line->rank, line->text);
        fixture->span_size = 1 + random_below(&seed, 200);
        fixture->block_size = 1 + random_below(&seed, 1000);
        struct rankfs *fs = fixture_open(fixture, NULL);
        read_whole(
            fs,
            windowed ? "merged/logs/out.N.log/time=2025-03-04T00:00:03..2025-03-04T00:00:15/all.log"
                     : "merged/logs/out.N.log/all.log",
            &got);
        assert_buf_equal(&got, buf_cstr(&wanted));
        rankfs_close(fs);
    }
    buf_release(&wanted);
    buf_release(&got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_has_its_time),
        cmocka_unit_test(a_cut_line_never_has_a_time_of_its_own_making),
        cmocka_unit_test(dates_agree_with_the_c_library),
        cmocka_unit_test(what_is_unsaid_comes_from_the_line_before),
        cmocka_unit_test(time_host_pid_and_rank_make_no_difference),
        cmocka_unit_test(all_else_does),
        cmocka_unit_test(word_bits_are_those_of_each_byte),
        cmocka_unit_test(remembered_signatures_are_those_of_the_lines),
        FIXTURE_TEST(all_log_is_a_stable_sort_by_key)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
