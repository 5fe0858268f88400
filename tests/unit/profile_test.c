/* The call-tree model, against sums taken the slow way over random stacks. */
#include "support/fixture.h"

#include "analysis/profile/outline.h"
#include "model/profile/worker_pack.h"

#include <fnmatch.h>

enum {
    FUNCTIONS = 6,
    METRICS = 3,
    WORKERS = 7
};

static const char *const names[FUNCTIONS] = {"a", "b", "c", "d", "e", "MPI_Wait"};
static const char *const metric_names[METRICS] = {"x", "y", "z"};

struct truth {
    double exclusive[FUNCTIONS], inclusive[FUNCTIONS], waiting[WORKERS], total;
};

static void add_stack(struct worker_profile *thread, size_t worker, struct truth truths[METRICS],
                      uint64_t *seed)
{
    const uint32_t metric = (uint32_t)random_below(seed, METRICS);
    const double value = (double)(1 + random_below(seed, 1000));
    struct truth *truth = &truths[metric];
    bool on_stack[FUNCTIONS] = {0};
    uint32_t node = ROOT_NODE;
    size_t leaf = 0;
    for (size_t depth = 1 + random_below(seed, 6); depth > 0; depth--) {
        leaf = random_below(seed, FUNCTIONS);
        on_stack[leaf] = true;
        node = worker_profile_node(
            thread, node,
            worker_profile_function(thread, &(struct function_spec){.name = str_of(names[leaf])}));
    }
    worker_profile_charge(thread, node, metric, value, 0);
    truth->total += value;
    truth->exclusive[leaf] += value;
    truth->waiting[worker] += on_stack[FUNCTIONS - 1] ? value : 0;
    for (size_t i = 0; i < FUNCTIONS; i++)
        truth->inclusive[i] += on_stack[i] ? value : 0;
}

static size_t name_index(const struct profile *profile, uint32_t function)
{
    size_t index = 0;
    while (index + 1 < FUNCTIONS &&
           !str_is(profile_function(profile, function)->name, names[index]))
        index++;
    return index;
}

/* Each row is the sum of those below it, and no larger than the sibling before it. */
static void check_outline(const struct profile *profile, const struct metric *metric)
{
    struct outline outline;
    struct error err;
    assert_int_equal(outline_build(&outline, profile, metric, &err), 0);
    assert_true(outline.total == metric->total);
    for (size_t i = 0; i < outline.count; i++) {
        const struct outline_row *rows = outline.rows;
        double sum = rows[i].exclusive;
        size_t next = i + 1;
        for (; next < outline.count && rows[next].depth > rows[i].depth; next++)
            sum += rows[next].exclusive;
        assert_true(sum == rows[i].inclusive);
        if (next < outline.count && rows[next].depth == rows[i].depth)
            assert_true(rows[next].inclusive <= rows[i].inclusive);
    }
    outline_release(&outline);
}

static void check_metric(const struct profile *profile, const struct metric *metric,
                         const struct truth *truth)
{
    assert_true(metric->total == truth->total);
    struct truth found = {0};
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct function_cost *cost = &metric->functions.items[i];
        found.exclusive[name_index(profile, cost->function)] = cost->exclusive;
        found.inclusive[name_index(profile, cost->function)] = cost->inclusive;
    }
    for (size_t i = 0; i < FUNCTIONS; i++)
        assert_true(found.exclusive[i] == truth->exclusive[i] &&
                    found.inclusive[i] == truth->inclusive[i]);
    for (size_t i = 0; i < WORKERS; i++)
        assert_true(metric_worker(metric, i).waiting == truth->waiting[i]);
    check_outline(profile, metric);
}

static struct buf pack_and_release(struct worker_profile *thread)
{
    struct error err;
    struct buf packed = {0};
    assert_int_equal(worker_profile_finish(thread, &err), 0);
    worker_profile_pack(thread, &packed);
    worker_profile_release(thread);
    return packed;
}

static void pass_through_bytes(struct worker_profile *thread)
{
    struct buf packed = pack_and_release(thread);
    struct unpacker in = {buf_str(&packed)};
    worker_profile_unpack(thread, &in);
    assert_true(!in.failed && in.rest.size == 0);
    buf_release(&packed);
}

static void a_damaged_packed_profile_is_refused_or_can_be_merged(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct worker_profile thread = {.file = "profile.0.0.0"};
    for (size_t i = 0; i < METRICS; i++)
        worker_profile_metric(&thread, str_of(metric_names[i]), "s");
    for (size_t i = 0; i < 4; i++)
        add_stack(&thread, 0, (struct truth[METRICS]){0}, &seed);
    worker_profile_charge_line(&thread, STR("a.c"), 7, 1, 2.5);
    worker_profile_count(&thread, STR("size"), (struct tally){1, 8, 8, 8, 0});
    struct buf packed = pack_and_release(&thread);

    size_t refused = 0;
    for (size_t at = 0; at < packed.size; at++) {
        struct profile profile = {0};
        struct error err;
        struct unpacker cut = {{packed.data, at}}, changed = {buf_str(&packed)};
        worker_profile_unpack(&thread, &cut);
        assert_true(cut.failed);
        worker_profile_clear(&thread);
        packed.data[at] ^= 0x40;
        worker_profile_unpack(&thread, &changed);
        packed.data[at] ^= 0x40;
        refused += changed.failed;
        assert_true(changed.failed || profile_add(&profile, &thread, &err) == 0);
        worker_profile_clear(&thread);
        profile_release(&profile);
    }
    assert_in_range(refused, packed.size / 4, packed.size - 1);
    worker_profile_release(&thread);
    buf_release(&packed);
}

