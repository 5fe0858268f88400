/* The caveats about the links between ranks: those that were inferred, and those that are lost. */
#include "analysis/efficiency/caveats.h"

#include <inttypes.h>

/* With more of the ranks' time in doubt, waits that nobody saw could decide the critical path. */
#define MOST_DOUBT 0.1

/* Whether the tracers and calls that the advice names are those of this trace. */
static bool is_of_mpi(const struct assessment *a)
{
    return a->walk->trace->aspect != ASPECT_RANKS;
}

/* MPI_PROC_NULL leaves no record either, so calls without one are suspect only if all are. */
static void check_calls_without_records(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    const uint64_t *without = stats->without_records;
    const uint64_t silent = without[CALL_SEND] + without[CALL_SYNC_SEND] +
                            without[CALL_NONBLOCKING_SEND] + without[CALL_NONBLOCKING_SYNC_SEND] +
                            without[CALL_RECV] +
                            (stats->with_records[CALL_SEND_RECV] ? without[CALL_SEND_RECV] : 0);
    if (!stats->messages && (silent || without[CALL_REQUEST_START]))
        add_caveat(
            a, BASIS_UNKNOWN, PATH,
            "The program sends messages, but the trace has no record of any, so the critical "
            "path is unknown. Next time record them: under TAU, set TAU_TRACK_MESSAGE=1.");
    else if (silent)
        add_caveat(a, BASIS_ASSUMED, PATH,
                   "Sends and receives without a message record (%" PRIu64
                   ") are taken to be with MPI_PROC_NULL.",
                   silent);
}

static void check_messages(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    if (stats->absent_peers)
        add_caveat(a, BASIS_UNKNOWN, PATH,
                   "Some messages (%" PRIu64
                   ") name a rank that has no trace, so the critical path is "
                   "unknown. Next time keep the files of every rank.",
                   stats->absent_peers);
    if (stats->messages && !a->walk->trace->exact_channels)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "Messages with the same sender, receiver and tag are taken to complete in the order "
            "in which they were sent.");
    if (stats->sync_sends_to_nonblocking || stats->entered[CALL_NONBLOCKING_SYNC_SEND])
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "The critical path does not follow an MPI_Issend to its receiver, nor an MPI_Ssend to "
            "a non-blocking receive. Such waits count as transfer there.");
    if (in_window(stats, CALL_PROBE) || in_window(stats, CALL_MATCHED_PROBE))
        add_caveat(a, BASIS_ASSUMED, PATH,
                   "Work between a probe and its receive is taken not to depend on the sender.");
}

static void check_collectives(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    const struct call_sum *unnamed = &stats->inferences[INFERRED_MEMBERS];
    const bool known = a->walk->trace->communicators.count;
    if (known && (stats->guessed || in_window(stats, CALL_SOME_TO_SOME)))
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "In a scan, a neighbourhood collective or one whose root or members are not recorded, "
            "a rank is taken to wait for all that entered before it left.");
    else if (stats->guessed)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "Some ranks left a collective before others had entered it, as on sub-communicators, "
            "which this trace does not name. Each rank is taken to wait for those that had "
            "entered by then. That is a guess from timing%s.",
            is_of_mpi(a) ? "; an OTF2 trace would tell" : "");
    else if (unnamed->count && !known)
        add_caveat(a, BASIS_ASSUMED, PATH,
                   "The trace names no communicators, so all ranks are taken to join in every "
                   "collective%s.",
                   a->walk->fallbacks & FALLBACK_LOOSE_UNNAMED
                       ? " that they are in at one time"
                       : ". The calls' names and times agree with that");
    if (known && unnamed->count && share_of_run(a, stats->unnamed_gain) >= NEGLIGIBLE_SHARE)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "Calls such as %s name no communicator (%.3g s in all). All ranks make them, and are "
            "taken to do so together.",
            longest_call(a, unnamed), in_seconds((double)unnamed->ns));
}

