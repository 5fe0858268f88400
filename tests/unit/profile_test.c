/* The call-tree model, against sums taken the slow way over random stacks. */
#include "support/fixture.h"

#include "analysis/profile/outline.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_add_up),
        cmocka_unit_test(a_worker_costs_less_than_a_byte_a_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
