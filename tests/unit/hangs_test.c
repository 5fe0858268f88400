/* The analysis of hangs on tiny histories, with and without what other files say. */
#include "analysis/hangs/hangs.h"
#include "base/clock.h"
#include "model/history/record.h"
#include "support/fixture.h"

#include <stdio.h>

#define TIMEOUT (10 * SECOND)

/*
 * A rank's record is a list of calls like "w1 w2 a1?": a group and a number. `w` is the whole job,
 * and other groups' members are not listed. Behind it, ! is finished, ? is queued, * is started,
 * and nothing is a blind recorder's. ~ comes two timeouts late, and x is another call.
 * A record of "-" is absent, and one that starts with % has unrecorded sends.
 */
static void add_record(struct history *history, uint32_t rank, struct str rest)
{
    struct recorded_group groups[4] = {0};
    struct recorded_operation operations[8];
    struct rank_record record = {rank, true, str_take(&rest, "%"), .groups = groups,
                                 .operations = operations};
    for (struct str call; (call = str_take_word(&rest)).size;) {
        const struct str name = {call.data, 1};
        uint32_t group = 0;
        while (group < record.group_count && !str_equal(groups[group].name, name))
            group++;
        groups[group] = (struct recorded_group){name, STR(""), .everyone = str_is(name, "w")};
        record.group_count = MAX(record.group_count, group + 1);
        struct recorded_operation *operation = &operations[record.operation_count++];
        *operation = (struct recorded_operation){group, .name = STR("all_reduce"), .sizes = STR(""),
                                                 .time = SECOND, .timeout = TIMEOUT};
        call = str_from(call, 1);
        assert_true(str_take_u64(&call, &operation->sequence));
        operation->terms = str_take(&call, "x");
        operation->time += str_take(&call, "~") ? 2 * TIMEOUT : 0;
        operation->state = str_is(call, "!")   ? OPERATION_FINISHED
                           : str_is(call, "?") ? OPERATION_QUEUED
                           : str_is(call, "*") ? OPERATION_STARTED
                                               : OPERATION_ENTERED;
    }
    struct error err;
    assert_int_equal(history_add(history, &record, &err), 0);
}

/* `fates` has a letter for each rank: victim, finished, crashed, stopped or unknown. NULL if no
 * other file is there.
 */
static void check(const char *records, const char *fates, const char *wanted)
{
    struct history history = {0};
    struct error err;
    uint32_t rank = 0;
    for (struct str rest = str_of(records); rest.size; rank++) {
        const struct str record = str_trim(str_take_until(&rest, '|'));
        struct range own = {rank, rank};
        if (str_is(record, "-"))
            assert_int_equal(history_expect(&history, &(struct ranges){&own, 1}, &err), 0);
        else
            add_record(&history, rank, record);
    }
    assert_int_equal(history_finish(&history, &err), 0);

    struct evidence known, out;
    evidence_init(&known);
    evidence_init(&out);
    for (rank = 0; fates && fates[rank]; rank++) {
        const enum fate fate = fates[rank] == 'v'   ? FATE_VICTIM
                               : fates[rank] == 'f' ? FATE_FINISHED
                               : fates[rank] == 'c' ? FATE_FAILED
                               : fates[rank] == 's' ? FATE_STOPPED
                                                    : FATE_UNKNOWN;
        assert_true(ARRAY_PUSH(&known.fates, (struct rank_fate){rank, fate}));
        known.timed_out |= !strchr(fates, 'c') && (fate == FATE_VICTIM || fate == FATE_STOPPED);
    }
    assert_int_equal(hangs_evidence(&history, fates ? &known : NULL, &out, &err), 0);

    const struct finding *finding = &out.findings.items[0];
    struct buf got = {0};
    buf_printf(&got, "%s%s", finding_kind_name(finding->kind), finding->ranks.count ? " " : "");
    ranges_format(&finding->ranks, &got);
    if (finding->collective != NO_NUMBER)
        buf_printf(&got, " at %d", (int)finding->collective);
    buf_text(&got, finding->unconfirmed ? "?" : "");
    assert_string_equal(buf_cstr(&got), wanted);
    buf_release(&got);
    for (size_t i = 0; i < out.fates.count; i++) {
        const struct rank_fate *fate = &out.fates.items[i];
        assert_int_equal(fate->rank, i);
        assert_int_equal(fate->fate == FATE_SILENT,
                         history_find_rank(&history, fate->rank) == NO_PEER);
        assert_false(fate->fate == FATE_VICTIM && ranges_contain(&finding->ranks, fate->rank));
    }
    assert_true(out.start >= SECOND && out.end >= out.start);
    evidence_release(&known);
    evidence_release(&out);
    history_release(&history);
}

