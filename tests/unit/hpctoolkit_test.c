/* HPCToolkit's small languages: formulas, file names and placeholders. */
#include "support/fixture.h"

#include "formats/hpctoolkit/inputs.h"
#include "formats/hpctoolkit/measurements/formula.h"
#include "formats/hpctoolkit/naming/placeholders.h"

#include <math.h>

/* #0 is 2, #1 is 5, and there are no others. */
static bool operand(const void *arg, uint64_t index, double *value)
{
    *value = index ? 5 : 2;
    return index < 2;
}

static void formulas_follow_the_rules_of_arithmetic(void **state)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"100 * #0/#1", 40},
                 {"1 + 2*3", 7},
                 {"8 - 2 - 1", 5},
                 {"-2^2", -4},
                 {"2^3^2", 512},
                 {"sum(#0, sqrt(9), 1)", 6},
                 {"min(3, max(0, -2^2 + #1), 7e+1)", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value;
        assert_true(formula_evaluate(str_of(cases[i].text), operand, NULL, &value));
        if (value != cases[i].value)
            fail_msg("%s is %g", cases[i].text, value);
    }
}

static void a_division_by_zero_is_not_hidden_by_a_bound(void **state)
{
    double value;
    assert_true(formula_evaluate(STR("min(1, #0/(#1-#1))"), operand, NULL, &value));
    assert_true(isnan(value));
}

static bool accepts_brackets(size_t depth)
{
    struct buf text = {0};
    for (size_t i = 0; i <= 2 * depth; i++)
        buf_text(&text, i < depth ? "(" : i > depth ? ")" : "1");
    double value;
    const bool accepted = formula_evaluate(buf_str(&text), operand, NULL, &value);
    buf_release(&text);
    return accepted;
}

static void strange_formulas_are_refused(void **state)
{
    static const char *const cases[] = {"",   "log(#0)", "#2",  "#",    "1 +",
                                        "(1", "1)",      "1 2", "min()"};
    double value;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (formula_evaluate(str_of(cases[i]), operand, NULL, &value))
            fail_msg("%s is accepted", cases[i]);
    assert_true(accepts_brackets(DEEPEST_FORMULA / 2));
    assert_false(accepts_brackets(DEEPEST_FORMULA + 1));
}

static void the_fields_of_a_file_name_count_from_the_right(void **state)
{
    const struct hpc_stem stem = hpc_parse_stem(STR("my-2-app-000012-003-7f0100-4711-1"));
    assert_true(str_is(stem.program, "my-2-app") && str_is(stem.host, "7f0100"));
    assert_int_equal(stem.rank, 12);
    assert_int_equal(stem.thread, 3);
    assert_int_equal(stem.pid, 4711);
    assert_int_equal(stem.generation, 1);

    static const char *const others[] = {"renamed", "app-0-0--1-0", "app-x-0-h-1-0",
                                         "app-4294967295-0-h-1-0"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(hpc_parse_stem(str_of(others[i])).host.size, 0);
}

static void every_placeholder_has_a_name(void **state)
{
    static const struct {
        uint64_t code;
        const char *name;
    } cases[] = {{0x7c204d61696e2020, "<program root>"}, /* "| Main  " */
                 {0x4e65772020202020, "<New>"},
                 {1, "<placeholder 0x1>"}};
    struct buf scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(str_is(placeholder_function(cases[i].code, &scratch).name, cases[i].name));
    buf_release(&scratch);
}

static void an_old_placeholder_is_known_by_its_longest_prefix(void **state)
{
    static const char *const cases[][2] = {
        {"gpu_op_copyin", "<gpu copyin>"}, {"gpu_op_copy", "<gpu copy>"}, {"solve", "solve"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct function_spec function = {str_of(cases[i][0])};
        rename_old_placeholder(&function);
        assert_true(str_is(function.name, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_follow_the_rules_of_arithmetic),
        cmocka_unit_test(a_division_by_zero_is_not_hidden_by_a_bound),
        cmocka_unit_test(strange_formulas_are_refused),
        cmocka_unit_test(the_fields_of_a_file_name_count_from_the_right),
        cmocka_unit_test(every_placeholder_has_a_name),
        cmocka_unit_test(an_old_placeholder_is_known_by_its_longest_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
