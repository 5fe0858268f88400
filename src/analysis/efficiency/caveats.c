/* Every assumption, and every reason why a value is unknown, in words. */
#include "analysis/efficiency/assessment.h"

#include <inttypes.h>

/* Sets of quantities. */
enum {
    USEFUL = 1 << AVG_USEFUL | 1 << AVG_RANK_USEFUL | 1 << MAX_USEFUL,
    PATH = 1 << CRITICAL_PATH,
    PATHS = PATH | 1 << PROCESS_PATH,
    OUTSIDE = 1 << OUTSIDE_OPENMP,
    TOTAL = 1 << RUNTIME,
    EVERYTHING = (1 << QUANTITY_COUNT) - 1
};

PRINTF_LIKE(4, 5)
static void note(struct assessment *assessment, enum basis basis, unsigned quantities,
                 const char *format, ...)
{
    for (unsigned i = 0; i < QUANTITY_COUNT; i++)
        if (quantities >> i & 1)
            assessment->values[i].basis = MAX(assessment->values[i].basis, basis);
    if (quantities == EVERYTHING)
        assessment->floor = MAX(assessment->floor, basis);

    struct buf words = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&words, format, args);
    va_end(args);
    struct efficiency *result = assessment->result;
    const char *text = words.failed ? NULL : arena_copy(&result->arena, buf_str(&words));
    assessment->failed |= !text || !ARRAY_PUSH(&result->caveats, (struct caveat){basis, text});
    buf_release(&words);
}

static void check_input(struct assessment *a)
{
    const struct walk *walk = a->walk;
    const struct walk_stats *stats = &walk->stats;
    if (stats->cut_short)
        note(a, BASIS_ASSUMED, EVERYTHING,
             "The run is unfinished or was killed, so events and whole ranks may be missing. Only "
             "the time up to %.6g s, which every rank has recorded, is measured.",
             in_seconds((double)walk->to));
    else if (a->result->unfinished)
        note(a, BASIS_ASSUMED, EVERYTHING,
             "The run is unfinished or was killed, so events and whole ranks may be missing.");
    if (problems_count(&walk->timeline->calls->problems, SEVERITY_ERROR))
        note(a, BASIS_ASSUMED, EVERYTHING,
             "Some input is damaged (see check/problems.tsv). What could be read is taken for the "
             "whole run.");
    if (stats->missing_ranks || stats->absent_peers)
        note(a, BASIS_ASSUMED, EVERYTHING,
             "The traces of some ranks are missing. The others are taken for the whole run.");
    if (in_window(stats, CALL_TRACING_OFF))
        note(a, BASIS_ASSUMED, EVERYTHING,
             "The program switched tracing off for a while, and that time counts as useful. Use "
             "time= to measure a phase that was traced throughout.");
    if (stats->throttled)
        note(a, BASIS_ASSUMED, EVERYTHING,
             "TAU stopped recording some frequent MPI or OpenMP calls, whose time then counts as "
             "useful. Next time set TAU_THROTTLE=0.");
    if (stats->other_threads)
        note(a, BASIS_ASSUMED, EVERYTHING,
             "Only the first thread of each rank and OpenMP's workers are measured. Threads left "
             "out: %zu. If they do the program's work, trace with OMPT support.",
             stats->other_threads);
}

