/* all.log in one pass beside the indexed one, on logs with all that can change a first byte. */
#include "base/array.h"
#include "formats/tau/trace/record.h"
#include "merge/radix.h"
#include "support/fixture.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum style {
    ISO,
    JSON,
    TAGGED,
    YEARLESS,
    UNSTAMPED,
    STYLES
};

static void add_line(struct buf *file, enum style style, unsigned ms, size_t number)
{
    char clock[32];
    snprintf(clock, sizeof clock, "%02u:%02u:%02u.%03u", ms / 3600000, ms / 60000 % 60,
             ms / 1000 % 60, ms % 1000);
    if (style == ISO)
        buf_printf(file, "2025-03-04 %s INFO line %zu\n", clock, number);
    else if (style == JSON)
        buf_printf(file, "{\"n\": %zu, \"time\": \"2025-03-04T%sZ\"}\n", number, clock);
    else if (style == TAGGED)
        buf_printf(file, "Tue Mar  4 %.8s 2025[1,0]<stdout>:line %zu\n", clock, number);
    else if (style == YEARLESS)
        buf_printf(file, "I0304 %s 47 a.cc:88] line %zu\n", clock, number);
    else
        buf_printf(file, "%.*s\n", (int)(number % 3 * 9), "  in some function");
}

/* It has a header, lines without stamps, ties, steps back, wild stamps, and perhaps a rank. */
static void invent_log(struct buf *file, enum style style, size_t stated_rank, uint64_t *seed)
{
    const size_t count = random_below(seed, 8) ? random_below(seed, 200) : 0;
    const size_t header = random_below(seed, 2) * random_below(seed, 20);
    const size_t stating = stated_rank == SIZE_MAX ? count
                           : random_below(seed, 2) ? 0
                                                   : random_below(seed, count);
    const uint64_t pace = UINT64_C(1) << random_below(seed, 4) * 3;
    unsigned ms = 3600000 + (unsigned)random_below(seed, 3000);
    file->size = 0;
    for (size_t i = 0; i < count; i++) {
        ms += (unsigned)(random_below(seed, pace + 1) - (random_below(seed, 20) ? 0 : 2000));
        if (i == stating)
            buf_printf(file, "[rank%zu]: here\n", stated_rank);
        add_line(file, i < header || !random_below(seed, 4) ? UNSTAMPED : style,
                 random_below(seed, 60) ? ms : ms + 20 * 3600000, i);
    }
    if (style == YEARLESS && !random_below(seed, 10))
        add_line(file, ISO, ms, count);
    file->size -= random_below(seed, MIN(file->size, 3));
}

static void assert_same_file(struct rankfs *left, struct rankfs *right, const char *path)
{
    struct buf got = {0}, wanted = {0};
    read_whole(left, path, &got);
    read_whole(right, path, &wanted);
    assert_buf_equal(&got, buf_cstr(&wanted));
    buf_release(&got);
    buf_release(&wanted);
}

/* True if it was sent in one pass. The index that this leaves must be as good as any. */
static bool compare_paths(const struct fixture *fixture, const char *run, const char *selector)
{
    char path[100];
    snprintf(path, sizeof path, "merged/logs/%s/%sall.log", run, selector);
    struct buf got = {0}, wanted = {0};
    struct rankfs *indexed = fixture_open(fixture, "cache=/dev/null/none");
    struct rankfs *fs = fixture_open(fixture, "threads=3");
    read_whole(indexed, path, &wanted);
    const bool early = send_whole(fs, path, &got);
    assert_buf_equal(&got, buf_cstr(&wanted));
    rankfs_close(fs);

    fs = fixture_open(fixture, NULL);
    assert_same_file(fs, indexed, path);
    snprintf(path, sizeof path, "merged/logs/%s/check/problems.tsv", run);
    assert_same_file(fs, indexed, path);
    rankfs_close(fs);
    rankfs_close(indexed);
    buf_release(&got);
    buf_release(&wanted);
    return early;
}

