/* The table model, its writers, the pager beneath long tables, and numbers for people. */
#include "support/fixture.h"

#include "merge/pager.h"
#include "views/table/html.h"
#include "views/table/text.h"
#include "views/table/tsv.h"

#include <math.h>

static int each_type(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"=name"},          {"u", COLUMN_U64},
                                            {"i", COLUMN_I64},  {"r", COLUMN_REAL},
                                            {"b", COLUMN_BOOL}, {0}};
    table_columns(out, columns);
    table_str(out, STR("-a\tb\n\0\xff"));
    table_u64(out, UINT64_MAX);
    table_i64(out, INT64_MIN);
    table_real(out, 0.1);
    table_bool(out, true);
    table_end_row(out);

    table_text(out, NULL);
    table_u64_if(out, false, 1);
    table_i64_if(out, false, 1);
    table_real(out, NAN);
    table_bool_if(out, false, true);
    table_end_row(out);

    for (int i = 0; i < 2; i++) {
        buf_printf(table_draft(out), "draft %d", i);
        table_add_draft(out);
        table_end_row(out);
    }
    return 0;
}

static void tsv_keeps_precision_escapes_text_and_leaves_the_unknown_empty(void **state)
{
    struct buf out = {0};
    struct error err;
    assert_int_equal(tsv_render(each_type, NULL, &out, &err), 0);
    assert_buf_equal(&out,
                     "\\=name\tu\ti\tr\tb\n"
                     "\\-a\\tb\\n\\x00\\xFF\t18446744073709551615\t-9223372036854775808\t0.1\tyes\n"
                     "\t\t\t\t\n"
                     "draft 0\t\t\t\t\n"
                     "draft 1\t\t\t\t\n");
    buf_release(&out);
}

static void a_table_of_workers_begins_with_the_common_columns(void **state)
{
    struct buf out = {0};
    struct tsv tsv;
    struct table *table = tsv_begin(&tsv, &out);
    table_worker_columns(table, (const struct column[]){{"more"}, {0}});
    table_worker(table, (struct worker){3, 10}, "a");
    table_end_row(table);
    table_worker(table, (struct worker){4, NO_THREAD, 1}, NULL);
    table_end_row(table);
    tsv_end(&tsv);
    assert_buf_equal(&out, "worker\trank\tthread\tfile\tmore\n3t10\t3\t10\ta\t\n4-2\t4\t\t\t\n");
    buf_release(&out);
}

static void text_is_aligned_cut_and_safe_for_a_terminal(void **state)
{
    static const struct text_column columns[] = {
        {{"rank", COLUMN_U64}, -5},
        {{"time", COLUMN_REAL}, 8, 1, {UNIT_SECONDS}, .unknown = "?"},
        {{"name"}, 0, 2, .longest = 8}};
    struct buf out = {0};
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), &out);
    table_u64(table, 1234567);
    table_real(table, 0.0123);
    table_text(table, "\033[2J and more");
    table_end_row(table);
    table_u64(table, 7);
    table_end_row(table);
    text_table_end(&text);
    assert_buf_equal(&out, "rank      time  name\n"
                           "1234567  12.3 ms  \\x1B[2J ...\n"
                           "7            ?\n");
    buf_release(&out);
}

static void html_escapes_text_and_accents_one_cell(void **state)
{
    static const struct html_column columns[] = {
        {{"<a>"}}, {{"n", COLUMN_REAL}, HTML_NUMBER, {UNIT_BYTES}}, {{"", COLUMN_REAL}, HTML_BAR}};
    struct buf out = {0};
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), &out);
    html.next = (struct html_accent){"odd", "why"};
    table_text(table, "<b>&");
    table_real(table, 2048);
    table_real(table, 1.5);
    table_end_row(table);
    html_table_end(&html);
    assert_buf_equal(&out, "<table>\n<tr><th>&lt;a&gt;</th><th class=\"number\">n</th><th></th>\n"
                           "<tr><td class=\"odd\" title=\"why\">&lt;b&gt;&amp;</td>"
                           "<td class=\"number\">2 KiB</td>"
                           "<td><span class=\"bar\"><i class=\"work\" style=\"width:100.0%\"></i>"
                           "</span><span>150.0%</span></td>\n</table>\n");
    buf_release(&out);
}