static void check_inferences(struct assessment *a)
{
    static const char *const rules[INFERENCE_COUNT] = {
        [INFERRED_RECEIVER] = "The trace does not tie these sends to the call in which their "
                              "receiver got ready. Each is taken to wait for the one that began "
                              "while it was blocked",
        [INFERRED_MESSAGE] = "Some messages lack the record of one end. Between those ranks, a "
                             "call is taken to receive all that was sent before it ended",
        [INFERRED_COMPLETION] = "Nothing records which call completes the non-blocking "
                                "collectives. It is taken to be the first wait that ends after all "
                                "ranks have joined",
        [INFERRED_OVERLAP] =
            "The ranks' collective calls do not pair up in order, as on "
            "sub-communicators that the trace does not name. Each is taken to wait "
            "for the last rank that entered the same function before it ended",
        [INFERRED_PARTNER] = "Some exchanges or one-sided calls are not tied to their partners' "
                             "calls. Each is taken to wait for the last such call that began "
                             "before it ended",
        [INFERRED_POLLING] =
            "A loop that does nothing but poll is taken to wait for what it finds in the end"};
    for (size_t i = 0; i < INFERENCE_COUNT; i++) {
        const struct call_sum *sum = &a->walk->stats.inferences[i];
        const double share = share_of_run(a, sum->ns);
        if (rules[i] && sum->count && (i != INFERRED_RECEIVER || share >= NEGLIGIBLE_SHARE))
            add_caveat(a, BASIS_ASSUMED, PATH,
                       "%s (%.3g s in calls such as %s, %.1f%% of the ranks' time).", rules[i],
                       in_seconds((double)sum->ns), longest_call(a, sum), 100 * share);
    }
}

/* Whether the ranks share any event by which their clocks could be set. */
static bool have_common_events(const struct walk *walk)
{
    const struct walk_stats *stats = &walk->stats;
    uint64_t count = stats->with_records[CALL_RECV] + stats->with_records[CALL_SEND_RECV] +
                     stats->with_records[CALL_REQUEST_WAIT];
    for (unsigned kind = CALL_ALL_TO_ALL; kind < CALL_KIND_COUNT; kind++)
        count += stats->entered[kind];
    return count || walk->ranks[0].has_init || walk->trace->aspect == ASPECT_RANKS;
}

static void check_common_clock(struct assessment *a)
{
    if (!a->walk->fallbacks || have_common_events(a->walk))
        return;
    a->hides_waits = true;
    add_caveat(a, BASIS_UNKNOWN, PATH,
               "Some calls can be paired only by their times, and nothing ties the ranks' "
               "clocks together, so the critical path is unknown. Next time call MPI_Barrier "
               "at the start, or trace with TAU or Score-P.");
}

static void list_doubts(const struct assessment *a, struct buf *out)
{
    static const char *const calls[DOUBT_COUNT] = {
        [DOUBT_NO_SEND] = "receives without a send",
        [DOUBT_NO_RECEIVE] = "sends without a receive",
        [DOUBT_CIRCLE] = "calls that seem to wait for each other in a circle",
        [DOUBT_COLLECTIVE] = "collective calls that do not pair up",
        [DOUBT_REQUEST] = "waits for a request that no known call has started",
        [DOUBT_PARTNER] = "exchanges, locks and one-sided calls without a known partner"};
    for (size_t i = DOUBT_NONE + 1; i < DOUBT_COUNT; i++) {
        const struct call_sum *sum = &a->walk->stats.doubts[i];
        if (sum->count)
            buf_printf(out, "%s%s: %" PRIu64 ", such as %s", out->size ? "; " : "", calls[i],
                       sum->count, longest_call(a, sum));
    }
}

