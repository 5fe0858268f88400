/* What the format makes of a line, and which records the analysis takes for errors. */
#include "support/fixture.h"

#include "analysis/logs/errors.h"
#include "formats/logs/lines/syntax.h"
#include "formats/logs/log.h"

#define AT "2025-03-04T09:15:02 "

static struct log_record parse(const char *bytes, struct buf *scratch)
{
    static const struct log_syntax syntax = {.stamps.kinds = SURE_STAMP_KINDS};
    struct log_record record = {.text = text_log_ops.text(str_of(bytes), scratch)};
    text_log_ops.parse(&syntax, &record, LOG_LEVEL);
    return record;
}

static void assert_text(struct str got, const char *wanted)
{
    if (!str_is(got, wanted))
        fail_msg("\"%.*s\", not \"%s\"", STR_ARG(got), wanted);
}

static void the_text_is_what_a_terminal_shows(void **state)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbfmark\r\n", "mark"},
        {"\033[32mgreen\033[0m text\n", "green text"},
        {"\r 10%|#  |\r100%|###|\n", "100%|###|"},
        /* Open MPI tags each half of a line that was flushed in halves. */
        {"[1,0]<stdout>:step[1,0]<stdout>: 1[1,0]<stdout>:\n", "[1,0]<stdout>:step 1"},
        {"[1,0]<stdout>:cannot write to <stdout>: full\n",
         "[1,0]<stdout>:cannot write to <stdout>: full"},
        {"[>:]<stdout>:odd\n", "[>:]<stdout>:odd"},
    };
    struct buf scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_text(parse(cases[i][0], &scratch).text, cases[i][1]);
    buf_release(&scratch);
}

static void a_line_has_an_output_a_message_and_a_level(void **state)
{
    static const struct {
        const char *line, *output, *message;
        enum log_level level;
    } cases[] = {
        {"[1,3]<stdout>:" AT "ERROR lost", AT "ERROR lost", "ERROR lost", LEVEL_ERROR},
        {" 3: [rank3]: a.c:8: error: no", "a.c:8: error: no", "a.c:8: error: no", LEVEL_ERROR},
        {"E0304 09:15:02.1 7 a.cc:8] lost", NULL, "lost", LEVEL_ERROR},
        {"W0304 09:15:02.1 7 a.cc:8] ERROR", NULL, "ERROR", LEVEL_BENIGN},
        {AT "WARNING after error: timeout", NULL, "WARNING after error: timeout", LEVEL_BENIGN},
        {"level=error lost", NULL, NULL, LEVEL_ERROR},
        {"KeyError: 1", NULL, NULL, LEVEL_ERROR},
        {"L2 error: 1.5e-07", NULL, NULL, LEVEL_NONE},
        {"the error is small", NULL, NULL, LEVEL_NONE},
        {"[E] lost", NULL, NULL, LEVEL_ERROR},
        {"E lost", NULL, NULL, LEVEL_NONE},
        {AT "77 78 E tag: lost", NULL, "77 78 E tag: lost", LEVEL_ERROR},
        {AT "I an error: retrying", NULL, "I an error: retrying", LEVEL_BENIGN},
        {AT "E = -76.4", NULL, "E = -76.4", LEVEL_NONE},
        {AT "vitamin E added", NULL, "vitamin E added", LEVEL_NONE},
        {"{\"msg\":\"ERROR count is 0\",\"level\":\"info\"}", NULL, NULL, LEVEL_BENIGN},
        {"{\"msg\":\"lost\",\"severity\": \"E\"}", NULL, NULL, LEVEL_ERROR},
        {"{\"level\":50,\"msg\":\"lost\"}", NULL, NULL, LEVEL_ERROR},
        {"{\"error\":null}", NULL, NULL, LEVEL_NONE},
    };
    struct buf scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct log_record record = parse(cases[i].line, &scratch);
        assert_text(record.output, cases[i].output ? cases[i].output : cases[i].line);
        assert_text(record.message, cases[i].message ? cases[i].message : cases[i].line);
        if (record.level != cases[i].level)
            fail_msg("%s: level %d, not %d", cases[i].line, record.level, cases[i].level);
    }
    buf_release(&scratch);
}

/* Each line starts with what it is: '!' begins an error, '+' continues it, '_' is blank. */
static void assert_errors(const char *const *lines)
{
    static const char marks[] = {
        [ERROR_NONE] = ' ', [ERROR_BLANK] = '_', [ERROR_BEGINS] = '!', [ERROR_CONTINUES] = '+'};
    struct error_matcher matcher = {0};
    struct buf scratch = {0};
    for (; *lines; lines++) {
        const struct log_record record = parse(*lines + 1, &scratch);
        const char mark = marks[error_match(&matcher, &record)];
        if (mark != **lines)
            fail_msg("%s: is '%c'", *lines, mark);
    }
    buf_release(&scratch);
}

#define ASSERT_ERRORS(...) assert_errors((const char *const[]){__VA_ARGS__, NULL})

static void without_stamps_an_error_ends_with_its_frames(void **state)
{
    ASSERT_ERRORS(" a", "!Traceback (most recent call last):", "+  File x", "+Oops", " b");
    ASSERT_ERRORS(" step 1", "!terminate called after throwing", "+  what(): x", "+more of x",
                  " step 2");
    ASSERT_ERRORS("![n1:7] *** Process received signal ***", "+[n1:7] Signal: Aborted (6)",
                  "+[n1:7] *** End of error message ***", " [n1:7] more");
}

static void a_heading_and_a_banner_keep_their_reason(void **state)
{
    ASSERT_ERRORS(" step 1", "!ERROR:", "+no faces", " cleaning up");
    ASSERT_ERRORS(" step 1", "!ERROR: no faces", " cleaning up");
    ASSERT_ERRORS(" %%%%%%%%%%", "!Error in routine cdiaghg (1):", "+S is singular", "+%%%%%%%%%%",
                  " stopping");
    ASSERT_ERRORS(("!" AT "---------- FATAL CALLED ----------"), ("+" AT "WARNING: too warm"),
                  ("+" AT "--------------------"), (" " AT "bye"));
    ASSERT_ERRORS(("!" AT "forrtl: severe (24): end-of-file"),
                  ("+" AT "Image      PC      Routine"),
                  ("+" AT "libc.so.6  00007F004A11B400  Unknown"),
                  ("+" AT "libc.so.6  00007F004A11B480  Unknown"), (" " AT "INFO bye"));
}

static void chained_exceptions_are_one_error(void **state)
{
    ASSERT_ERRORS(
        ("!" AT "ERROR failed"), "+Traceback (most recent call last):", "+  File x", "+KeyError: 1",
        "_", "+During handling of the above exception, another exception occurred:", "_",
        "+Traceback (most recent call last):", "+  File y", "+mine.Oops", (" " AT "fine"));
}

static void a_crash_message_counts_unless_a_milder_level_precedes_it(void **state)
{
    ASSERT_ERRORS(("!" AT "a.cc:8 NCCL WARN lost"), (" " AT "INFO retrying after CUDA error"),
                  " I0304 09:15:02.1 7 a.cc:8] Segmentation fault",
                  ("!" AT "rank 3: out of memory"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_is_what_a_terminal_shows),
        cmocka_unit_test(a_line_has_an_output_a_message_and_a_level),
        cmocka_unit_test(without_stamps_an_error_ends_with_its_frames),
        cmocka_unit_test(a_heading_and_a_banner_keep_their_reason),
        cmocka_unit_test(chained_exceptions_are_one_error),
        cmocka_unit_test(a_crash_message_counts_unless_a_milder_level_precedes_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
