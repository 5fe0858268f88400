#include "analysis/efficiency/caveats.h"

void add_caveat(struct assessment *assessment, enum basis basis, unsigned quantities,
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
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "The run is unfinished or was killed, so events and whole ranks may be missing. Only "
            "the time up to %.6g s, which every rank has recorded, is measured.",
            in_seconds((double)walk->to));
    else if (a->result->unfinished)
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "The run is unfinished or was killed, so events and whole ranks may be missing.");
    if (problems_count(&walk->timeline->calls->problems, SEVERITY_ERROR))
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "Some input is damaged (see check/problems.tsv). What could be read is taken for the "
            "whole run.");
    if (stats->missing_ranks || stats->absent_peers)
        add_caveat(a, BASIS_ASSUMED, EVERYTHING,
                   "The traces of some ranks are missing. The others are taken for the whole run.");
    if (in_window(stats, CALL_TRACING_OFF))
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "The program switched tracing off for a while, and that time counts as useful. Use "
            "time= to measure a phase that was traced throughout.");
    if (walk->trace->sampled)
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "Calls are inferred from samples, so their starts and ends are inexact, and short ones "
            "are missing.");
    if (in_window(stats, CALL_UNKNOWN_RECORD))
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "The trace has records of a kind that this build cannot read. They are taken to tie "
            "nothing together, and events.tsv has a mark for each.");
    if (stats->throttled)
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "TAU stopped recording some frequent MPI or OpenMP calls, whose time then counts as "
            "useful. Next time set TAU_THROTTLE=0.");
    if (stats->other_threads)
        add_caveat(
            a, BASIS_ASSUMED, EVERYTHING,
            "Only the first thread of each rank and OpenMP's workers are measured. Threads left "
            "out: %zu. If they do the program's work, trace with OMPT support.",
            stats->other_threads);
}

static void check_threads(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (stats->untimed_threads) {
        add_caveat(a, BASIS_UNKNOWN, USEFUL | OUTSIDE,
                   "The trace does not show when OpenMP's workers are busy and when idle, so their "
                   "useful time is unknown. Next time put a timer around the work in each parallel "
                   "region, or record an OTF2 trace with OMPT events.");
        add_caveat(
            a, BASIS_ASSUMED, PATHS,
            "Each whole parallel region counts as useful work of the thread that opened it, as "
            "if OpenMP had no overhead.");
    }
    if (stats->timed_threads)
        add_caveat(a, BASIS_ASSUMED, USEFUL | PATHS | OUTSIDE,
                   "An OpenMP worker counts as busy from its first timer to its last within each "
                   "parallel region, except in barriers.");
    if (stats->unseen_joins)
        add_caveat(
            a, BASIS_ASSUMED, USEFUL | PATHS | OUTSIDE,
            "The barriers that close parallel regions were not recorded, so the first thread's "
            "wait there counts as useful. Next time set TAU_OMPT_SUPPORT_LEVEL=full.");
    if (stats->nested)
        add_caveat(a, BASIS_ASSUMED, USEFUL | PATHS | OUTSIDE,
                   "Parallel regions are nested. All threads of a rank are taken for one team.");
    if (in_window(stats, CALL_LOCK_WAIT) && !stats->untimed_threads)
        add_caveat(
            a, BASIS_ASSUMED, PATHS | OUTSIDE,
            "The order in which threads got locks is not followed, so waiting for one counts as "
            "OpenMP transfer.");
    if (stats->follows_tasks && !stats->untimed_threads)
        add_caveat(a, BASIS_ASSUMED, PATHS | OUTSIDE,
                   "An OpenMP task is taken to wait for its creation, for its children and for its "
                   "thread. The trace does not record depend clauses.");
    else if (in_window(stats, CALL_TASK) && !stats->untimed_threads)
        add_caveat(
            a, BASIS_UNKNOWN, PATHS | OUTSIDE,
            "The program uses OpenMP tasks, whose switches are not recorded, so the critical "
            "path is unknown. Next time trace with Score-P, or measure it with OTF-CPT.");
}

