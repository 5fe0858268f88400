/* Sorting runs into jobs, and joining their evidence. */
#include "base/clock.h"
#include "support/fixture.h"
#include "views/diagnosis/views.h"

#include <stdlib.h>

static int set_up(void **state)
{
    *state = calloc(1, sizeof(struct diagnosis));
    return *state ? 0 : -1;
}

static int tear_down(void **state)
{
    diagnosis_release(*state);
    free(*state);
    return 0;
}

/* Times are in seconds; with an `end` of 0 they are unknown. */
static struct evidence *add_run(struct diagnosis *diagnosis, const char *directory,
                                const char *folder, int64_t start, int64_t end)
{
    struct diagnosed_run *run = diagnosis_add(diagnosis, directory, "merged", folder);
    assert_non_null(run);
    if (end) {
        run->evidence.start = start * SECOND;
        run->evidence.end = end * SECOND;
    }
    return &run->evidence;
}

static struct finding *blame(struct evidence *evidence, enum finding_kind kind, const char *ranks)
{
    struct error err;
    struct finding *finding = evidence_add(evidence, kind, BASIS_EXACT);
    assert_non_null(finding);
    finding->text = evidence_printf(evidence, "%s of %s.", finding_kind_name(kind), ranks);
    if (ranks[0])
        assert_int_equal(ranges_parse(&finding->ranks, str_of(ranks), &err), 0);
    return finding;
}

static void add_fate(struct evidence *evidence, struct rank_fate fate)
{
    assert_true(ARRAY_PUSH(&evidence->fates, fate));
}

/* Checks the conclusions' texts, in order. */
static void conclude(struct diagnosis *diagnosis, const char *wanted)
{
    struct error err;
    struct buf texts = {0};
    assert_int_equal(diagnosis_conclude(diagnosis, NULL, &err), 0);
    for (size_t i = 0; i < diagnosis->conclusions.count; i++)
        buf_printf(&texts, "%s%s", i ? " " : "", diagnosis->conclusions.items[i].finding.text);
    assert_string_equal(buf_cstr(&texts), wanted);
    buf_release(&texts);
}

static size_t job_of(const struct diagnosis *diagnosis, const char *path)
{
    for (size_t i = 0; i < diagnosis->runs.count; i++)
        if (strcmp(diagnosis->runs.items[i].path, path) == 0)
            return diagnosis->runs.items[i].job;
    fail_msg("no run %s", path);
    return 0;
}

static void no_run_is_no_answer(void **state)
{
    conclude(*state, "No file here tells how the job went.");
}

static void jobs_at_the_same_time_are_told_apart_by_their_folders(void **state)
{
    add_run(*state, "b/dumps", "flight", 10, 20);
    add_run(*state, "b/logs", "logs/stderr", 10, 20);
    add_run(*state, "b-2/logs", "logs/stderr", 10, 20);
    add_run(*state, "a/logs", "logs/stderr", 10, 20);
    add_run(*state, "", "logs/job.out", 10, 20);
    conclude(*state, "No file here tells how the job went.");
    const struct diagnosis *diagnosis = *state;
    assert_int_equal(diagnosis->job_count, 4);
    assert_int_equal(job_of(diagnosis, "b/dumps/merged/flight"),
                     job_of(diagnosis, "b/logs/merged/logs/stderr"));
}

static void a_run_joins_the_attempt_whose_time_it_shares(void **state)
{
    add_run(*state, "logs", "logs/stderr", 10, 20)->launch = 1;
    add_run(*state, "logs", "logs/stderr.attempt_1", 20, 40)->launch = 2;
    add_run(*state, "logs", "logs/stdout.attempt_1", 0, 0)->launch = 2;
    add_run(*state, "dumps", "flight", 30, 35);
    add_run(*state, "", "tables/loss", 0, 0);
    add_run(*state, "old", "chrome", 1, 2);
    conclude(*state, "No file here tells how the job went.");
    const struct diagnosis *diagnosis = *state;
    const size_t second = job_of(diagnosis, "logs/merged/logs/stderr.attempt_1");
    assert_int_equal(diagnosis->job_count, 4);
    assert_int_equal(job_of(diagnosis, "logs/merged/logs/stdout.attempt_1"), second);
    assert_int_equal(job_of(diagnosis, "dumps/merged/flight"), second);
}