static void all_log_in_one_pass_equals_the_indexed_one(void **state)
{
    struct fixture *fixture = *state;
    struct buf file = {0};
    size_t early[STYLES] = {0};
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        fixture_clear(fixture);
        fixture->span_size = 1 + random_below(&seed, 400);
        fixture->block_size = 1 + random_below(&seed, 2000);
        const enum style style = (enum style)(round % STYLES);
        const char *const stem = random_below(&seed, 2) ? "rank" : "out";
        const size_t ranks = 2 + random_below(&seed, 6), stated = random_below(&seed, 3);
        char name[40];
        for (size_t rank = 0; rank < ranks; rank++) {
            const enum style own =
                random_below(&seed, 12) ? style : (enum style)random_below(&seed, STYLES);
            invent_log(&file, own, stated ? SIZE_MAX : ranks - rank, &seed);
            if (rank < 2)
                buf_text(&file, "so that the run is found");
            snprintf(name, sizeof name, "%s.%zu.log", stem, rank);
            fixture_write(fixture, name, buf_str(&file));
        }
        snprintf(name, sizeof name, "%s.N.log", stem);
        early[style] += compare_paths(fixture, name, round % 4 ? "" : "ranks=1-3/");
    }
    assert_true(early[ISO] > 15 && early[JSON] > 15 && early[TAGGED] > 15);
    buf_release(&file);
}

static void write_steady_log(const struct fixture *fixture, const char *name, size_t lines,
                             struct str middle, struct str end)
{
    struct buf file = {0};
    for (size_t i = 0; i < lines; i++) {
        add_line(&file, ISO, (unsigned)i, i);
        if (i == lines / 2)
            buf_str_add(&file, middle);
    }
    buf_str_add(&file, end);
    fixture_write(fixture, name, buf_str(&file));
    buf_release(&file);
}

static void the_index_takes_over_at_a_very_long_line(void **state)
{
    struct fixture *fixture = *state;
    fixture->block_size = 20000;
    const size_t size = 5 << 20;
    char *line = memset(test_malloc(size), 'x', size);
    write_steady_log(fixture, "rank.0.log", 4000, STR(""), STR(""));
    write_steady_log(fixture, "rank.1.log", 4000, (struct str){line, size}, STR(""));
    assert_true(compare_paths(fixture, "rank.N.log", ""));
    test_free(line);
}

static void a_rank_that_is_stated_only_at_the_end_labels_the_first_line(void **state)
{
    struct fixture *fixture = *state;
    fixture->block_size = 20000;
    write_steady_log(fixture, "out.0.log", 20000, STR(""), STR("[rank8]: Traceback\n"));
    write_steady_log(fixture, "out.1.log", 20000, STR("[rank9]: Warning\n"), STR(""));
    struct buf got = {0};
    struct rankfs *fs = fixture_open(fixture, NULL);
    send_whole(fs, "merged/logs/out.N.log/all.log", &got);
    assert_true(str_starts(buf_str(&got), "[8] 2025-03-04 00:00:00.000 INFO line 0\n[9] "));
    rankfs_close(fs);
    buf_release(&got);
}

struct meddler {
    const struct fixture *fixture;
    bool appends, done;
};

static int meddle(void *arg, const void *bytes, size_t size)
{
    struct meddler *meddler = arg;
    (void)bytes, (void)size;
    struct buf file = {0};
    for (size_t i = 0; !meddler->done && i < 5000; i++)
        add_line(&file, ISO, (unsigned)i + 7, i);
    if (!meddler->done)
        (meddler->appends ? fixture_append : fixture_write)(meddler->fixture, "rank.1.log",
                                                            buf_str(&file));
    meddler->done = true;
    buf_release(&file);
    return 0;
}

static void a_log_may_grow_meanwhile_but_not_be_written_anew(void **state)
{
    struct fixture *fixture = *state;
    fixture->block_size = 2000;
    for (int appends = 0; appends < 2; appends++) {
        fixture_clear(fixture);
        write_steady_log(fixture, "rank.0.log", 4000, STR(""), STR(""));
        write_steady_log(fixture, "rank.1.log", 4000, STR(""), STR(""));
        struct rankfs_error err;
        struct rankfs *fs = fixture_open(fixture, NULL);
        struct rankfs_node *node = rankfs_lookup(fs, "merged/logs/rank.N.log/all.log", &err);
        assert_non_null(node);
        const int64_t sent =
            rankfs_node_send(node, meddle, &(struct meddler){fixture, appends}, &err);
        const int64_t digits = 4 * 4000 - 1110; /* of the numbers below 4000 */
        const size_t line = strlen("[0] 2025-03-04 00:00:00.000 INFO line \n");
        assert_int_equal(sent, appends ? 2 * (4000 * (int64_t)line + digits) : -ESTALE);
        rankfs_node_release(node);
        rankfs_close(fs);
    }
}