/* Time that is neither the program's work nor its communication. */
static void check_other_time(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (stats->pauses.ns)
        add_caveat(
            a, share_of_run(a, stats->pauses.ns) < NEGLIGIBLE_SHARE ? BASIS_EXACT : BASIS_ASSUMED,
            TOTAL,
            "The tracer held threads up for %.3g s in all, to flush its buffers. That is no useful "
            "work, but it is part of the runtime and counts as transfer. A larger buffer avoids "
            "it.",
            in_seconds((double)stats->pauses.ns));
    if (share_of_run(a, stats->blocked.ns) >= NEGLIGIBLE_SHARE)
        add_caveat(a, BASIS_ASSUMED, USEFUL | PATHS,
                   "Threads spend %.3g s in calls such as %s, which wait for something that is not "
                   "followed. That time counts as useful.",
                   in_seconds((double)stats->blocked.ns), longest_call(a, &stats->blocked));
}

/* The runtime is the one quantity that compares the clocks of different ranks. */
static void check_clocks(struct assessment *a)
{
    const struct walk *walk = a->walk;
    const struct walk_stats *stats = &walk->stats;
    const unsigned given = a->result->timeline->selection.given;
    const unsigned affected = given & SELECT_WINDOW ? EVERYTHING : TOTAL;
    double *runtime = &a->values[RUNTIME].value;
    const bool skewed =
        stats->marks_apart || (double)stats->worst_clock_violation > *runtime / 1000;
    bool all_have_init = true;
    for (size_t r = 0; r < walk->rank_count; r++)
        all_have_init &= walk->ranks[r].has_init;

    if (skewed) {
        *runtime = (double)a->longest_rank;
        add_caveat(
            a, BASIS_ASSUMED, affected,
            "The ranks' clocks disagree by %.3g s or more. The longest rank's time is taken for "
            "the runtime, and the waits may be off.%s",
            in_seconds(
                (double)(stats->marks_apart ? a->start_spread : stats->worst_clock_violation)),
            given & SELECT_CLOCK ? "" : " Try clock=sync.");
    } else if (!all_have_init && walk->trace->aspect != ASPECT_RANKS) {
        add_caveat(
            a, BASIS_ASSUMED, affected,
            "MPI_Init was not recorded, so each rank starts with its first event, and the ranks' "
            "clocks are taken to agree.%s",
            given & SELECT_CLOCK ? "" : " If they do not, use clock=sync.");
    } else if ((double)a->start_spread > *runtime / 100 &&
               !(given & (SELECT_CLOCK | SELECT_WINDOW))) {
        add_caveat(
            a, BASIS_ASSUMED, affected,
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
        add_caveat(a, BASIS_UNKNOWN, PATH,
                   "The longest chain of work (%.3g s) exceeds the runtime, so calls were paired "
                   "wrongly, and the critical path is unknown.%s",
                   in_seconds(path.value),
                   a->walk->trace->communicators.count
                       ? ""
                       : " Next time record a trace that names communicators, as OTF2 does.");
        return;
    }
    add_caveat(
        a, BASIS_ASSUMED, TOTAL,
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
        add_caveat(
            a, BASIS_UNKNOWN, EVERYTHING, "%s",
            walk->stats.cut_short
                ? "Some rank has recorded nothing of this time. Next time let the run finish, or "
                  "choose the other ranks with ranks=."
                : "No rank has recorded any of the program's time in this part of the run.");
        return;
    }
    check_threads(a);
    check_other_time(a);
    /* The format knows why links are missing, so its reasons come first. */
    for (size_t i = 0; i < walk->trace->caveats.count; i++)
        add_caveat(a, walk->trace->caveats.items[i].basis,
                   walk->trace->caveats.items[i].of_work ? USEFUL | PATHS : PATH, "%s",
                   walk->trace->caveats.items[i].text);
    if (walk->rank_count > 1 || walk->stats.absent_peers) {
        check_communication(a);
        check_clocks(a);
    }
    if (walk->timeline->worker_count < walk->trace->worker_count)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "Only the chosen ranks are followed, so waiting for any other counts as transfer.");
    check_length(a);
    if (a->values[MAX_USEFUL].value <= 0)
        add_caveat(
            a, BASIS_EXACT, 0,
            "No thread did useful work in this time, so ratios of useful times are unknown.");
    if (walk->stats.unlisted_waits)
        add_caveat(a, BASIS_EXACT, 0, "The table of waits is full, and leaves out %.3g s.",
                   in_seconds((double)walk->stats.unlisted_waits));
}