static void a_crash_explains_the_hang_and_takes_its_collective(void **state)
{
    blame(add_run(*state, "", "flight", 0, 0), FINDING_HANG, "3")->collective = 27;
    blame(add_run(*state, "", "logs/stderr", 0, 0), FINDING_CRASH, "3");
    struct evidence *output = add_run(*state, "", "logs/stdout", 0, 0);
    blame(output, FINDING_NONE, "");
    add_fate(output, (struct rank_fate){2, FATE_VICTIM, "step 7"});
    add_fate(output, (struct rank_fate){3, FATE_FAILED, "loading\nshard \x1b[2J"});
    conclude(*state, "crash of 3.");
    const struct diagnosis *diagnosis = *state;
    assert_int_equal(diagnosis->conclusions.items[0].finding.collective, 27);
    struct buf verdict = {0};
    diagnosis_verdict(diagnosis, "merged", &verdict);
    assert_string_equal(buf_cstr(&verdict), "crash of 3.\n"
                                            "Rank 3 last said: loading shard \\x1B[2J\n"
                                            "hang of 3.\n\n"
                                            "  see  merged/logs/stderr/README.txt\n"
                                            "       merged/flight/README.txt\n");
    buf_release(&verdict);
}

static void a_timeout_confirms_only_the_hang_of_its_own_job(void **state)
{
    blame(add_run(*state, "a", "flight", 10, 20), FINDING_HANG, "1")->unconfirmed = true;
    blame(add_run(*state, "b", "flight", 30, 40), FINDING_HANG, "2")->unconfirmed = true;
    add_run(*state, "", "logs/job.out", 5, 25)->timed_out = true;
    conclude(*state, "hang of 2. hang of 1.");
    const struct conclusion *conclusions = ((struct diagnosis *)*state)->conclusions.items;
    assert_true(conclusions[0].finding.unconfirmed);
    assert_false(conclusions[1].finding.unconfirmed);
}

static void a_normal_end_refutes_a_suspected_hang(void **state)
{
    blame(add_run(*state, "", "flight", 0, 0), FINDING_HANG, "1")->unconfirmed = true;
    struct evidence *trace = add_run(*state, "", "tau", 0, 0);
    add_fate(trace, (struct rank_fate){1, FATE_FINISHED});
    blame(trace, FINDING_NONE, "");
    conclude(*state, "none of .");
}

static void failures_come_first_and_slowness_by_its_cost(void **state)
{
    struct evidence *trace = add_run(*state, "", "chrome", 0, 0);
    blame(trace, FINDING_STRAGGLER, "1")->lost_s = 1;
    blame(trace, FINDING_TRANSFER, "")->lost_s = 2;
    struct evidence *table = add_run(*state, "", "tables/loss", 0, 0);
    blame(table, FINDING_NAN, "0");
    blame(table, FINDING_STRAGGLER, "1")->basis = BASIS_ASSUMED;
    blame(add_run(*state, "", "logs/stderr", 0, 0), FINDING_UNKNOWN, "");
    conclude(*state, "nan of 0. transfer of . straggler of 1.");
}

static void ranks_are_grouped_by_all_that_their_job_knows(void **state)
{
    struct evidence *dumps = add_run(*state, "", "flight", 0, 0);
    blame(dumps, FINDING_HANG, "2");
    for (uint32_t rank = 0; rank < 4; rank++)
        add_fate(dumps, (struct rank_fate){rank, .place = rank == 2 ? NULL : "barrier"});
    struct evidence *logs = add_run(*state, "", "logs/stderr", 0, 0);
    for (uint32_t rank = 0; rank < 4; rank++)
        add_fate(logs, (struct rank_fate){rank, rank == 2 ? FATE_STOPPED : FATE_VICTIM});
    conclude(*state, "hang of 2.");

    const struct diagnosis *diagnosis = *state;
    struct rank_groups groups = {0};
    struct error err;
    assert_int_equal(rank_groups_find(&groups, diagnosis, diagnosis->conclusions.items, &err), 0);
    assert_int_equal(groups.count, 2);
    assert_true(groups.items[0].at_fault && groups.items[0].fate == FATE_STOPPED);
    assert_int_equal(ranges_size(&groups.items[1].ranks), 3);
    assert_string_equal(groups.items[1].place, "barrier");
    rank_groups_release(&groups);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(no_run_is_no_answer),
                                       TEST(jobs_at_the_same_time_are_told_apart_by_their_folders),
                                       TEST(a_run_joins_the_attempt_whose_time_it_shares),
                                       TEST(a_crash_explains_the_hang_and_takes_its_collective),
                                       TEST(a_timeout_confirms_only_the_hang_of_its_own_job),
                                       TEST(a_normal_end_refutes_a_suspected_hang),
                                       TEST(failures_come_first_and_slowness_by_its_cost),
                                       TEST(ranks_are_grouped_by_all_that_their_job_knows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