static void a_rank_that_is_behind_hangs_the_job_only_if_it_stopped(void **state)
{
    check("w1 w2 | w1 | w1 w2", NULL, "hang 1 at 2?");
    check("w1 w2 | w1 | w1 w2", "vuv", "hang 1 at 2");
    check("w1 w2 | w1 | w1 w2", "fff", "none");
    check("w1 w2 | w1 | w1 w2", "ufu", "hang 1 at 2?");
    check("w1 w2 | w1 | w1 w2", "sss", "hang 1 at 2?");
    check("w1 w2 | w1 | w1 w2 | w1", "vsvc", "hang 3 at 2");
    check("w1 w2 | w1 | w1 w2 | - | -", "vsvcs", "hang 3");
    check("w1 w2 |  | w1 w2 | w1 w2", NULL, "hang 1 at 1?");
    check("w1 w2 w3 | w1 | w1 w2 | w1 w2", NULL, "unknown");
    check("w1! w2! w3? | w1! | w1! w2!", NULL, "none");
    check("w1 w2 | w1 | w1 | w1", "vuuu", "unknown");
}

static void a_missing_record_is_a_suspect_only_if_the_others_wait(void **state)
{
    check("w1 w2 | w1 w2 | -", NULL, "unknown");
    check("w1 w2 | w1 w2 | -", "fff", "none");
    check("w1 w2 | w1 w2 | -", "vvu", "hang 2 at 2");
    check("w1 w2 | w1 w2", "vvu", "hang 2 at 2");
    check("w1! w2? | w1! w2? | -", NULL, "hang 2 at 2?");
    check("w1! w2! | w1! w2! | -", NULL, "none");
    check("w1! w2? | - | w1! w2? | -", NULL, "unknown");
    check("w1! w2? | - | w1! w2? | -", "vvvu", "hang 3 at 2");
    check("w1 w2 | - | w1 w2 | -", "vuvu", "hang 1,3 at 2");
    check("w1 w2 | - | w1 | w1 w2", "vuuv", "hang 2 at 2");
}

static void waits_are_followed_across_groups(void **state)
{
    const char *const before = "a1 c1 a2 c2 | a1 d1 a2 d2 | b1 c1 b2 | ";
    char records[128];
    snprintf(records, sizeof records, "%sb1 d1", before);
    check(records, "vvvu", "hang 3 at 2");
    snprintf(records, sizeof records, "%s-", before);
    check(records, NULL, "unknown");
    check(records, "vvvu", "hang 3 at 2");
    check("a1 c1 a2 | a1 b1 b2 | b1 c1 c2", "vvv", "hang 0-2");
}

static void a_rank_that_comes_after_the_timeout_is_at_fault(void **state)
{
    check("w1 w2 | w1 w2~ | w1 w2", "vvv", "hang 1 at 2");
    check("w1 w2 | w1 w2~ | w1 w2", NULL, "hang 1 at 2");
    check("w1 w2 | w1~ w2~ | w1 w2", NULL, "none"); /* its clock is ahead */
}

static void a_rank_may_wait_in_an_unrecorded_receive(void **state)
{
    check("% w1 w2 | % w1 w2 | % w1 | % w1", NULL, "unknown");
    check("% w1 w2 | % w1 w2 | % w1 | % w1", "vvuv", "hang 2 at 2");
    check("% w1 w2 | % w1 w2 | % w1", NULL, "hang 2 at 2?");
}

static void states_show_a_stuck_gpu(void **state)
{
    check("w1! w2? | w1? w2? | w1! w2?", NULL, "hang 1 at 1?");
    check("w1* | w1? | w1*", NULL, "hang 1 at 1?");
    check("w1? | w1? | w1?", "vvv", "unknown");
}

static void only_a_majority_names_a_mismatch(void **state)
{
    check("w1 w2 | w1 w2x | w1 w2", NULL, "mismatch 1 at 2");
    check("w1x w2x | w1 w2 | w1 w2", NULL, "mismatch 0 at 1");
    check("w1x | w1x | w1 | w1", NULL, "mismatch at 1");
    check("w1x | w1 | w1 | - | - | -", NULL, "mismatch at 1");
    check("w1 w2 w3 | w1x w2 w3 | w1 w2", "vvu", "hang 2 at 3");
}

static void the_record_of_an_earlier_job_is_set_aside(void **state)
{
    check("w1~! w2~? | w1! w2! w3! | w1~! w2~?", NULL, "hang 1 at 2?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_that_is_behind_hangs_the_job_only_if_it_stopped),
        cmocka_unit_test(a_missing_record_is_a_suspect_only_if_the_others_wait),
        cmocka_unit_test(waits_are_followed_across_groups),
        cmocka_unit_test(a_rank_that_comes_after_the_timeout_is_at_fault),
        cmocka_unit_test(a_rank_may_wait_in_an_unrecorded_receive),
        cmocka_unit_test(states_show_a_stuck_gpu),
        cmocka_unit_test(only_a_majority_names_a_mismatch),
        cmocka_unit_test(the_record_of_an_earlier_job_is_set_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