static void check_threads(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (stats->untimed_threads) {
        note(a, BASIS_UNKNOWN, USEFUL | OUTSIDE,
             "The trace does not show when OpenMP's workers are busy and when idle, so their "
             "useful time is unknown. Next time put a timer around the work in each parallel "
             "region, or record an OTF2 trace with OMPT events.");
        note(a, BASIS_ASSUMED, PATHS,
             "Each whole parallel region counts as useful work of the thread that opened it, as "
             "if OpenMP had no overhead.");
    }
    if (stats->timed_threads)
        note(a, BASIS_ASSUMED, USEFUL | PATHS | OUTSIDE,
             "An OpenMP worker counts as busy from its first timer to its last within each "
             "parallel region, except in barriers.");
    if (stats->unseen_joins)
        note(a, BASIS_ASSUMED, USEFUL | PATHS | OUTSIDE,
             "The barriers that close parallel regions were not recorded, so the first thread's "
             "wait there counts as useful. Next time set TAU_OMPT_SUPPORT_LEVEL=full.");
    if (stats->nested)
        note(a, BASIS_ASSUMED, USEFUL | PATHS | OUTSIDE,
             "Parallel regions are nested. All threads of a rank are taken for one team.");
    if (in_window(stats, CALL_LOCK_WAIT) && !stats->untimed_threads)
        note(a, BASIS_ASSUMED, PATHS | OUTSIDE,
             "The order in which threads got locks is not followed, so waiting for one counts as "
             "OpenMP transfer.");
    if (in_window(stats, CALL_TASK) && !stats->untimed_threads)
        note(a, BASIS_UNKNOWN, PATHS | OUTSIDE,
             "The program uses OpenMP tasks, whose dependencies are not followed, so the critical "
             "path is unknown. A run under OTF-CPT measures it.");
}

/* MPI_PROC_NULL leaves no record either, so only a kind of call that never has one is suspect. */
static void check_calls_without_records(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    const uint64_t silent =
        stats->without_records[CALL_SEND] + stats->without_records[CALL_SYNC_SEND] +
        stats->without_records[CALL_NONBLOCKING_SEND] +
        stats->without_records[CALL_NONBLOCKING_SYNC_SEND] + stats->without_records[CALL_RECV] +
        stats->without_records[CALL_SEND_RECV];
    if (!stats->messages && (silent || stats->without_records[CALL_REQUEST_START]))
        note(a, BASIS_UNKNOWN, PATH,
             "The program sends messages, but the trace has no record of any, so the critical "
             "path is unknown. Next time record them: under TAU, set TAU_TRACK_MESSAGE=1.");
    else if (in_window(stats, CALL_SEND_RECV) && !stats->with_records[CALL_SEND_RECV])
        note(a, BASIS_UNKNOWN, PATH,
             "MPI_Sendrecv has no message records in this trace, so the critical path is unknown. "
             "Next time trace with TAU or Score-P, which record them.");
    else if (silent)
        note(a, BASIS_ASSUMED, PATH,
             "Sends and receives without a message record (%" PRIu64
             ") are taken to be with MPI_PROC_NULL.",
             silent);
}

static void check_messages(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (stats->unmatched_sends || stats->unmatched_receives)
        note(a, BASIS_UNKNOWN, PATH,
             "Some messages are unmatched (sends without a receive: %" PRIu64
             ", receives without a send: %" PRIu64
             "). One gap shifts all later pairs, so the critical path is unknown and the waits are "
             "in doubt. Next time use a tracer that records both ends: TAU misses MPI_Startall and "
             "MPI_Mrecv, and EZTrace the end of MPI_Irecv.",
             stats->unmatched_sends, stats->unmatched_receives);
    if (stats->cycles)
        note(a, BASIS_UNKNOWN, PATH,
             "The trace is inconsistent: ranks wait for each other in a circle (%" PRIu64
             " times), so the critical path is unknown. Check that all files are of one run, and "
             "next time record every send.",
             stats->cycles);
    if (stats->absent_peers)
        note(a, BASIS_UNKNOWN, PATH,
             "Some messages (%" PRIu64 ") name a rank that has no trace, so the critical path is "
             "unknown. Next time keep the files of every rank.",
             stats->absent_peers);
    if (stats->messages && !a->walk->trace->exact_channels)
        note(a, BASIS_ASSUMED, PATH,
             "Messages with the same sender, receiver and tag are taken to complete in the order "
             "in which they were sent.");
    if (stats->sync_sends_to_nonblocking)
        note(a, BASIS_ASSUMED, PATH,
             "An MPI_Ssend whose receive is non-blocking is taken not to wait for it.");
    if (stats->entered[CALL_NONBLOCKING_SYNC_SEND])
        note(a, BASIS_ASSUMED, PATH,
             "The call that completes an MPI_Issend is taken not to wait for the receiver. If it "
             "does, that time counts as transfer.");
    if (in_window(stats, CALL_PROBE) || in_window(stats, CALL_MATCHED_PROBE))
        note(a, BASIS_ASSUMED, PATH,
             "Work between a probe and its receive is taken not to depend on the sender.");
}

