/* The table of known messages, and the words for a program's end. */
#include "model/phrases/finished.h"
#include "model/phrases/table.h"

#include "base/array.h"
#include "base/buf.h"
#include "support/fixture.h"

/* A message that fits the pattern. */
static void make_example(const char *pattern, struct buf *out)
{
    out->size = 0;
    for (; *pattern; pattern++) {
        if (*pattern != '%')
            buf_char(out, *pattern);
        else
            buf_text(out, *++pattern == 'S' ? "Killed" : "7");
    }
}

static void no_phrase_hides_another(void **state)
{
    struct buf example = {0};
    for (const struct known_phrase *known = known_phrases; known->pattern; known++) {
        make_example(known->pattern, &example);
        struct str text = buf_str(&example);
        struct phrase phrase;
        if (!phrase_next(&text, &phrase) || text.size || phrase.start != example.data ||
            phrase.kind != known->kind || phrase.traits != known->traits)
            fail_msg("%s is not found as itself", known->pattern);
    }
    buf_release(&example);
}

static void a_phrase_has_its_values(void **state)
{
    struct str text = STR("n1: tasks 0-2,5: Segmentation fault;  exitcode  : -9 (pid: 47)");
    struct phrase phrase;
    uint32_t first, last;
    assert_true(phrase_next(&text, &phrase));
    assert_int_equal(phrase.status, -11);
    assert_true(phrase_take_ranks(&phrase.ranks, &first, &last) && first == 0 && last == 2);
    assert_true(phrase_take_ranks(&phrase.ranks, &first, &last) && first == 5 && last == 5);
    assert_false(phrase_take_ranks(&phrase.ranks, &first, &last));
    assert_true(phrase_next(&text, &phrase));
    assert_true(phrase.status == -9 && phrase.pid == 47 && !phrase.ranks.size);
    assert_false(phrase_next(&text, &phrase));
}

static void a_phrase_begins_where_a_word_does(void **state)
{
    struct phrase phrase;
    assert_false(phrase_next(&STR("MPI"), &phrase));
    assert_false(phrase_next(&STR("NONFATAL in /var/oom-kill"), &phrase));
    assert_true(phrase_next(&STR("(Out of memory)"), &phrase));
}

static void only_the_whole_program_finishes(void **state)
{
    static const char *const ends[] = {"Done.", "INFO train: training finished in 3 s",
                                       "rank 3 done", "simulation completed successfully"};
    static const char *const others[] = {"step 5 done",           "loading: done",
                                         "Reading mesh ... done", "rank 3 done with step 5",
                                         "finished 5 epochs",     ""};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        assert_true(says_finished(str_of(ends[i])));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(says_finished(str_of(others[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_phrase_hides_another),
                                       cmocka_unit_test(a_phrase_has_its_values),
                                       cmocka_unit_test(a_phrase_begins_where_a_word_does),
                                       cmocka_unit_test(only_the_whole_program_finishes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
