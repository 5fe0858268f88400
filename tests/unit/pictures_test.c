#include "support/fixture.h"

#include "views/svg/heatmap.h"
#include "views/svg/svg.h"

#include <math.h>

static void quantities_have_three_digits(void **state)
{
    assert_string_equal(human_count(999).text, "999");
    assert_string_equal(human_count(999.6).text, "1k");
    assert_string_equal(human_count(12345678).text, "12.3M");
    assert_string_equal(human_bytes(1000).text, "0.977 KiB");
    assert_string_equal(human_bytes(3 << 20).text, "3 MiB");
    assert_string_equal(human_seconds(0).text, "0 s");
    assert_string_equal(human_seconds(0.01234).text, "12.3 ms");
    assert_string_equal(human_seconds(7200).text, "7200 s");
}

static void ticks_are_round(void **state)
{
    assert_true(svg_tick_step(100, 10) == 10);
    assert_true(svg_tick_step(101, 10) == 20);
    assert_true(svg_tick_step(201, 10) == 50);
    assert_true(svg_tick_step(501, 10) == 100);
    assert_true(svg_tick_step(0, 10) == 1);
    assert_true(svg_tick_step(NAN, 10) == 1);
}

static void text_is_cut_between_characters(void **state)
{
    struct buf out = {0};
    svg_text(&out, 0, 0, (struct svg_font){.room = 4 * SVG_FONT_SIZE},
             STR("<\u65e5\u672c\u8a9e\u3067"));
    assert_buf_equal(&out, "<text x=\"0.0\" y=\"0.0\">&lt;\u65e5\u672c\u2026</text>\n");
    buf_release(&out);
}

static void a_heat_map_sums_cells_and_shows_labels(void **state)
{
    static const uint32_t labels[] = {7, 9};
    struct heatmap map = {"t", .rows = {"from", 2, labels}, .columns = {"to", 3}};
    heatmap_add(&map, 1, 2, 4);
    heatmap_add(&map, 1, 2, 1);
    heatmap_add(&map, 2, 0, 1);
    heatmap_add(&map, 0, 0, NAN);
    struct buf out = {0};
    heatmap_svg(&map, &out);
    const char *tip = strstr(buf_cstr(&out), "<title>from 9, to 2: 5</title>");
    assert_ptr_equal(tip, strstr(buf_cstr(&out), "<title>"));
    assert_true(tip && !strstr(tip + 1, "<title>"));
    buf_release(&out);
    heatmap_release(&map);
}

static void a_heat_map_of_noise_has_a_bounded_size(void **state)
{
    struct heatmap map = {"t", .rows = {"from", 65536}, .columns = {"to", 65536}};
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++)
        heatmap_add(&map, random_below(&seed, 65536), random_below(&seed, 65536), 1);
    struct buf out = {0};
    heatmap_svg(&map, &out);
    assert_in_range(out.size, 50000, 200000);
    buf_release(&out);
    heatmap_release(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(a_heat_map_sums_cells_and_shows_labels),
        cmocka_unit_test(a_heat_map_of_noise_has_a_bounded_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