static void check_collectives(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    const bool known = a->walk->trace->communicators.count;
    if (stats->mismatched)
        note(a, BASIS_UNKNOWN, PATH, "The ranks' collective calls do not pair up, %s",
             known ? "so the trace is inconsistent and the critical path is unknown. Check that "
                     "all files are of one run."
                   : "most likely because they are on sub-communicators, which this trace does not "
                     "name. So the critical path is unknown. Next time record an OTF2 trace.");
    else if (known && (stats->guessed || in_window(stats, CALL_SOME_TO_SOME)))
        note(a, BASIS_ASSUMED, PATH,
             "In a scan or a neighbourhood collective, a rank is taken to wait for all that "
             "entered before it left.");
    else if (stats->guessed)
        note(a, BASIS_ASSUMED, PATH,
             "Some ranks left a collective before others had entered it, as on sub-communicators, "
             "which this trace does not name. Each rank is taken to wait for those that had "
             "entered by then. That is a guess from timing; an OTF2 trace would tell.");
    else if (stats->collectives && !known)
        note(a, BASIS_ASSUMED, PATH,
             "The trace names no communicators, so all ranks are taken to join in every "
             "collective. The calls' names and times agree with that.");
    if (stats->unrecorded)
        note(a, BASIS_UNKNOWN, PATH,
             "Some collective calls (%" PRIu64 ") have no record of their communicator or root, or "
             "are on an inter-communicator, so the critical path is unknown. A run under OTF-CPT "
             "measures it.",
             stats->unrecorded);
}

/* Calls that only begin something, which some later call completes. */
static void check_untied_calls(struct assessment *a, enum call_kind kind, const char *calls)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (in_window(stats, kind))
        note(a, BASIS_UNKNOWN, PATH,
             "The program uses %s, and nothing ties them to the calls that wait for them, so the "
             "critical path is unknown. A run under OTF-CPT measures it.",
             calls);
    else if (stats->entered[kind])
        note(a, BASIS_ASSUMED, PATH,
             "The %s that began before the measured time are taken to be complete by its start.",
             calls);
}

static void check_mpi(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (stats->overflowed) {
        note(a, BASIS_UNKNOWN, PATH,
             "More than %zu messages and collective calls were in flight or unmatched at once, so "
             "the critical path is unknown and the waits are incomplete. If the trace records both "
             "ends of each message, raise memory=.",
             a->walk->most_in_flight);
    } else {
        check_calls_without_records(a);
        check_messages(a);
        check_collectives(a);
    }
    check_untied_calls(a, CALL_NONBLOCKING_COLLECTIVE, "non-blocking collectives");
    check_untied_calls(a, CALL_ONE_SIDED, "one-sided calls");
    if (stats->threads_communicate)
        note(a, BASIS_ASSUMED, PATH,
             "Several threads of a rank call MPI. Their calls are taken to pair up in the order "
             "of time.");
    if (in_window(stats, CALL_TRACER_BARRIER))
        note(a, BASIS_EXACT, 0,
             "TAU puts a barrier before blocking collectives. These figures are those of the "
             "traced run; without TAU, one with broadcasts or reductions can be faster.");

    const double blocked = (double)stats->blocked_sends / (double)a->walk->rank_count;
    if (blocked > a->values[RUNTIME].value / 100)
        note(a, BASIS_ASSUMED, PATH,
             "A standard send is taken never to wait for its receiver, but here sends did, for "
             "%.3g s in all. That time counts as transfer.",
             in_seconds((double)stats->blocked_sends));
    else
        note(a, BASIS_EXACT, 0,
             "A standard send is taken never to wait for its receiver. A large one can, and that "
             "wait then counts as transfer.");
}