static void numbers_for_people_have_about_three_digits(void **state)
{
    static const struct {
        struct unit unit;
        double value;
        const char *text;
    } cases[] = {{{UNIT_COUNT}, 950, "950"},
                 {{UNIT_COUNT}, 12345, "12.3k"},
                 {{UNIT_COUNT}, 999.5e3, "1M"},
                 {{UNIT_COUNT, true}, 12345, "12345"},
                 {{UNIT_COUNT, true}, 1.5e6, "1.50 M"},
                 {{UNIT_BYTES}, 0, "0 B"},
                 {{UNIT_BYTES}, 12 << 10, "12 KiB"},
                 {{UNIT_SECONDS}, 0, "0 s"},
                 {{UNIT_SECONDS}, 7200, "7200 s"},
                 {{UNIT_SECONDS}, -0.0015, "-1.5 ms"},
                 {{UNIT_SECONDS, true, 1e-6}, 1500, "1.50 ms"},
                 {{UNIT_SECONDS, true}, 0, "0"},
                 {{UNIT_SECONDS, true}, 2e-10, "0.2 ns"},
                 {{UNIT_SHARE}, 0.612, "61.2%"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(human_number(cases[i].unit, cases[i].value).text, cases[i].text);
}

/* A long table: part i has i % 3 rows. */
static struct {
    uint64_t parts, produced;
} counting;

static int counting_table(const struct scope *scope, struct table *out, struct error *err)
{
    table_column(out, "part", COLUMN_U64);
    for (uint64_t part; table_next_part(out, counting.parts, &part); counting.produced++) {
        for (uint64_t row = 0; row < part % 3; row++) {
            table_u64(out, part);
            table_end_row(out);
        }
    }
    return 0;
}

/* Returns how many bytes came together. */
static size_t assert_chunk(struct content *content, uint64_t offset, const struct buf *whole)
{
    struct error err;
    struct chunk chunk;
    assert_int_equal(content->ops->chunk(content, offset, &chunk, &err), 0);
    assert_in_range(chunk.bytes.size, offset < whole->size, whole->size - offset);
    assert_memory_equal(chunk.bytes.data, whole->data + offset, chunk.bytes.size);
    memo_put(chunk.pin);
    return chunk.bytes.size;
}

/* Returns how many parts were produced for opening it and reading it through. */
static uint64_t assert_pages_are_the_whole(uint64_t parts)
{
    struct env env = {.blocks = memo_new(0, 0)};
    const struct scope scope = {&env};
    struct error err;
    struct buf whole = {0};
    counting.parts = parts;
    assert_int_equal(tsv_render(counting_table, &scope, &whole, &err), 0);

    counting.produced = 0;
    struct content *content = tsv_open(counting_table, &scope, &err);
    assert_non_null(content);
    uint64_t size;
    assert_int_equal(content->ops->size(content, &size, &err), 0);
    assert_int_equal(size, whole.size);
    for (uint64_t offset = 0, got; (got = assert_chunk(content, offset, &whole)); offset += got)
        assert_true(got < PAGE_BYTES + 64);
    const uint64_t produced = counting.produced;
    for (uint64_t seed = 1, i = 0; i < 8; i++)
        assert_chunk(content, random_below(&seed, size), &whole);

    content_close(content);
    buf_release(&whole);
    memo_free(env.blocks);
    return produced;
}

static void a_long_table_reads_the_same_in_pages(void **state)
{
    assert_int_equal(assert_pages_are_the_whole(100000), 2 * 100000);
}

static void a_table_of_one_page_is_rendered_once(void **state)
{
    assert_int_equal(assert_pages_are_the_whole(1000), 1000);
    assert_int_equal(assert_pages_are_the_whole(0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tsv_keeps_precision_escapes_text_and_leaves_the_unknown_empty),
        cmocka_unit_test(a_table_of_workers_begins_with_the_common_columns),
        cmocka_unit_test(text_is_aligned_cut_and_safe_for_a_terminal),
        cmocka_unit_test(html_escapes_text_and_accents_one_cell),
        cmocka_unit_test(numbers_for_people_have_about_three_digits),
        cmocka_unit_test(a_long_table_reads_the_same_in_pages),
        cmocka_unit_test(a_table_of_one_page_is_rendered_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