static void random_stacks_add_up(void **state)
{
    (void)state;
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        struct truth truths[METRICS] = {0};
        struct profile profile = {0};
        struct error err;
        for (uint32_t worker = 0; worker < WORKERS; worker++) {
            struct worker_profile thread = {.id = {worker / 2, worker % 2}};
            for (size_t i = 0; i < METRICS; i++)
                worker_profile_metric(&thread, str_of(metric_names[i]), "");
            for (size_t stacks = random_below(&seed, 20); stacks > 0; stacks--)
                add_stack(&thread, worker, truths, &seed);
            if (round % 2)
                pass_through_bytes(&thread);
            assert_int_equal(profile_add(&profile, &thread, &err), 0);
            worker_profile_release(&thread);
        }
        size_t cost = 0;
        assert_int_equal(profile_seal(&profile, &cost, &err), 0);
        assert_int_equal(profile.rank_count, (WORKERS + 1) / 2);
        for (size_t i = 0; i < METRICS; i++)
            check_metric(&profile, profile_metric(&profile, metric_names[i]), &truths[i]);
        profile_release(&profile);
    }
}

static size_t cost_of_equal_workers(uint32_t count)
{
    struct profile profile = {0};
    struct error err;
    for (uint32_t rank = 0; rank < count; rank++) {
        struct worker_profile thread = {.id = {rank, 0}};
        const uint32_t metric = worker_profile_metric(&thread, STR("x"), "");
        for (uint32_t line = 0, node = ROOT_NODE; line < 200; line++) {
            node = worker_profile_node(
                &thread, node,
                worker_profile_function(&thread,
                                        &(struct function_spec){.name = STR("f"), .line = line}));
            worker_profile_charge(&thread, node, metric, 1, 0);
        }
        assert_int_equal(profile_add(&profile, &thread, &err), 0);
        worker_profile_release(&thread);
    }
    size_t cost = 0;
    assert_int_equal(profile_seal(&profile, &cost, &err), 0);
    profile_release(&profile);
    return cost;
}

static void a_worker_costs_less_than_a_byte_a_node(void **state)
{
    (void)state;
    assert_true(cost_of_equal_workers(513) - cost_of_equal_workers(1) < 512 * 200);
}

static void a_metrics_folder_is_safe_and_its_own(void **state)
{
#define HASH "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
    static const char *const cases[][2] = {{"PAPI_NATIVE:a/b (c)", "PAPI_NATIVE_a_b_c"},
                                           {"PAPI_NATIVE_a_b_c", "PAPI_NATIVE_a_b_c_" HASH},
                                           {" a.b+c-d ", "a.b+c-d"},
                                           {"..", ".._" HASH},
                                           {"//", HASH}};
    struct strtab taken = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(fnmatch(cases[i][1], metric_folder(&taken, str_of(cases[i][0])), 0), 0);

    char long_name[300];
    memset(long_name, 'x', sizeof long_name);
    const char *folder = metric_folder(&taken, (struct str){long_name, sizeof long_name});
    assert_int_equal(strspn(folder, "x"), 200);
    assert_int_equal(fnmatch("_" HASH, folder + 200, 0), 0);
    strtab_release(&taken);
}

static void a_tally_keeps_a_small_spread_around_a_large_mean(void **state)
{
    struct tally halves[2] = {0};
    for (int i = 0; i < 8; i++) {
        const double value = 1e12 + i;
        tally_join(&halves[i / 4], (struct tally){1, value, value, value, 0});
    }
    tally_join(&halves[0], (struct tally){0});
    tally_join(&halves[0], halves[1]);
    const struct tally expected = {8, 1e12, 1e12 + 7, 1e12 + 3.5, 42};
    assert_memory_equal(&halves[0], &expected, sizeof expected);
}

static void calls_below_the_deepest_level_keep_their_sums(void **state)
{
    enum {
        DEPTH = 3 * DEEPEST_NODE
    };
    struct worker_profile thread = {0};
    const uint32_t metric = worker_profile_metric(&thread, STR("x"), "");
    for (uint32_t line = 0, node = ROOT_NODE; line < DEPTH; line++) {
        const struct function_spec spec = {.name = STR("f"), .line = line};
        node = worker_profile_node(&thread, node, worker_profile_function(&thread, &spec));
        worker_profile_charge(&thread, node, metric, 1, 0);
    }
    struct profile profile = {0};
    struct error err;
    size_t cost = 0, ancestors = 0;
    assert_int_equal(profile_add(&profile, &thread, &err), 0);
    assert_int_equal(profile_seal(&profile, &cost, &err), 0);

    const struct call_node *nodes = profile.nodes.items;
    for (uint32_t at = nodes[DEPTH - 1].parent; at != ROOT_NODE; at = nodes[at].parent)
        ancestors++;
    assert_int_equal(ancestors, DEEPEST_NODE);
    const struct metric *merged = profile_metric(&profile, "x");
    assert_int_equal(merged->nodes.count, DEPTH);
    assert_int_equal(merged->functions.count, DEPTH);
    for (size_t i = 0; i < DEPTH; i++) {
        const struct function_cost *function = &merged->functions.items[i];
        assert_int_equal(function->inclusive,
                         DEPTH - profile_function(&profile, function->function)->line);
    }
    assert_int_equal(profile.problems.count, 1);
    worker_profile_release(&thread);
    profile_release(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_add_up),
        cmocka_unit_test(a_damaged_packed_profile_is_refused_or_can_be_merged),
        cmocka_unit_test(a_worker_costs_less_than_a_byte_a_node),
        cmocka_unit_test(a_metrics_folder_is_safe_and_its_own),
        cmocka_unit_test(a_tally_keeps_a_small_spread_around_a_large_mean),
        cmocka_unit_test(calls_below_the_deepest_level_keep_their_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