/* The runtime is the one quantity that compares the clocks of different ranks. */
static void check_clocks(struct assessment *a)
{
    const struct walk *walk = a->walk;
    const struct walk_stats *stats = &walk->stats;
    const unsigned given = a->result->timeline->selection.given;
    const unsigned affected = given & SELECT_TIME ? EVERYTHING : TOTAL;
    double *runtime = &a->values[RUNTIME].value;
    const bool skewed =
        stats->marks_apart || (double)stats->worst_clock_violation > *runtime / 1000;
    bool all_have_init = true;
    for (size_t r = 0; r < walk->rank_count; r++)
        all_have_init &= walk->ranks[r].has_init;

    if (skewed) {
        *runtime = (double)a->longest_rank;
        note(a, BASIS_ASSUMED, affected,
             "The ranks' clocks disagree by %.3g s or more. The longest rank's time is taken for "
             "the runtime, and the waits may be off.%s",
             in_seconds(
                 (double)(stats->marks_apart ? a->start_spread : stats->worst_clock_violation)),
             given & SELECT_CLOCK ? "" : " Try clock=sync.");
    } else if (!all_have_init) {
        note(a, BASIS_ASSUMED, affected,
             "MPI_Init was not recorded, so each rank starts with its first event, and the ranks' "
             "clocks are taken to agree.%s",
             given & SELECT_CLOCK ? "" : " If they do not, use clock=sync.");
    } else if ((double)a->start_spread > *runtime / 100 &&
               !(given & (SELECT_CLOCK | SELECT_TIME))) {
        note(a, BASIS_ASSUMED, affected,
             "The ranks start %.3g s apart, and their clocks are taken to agree. If they do not, "
             "use clock=sync.",
             in_seconds((double)a->start_spread));
    }
}

/* No chain of work can be longer than the run. Either the clocks are off, or the pairing. */
static void check_length(struct assessment *a)
{
    const struct pop_value path = a->values[CRITICAL_PATH];
    struct pop_value *runtime = &a->values[RUNTIME];
    if (path.basis == BASIS_UNKNOWN || path.value <= runtime->value)
        return;
    if ((a->walk->stats.guessed && path.value > runtime->value * 1.02) ||
        (a->walk->ranks[0].has_init && path.value > runtime->value * 1.25)) {
        note(a, BASIS_UNKNOWN, PATH,
             "The longest chain of work (%.3g s) exceeds the runtime, so the trace is inconsistent "
             "or calls were paired wrongly, and the critical path is unknown. Next time record an "
             "OTF2 trace, which names communicators.",
             in_seconds(path.value));
        return;
    }
    note(a, BASIS_ASSUMED, TOTAL,
         "By the ranks' clocks the run is %.3g s shorter than its critical path, whose length is "
         "taken for the runtime instead.",
         in_seconds(path.value - runtime->value));
    runtime->value = path.value;
}

void assess_caveats(struct assessment *a)
{
    const struct walk *walk = a->walk;
    check_input(a);
    a->result->counts_basis = a->floor;
    if (a->values[RUNTIME].value <= 0) {
        note(a, BASIS_UNKNOWN, EVERYTHING, "%s",
             walk->stats.cut_short
                 ? "Some rank has recorded nothing of this time. Next time let the run finish, or "
                   "choose the other ranks with ranks=."
                 : "No rank has recorded any of the program's time in this part of the run.");
        return;
    }
    check_threads(a);
    if (walk->rank_count > 1 || walk->stats.absent_peers) {
        check_mpi(a);
        check_clocks(a);
    }
    if (walk->timeline->worker_count < walk->trace->worker_count)
        note(a, BASIS_ASSUMED, PATH,
             "Only the chosen ranks are followed, so waiting for any other counts as transfer.");
    check_length(a);
    if (a->values[MAX_USEFUL].value <= 0)
        note(a, BASIS_EXACT, 0,
             "No thread did useful work in this time, so ratios of useful times are unknown.");
    if (walk->stats.unlisted_waits)
        note(a, BASIS_EXACT, 0, "The table of waits is full, and leaves out %.3g s.",
             in_seconds((double)walk->stats.unlisted_waits));
}