static void check_doubts(struct assessment *a)
{
    struct buf list = {0};
    list_doubts(a, &list);
    a->failed |= list.failed;
    const int64_t ns = a->walk->stats.doubt;
    const double share = share_of_run(a, ns);
    if (list.size && share > MOST_DOUBT)
        add_caveat(
            a, BASIS_UNKNOWN, PATH,
            "For %.1f%% of the ranks' time (%.3g s) the trace does not show whom they wait for, so "
            "the critical path is unknown. That time is in these calls: %.*s.%s",
            100 * share, in_seconds((double)ns), STR_ARG(buf_str(&list)),
            is_of_mpi(a) ? " Next time trace with Score-P, which records communicators, requests "
                           "and both ends of each message."
                         : "");
    else if (list.size)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "Some calls are taken to wait for nobody, which leaves %.1f%% of the ranks' time in "
            "doubt (%.3g s). They are %.*s.",
            100 * share, in_seconds((double)ns), STR_ARG(buf_str(&list)));
    buf_release(&list);
}

/* A wait in a call that the tracer does not know looks like work. */
static void check_unseen_calls(struct assessment *a)
{
    const struct walk *walk = a->walk;
    const bool is_synchronised = walk->present[CALL_FENCE] || walk->present[CALL_ACCESS_END] ||
                                 walk->present[CALL_REMOTE_WAIT];
    const bool lacks_epochs = in_window(&walk->stats, CALL_ONE_SIDED) && !is_synchronised;
    const uint64_t unreceived = walk->stats.doubts[DOUBT_NO_RECEIVE].count;
    const bool lacks_receives = (double)unreceived > MOST_DOUBT * (double)walk->stats.messages;
    if (lacks_epochs)
        add_caveat(
            a, BASIS_UNKNOWN, PATH,
            "The program makes one-sided calls, but the trace has none of the fences, epochs "
            "or locks in which they wait, so the critical path is unknown. Next time trace "
            "with TAU or Score-P, which record them.");
    if (lacks_receives)
        add_caveat(a, BASIS_UNKNOWN, PATH,
                   "Many messages (%" PRIu64 ") are received by no call in the trace, so the "
                   "critical path is unknown. Next time use a tracer that records all calls: "
                   "EZTrace misses MPI_Mrecv.",
                   unreceived);
    a->hides_waits |= lacks_epochs || lacks_receives;
    if (lacks_epochs || lacks_receives)
        add_caveat(a, BASIS_ASSUMED, USEFUL | PATHS,
                   "The time in calls that were not recorded counts as useful.");
}

static void check_standard_sends(struct assessment *a)
{
    const int64_t blocked = a->walk->stats.blocked_sends;
    if (share_of_run(a, blocked) > NEGLIGIBLE_SHARE)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "On the critical path a standard send never waits for its receiver, but here sends "
            "did, for %.3g s in all. That time counts as transfer above, and as waiting in "
            "waits.tsv and causes.tsv.",
            in_seconds((double)blocked));
    else if (is_of_mpi(a))
        add_caveat(
            a, BASIS_EXACT, 0,
            "A standard send is taken never to wait for its receiver. A large one can, and that "
            "wait then counts as transfer.");
}

void check_communication(struct assessment *a)
{
    const struct walk_stats *stats = &a->walk->stats;
    check_unseen_calls(a);
    if (stats->overflowed) {
        add_caveat(
            a, BASIS_UNKNOWN, PATH,
            "More than %zu messages, tasks and collective calls were in flight or unmatched at "
            "once, so the critical path is unknown and the waits are incomplete. If the trace "
            "records both ends of each message, raise memory=.",
            a->walk->most_in_flight);
    } else {
        check_calls_without_records(a);
        check_messages(a);
        check_collectives(a);
        check_inferences(a);
        check_doubts(a);
        check_common_clock(a);
    }
    if (stats->threads_communicate)
        add_caveat(
            a, BASIS_ASSUMED, PATH,
            "Several threads of a rank call MPI. Their calls are taken to pair up in the order "
            "of time.");
    if (in_window(stats, CALL_TRACER_BARRIER))
        add_caveat(a, BASIS_EXACT, 0,
                   "TAU puts a barrier before blocking collectives. These figures are those of the "
                   "traced run; without TAU, one with broadcasts or reductions can be faster.");
    check_standard_sends(a);
}