static void strict_refuses_before_the_first_byte(void **state)
{
    struct fixture *fixture = *state;
    fixture->block_size = 2000;
    const struct tau_record unfinished[200] = {{TAU_ID_INIT, .parameter = 3}};
    fixture_write(fixture, "events.0.edf",
                  STR("1 dynamic_trace_events\n60000 TRACER 0 \"EV_INIT\" none\n"));
    fixture_write(fixture, "tautrace.0.0.0.trc",
                  (struct str){(const char *)unfinished, sizeof unfinished});
    struct rankfs_error err;
    struct rankfs *fs = fixture_open(fixture, "strict");
    struct rankfs_node *node = rankfs_lookup(fs, "merged/tau/tau.trc", &err);
    assert_non_null(node);
    struct meddler meddler = {fixture};
    assert_int_equal(rankfs_node_send(node, meddle, &meddler, &err), -EIO);
    assert_false(meddler.done);
    rankfs_node_release(node);
    rankfs_close(fs);
}

static int compare_items(const void *a, const void *b)
{
    const struct item *left = a, *right = b;
    return left->key != right->key ? COMPARE(left->key, right->key)
                                   : COMPARE(left->offset, right->offset);
}

enum {
    QUEUES = 9,
    EACH = 50,
    ALL = QUEUES * EACH,
    LONGEST = 150
};

/* Records of random bytes, with keys of so many bits; if that is odd, most are crowded together. */
static void invent_queues(struct record_queue *queues, struct item *items, char *text, size_t size,
                          uint64_t bits, uint64_t *seed)
{
    for (struct item *item = items; item != items + ALL; item++) {
        const uint64_t key = random_next(seed) >> (64 - bits);
        *item = (struct item){(int64_t)(key >> bits % 2 * random_below(seed, bits))};
    }
    uint32_t offset = 0;
    for (struct item *item = items; item != items + ALL; offset += item++->size) {
        if ((item - items) % EACH == 0) {
            qsort(item, EACH, sizeof *item, compare_items);
            *queues++ = (struct record_queue){item, item + EACH, text + offset};
        }
        item->offset = offset;
        item->size = (uint32_t)(size ? size : 1 + random_below(seed, bits % 4 ? LONGEST : 40));
        for (size_t i = 0; i < item->size; i++)
            text[offset + i] = (char)random_next(seed);
    }
}

static void the_radix_merge_is_a_stable_sort_for_any_range_of_keys(void **state)
{
    (void)state;
    static char text[ALL * LONGEST + MERGE_SLACK], out[2][sizeof text];
    for (uint64_t round = 0, seed = 3; round < 128; round++) {
        struct item items[ALL];
        struct record_queue queues[2][QUEUES];
        const size_t size = round % 2 * 24;
        invent_queues(queues[0], items, text, size, round / 2 + 1, &seed);
        memcpy(queues[1], queues[0], sizeof *queues);
        struct error err;
        assert_int_equal(radix_merge(queues[0], QUEUES, size, out[0], &err), 0);
        assert_int_equal(radix_merge_portable(queues[1], QUEUES, size, out[1], &err), 0);
        qsort(items, ALL, sizeof *items, compare_items);
        for (size_t i = 0, at = 0; i < ALL; at += items[i++].size) {
            assert_memory_equal(out[0] + at, text + items[i].offset, items[i].size);
            assert_memory_equal(out[1] + at, text + items[i].offset, items[i].size);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(all_log_in_one_pass_equals_the_indexed_one),
        FIXTURE_TEST(the_index_takes_over_at_a_very_long_line),
        FIXTURE_TEST(a_rank_that_is_stated_only_at_the_end_labels_the_first_line),
        FIXTURE_TEST(a_log_may_grow_meanwhile_but_not_be_written_anew),
        FIXTURE_TEST(strict_refuses_before_the_first_byte),
        cmocka_unit_test(the_radix_merge_is_a_stable_sort_for_any_range_of_keys)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
