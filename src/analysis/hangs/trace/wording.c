#include "analysis/hangs/trace/wording.h"

#include "analysis/hangs/places.h"
#include "base/hash.h"

#include <inttypes.h>

enum {
    MOST_PLACES = 5, /* in a verdict; stacks.txt has them all */
    MOST_SINGLED_OUT = 3
};

struct wording {
    struct evidence *out;
    const struct stops *stops;
    const struct stop_waits *waits; /* NULL for a crash */
    uint64_t mismatched;            /* the number of the collective that differs, or 0 */
    struct finding *finding;
    const struct stop *first; /* of the ranks at fault; NULL if none has a trace */
    struct ranges waiting;    /* the other ranks that wait */
    int64_t longest;          /* of all waits; NO_TIME if none is known */
};

static const char *say_name(struct evidence *out, const struct stops *stops, uint32_t name)
{
    return evidence_name(out, strtab_get(&stops->timeline->trace->names, name));
}

static const char *by_number(const struct ranges *ranks, const char *one, const char *several)
{
    return ranges_size(ranks) == 1 ? one : several;
}

const char *stop_place(struct evidence *out, const struct stops *stops, const struct stop *stop)
{
    if (stop->call != STRTAB_NONE && stop->function != STRTAB_NONE)
        return evidence_printf(out, "%s in %s", say_name(out, stops, stop->call),
                               say_name(out, stops, stop->function));
    const uint32_t name = stop->call != STRTAB_NONE ? stop->call : stop->function;
    return name != STRTAB_NONE ? say_name(out, stops, name) : NULL;
}

static uint32_t faulty_function(const struct wording *wording, const struct stop *stop)
{
    return has_passed(stop, wording->mismatched) ? stop->last_function : stop->function;
}

/* Adds a finding, and fills in what the ranks at fault have in common. False if memory is out. */
static bool begin(struct wording *wording, enum finding_kind kind, enum basis basis,
                  const struct ranges *ranks)
{
    const struct stops *stops = wording->stops;
    struct evidence *out = wording->out;
    struct finding *finding = wording->finding = evidence_add(out, kind, basis);
    if (!finding)
        return false;
    out->failed |= !ranges_join(&finding->ranks, ranks);
    finding->paths[0] = "trace/overview/stacks.txt";
    finding->paths[1] = "trace/overview/timeline.svg";
    wording->longest = NO_TIME;
    bool alike = true;
    double waited = 0;
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++) {
        wording->longest = MAX(wording->longest, stop->waited);
        waited += (double)MAX(stop->waited, 0);
        if (ranges_contain(ranks, stop->rank)) {
            wording->first = wording->first ? wording->first : stop;
            alike &= faulty_function(wording, stop) == faulty_function(wording, wording->first);
        } else if (stop_waits(stop)) {
            out->failed |= !ranges_add(&wording->waiting, stop->rank, stop->rank);
        }
    }
    const uint32_t function =
        wording->first && alike ? faulty_function(wording, wording->first) : STRTAB_NONE;
    if (function != STRTAB_NONE)
        finding->function = evidence_printf(
            out, "%.*s", STR_ARG(strtab_get(&stops->timeline->trace->names, function)));
    if (wording->longest != NO_TIME && finding->kind != FINDING_CRASH)
        finding->waiting_s = waited / 1e9;
    return true;
}

/* " in solve", if the ranks at fault are all there. */
static const char *say_where(const struct wording *wording)
{
    const char *function = wording->finding->function;
    return function ? evidence_printf(wording->out, " in %s",
                                      evidence_name(wording->out, str_of(function)))
                    : "";
}

static void say_peers(const struct wording *wording, const struct shared_place *place,
                      struct buf *lines)
{
    const struct waiter *waiter = &wording->waits->ranks[place->first];
    struct ranges peers = {0};
    for (size_t i = 0; i < waiter->peers.count; i++)
        lines->failed |= !ranges_add(&peers, waiter->peers.ranks[i], waiter->peers.ranks[i]);
    if (peers.count)
        buf_printf(lines, ", %sfor %s", waiter->waits == SURELY_AWAITED ? "" : "most likely ",
                   evidence_ranks(wording->out, &peers, false));
    ranges_release(&peers);
}

static void say_place(const struct wording *wording, const struct shared_place *place,
                      struct buf *lines)
{
    const struct stop *stop = &wording->stops->items[place->first];
    const char *where = stop_place(wording->out, wording->stops, stop);
    const struct ranges *ranks = &place->ranks;
    const char *verb = stop_waits(stop)               ? by_number(ranks, "waits in", "wait in")
                       : stop->state == STOP_FINISHED ? by_number(ranks, "is past", "are past")
                                                      : by_number(ranks, "is in", "are in");
    buf_printf(lines, "%s %s %s", evidence_ranks(wording->out, ranks, true), verb,
               where ? where : "no recorded call");
    if (wording->waits && place->count == 1)
        say_peers(wording, place, lines);
    buf_text(lines, ".\n");
}

/* A line for each place of the ranks at fault, or of the others. Returns how many lines are left.
 */
static size_t say_places(const struct wording *wording, bool at_fault, size_t most,
                         struct buf *lines)
{
    const struct stops *stops = wording->stops;
    const struct ranges *culprits = &wording->finding->ranks;
    const bool apart = at_fault && wording->waits && ranges_size(culprits) <= MOST_SINGLED_OUT;
    struct places places = {0};
    for (size_t i = 0; i < stops->count; i++) {
        const struct stop *stop = &stops->items[i];
        const uint64_t own = apart && wording->waits->ranks[i].peers.count ? i + 1 : 0;
        const uint64_t key =
            hash_u64(hash_u64(own, stop->state), (uint64_t)stop->call << 32 | stop->function);
        if (ranges_contain(culprits, stop->rank) == at_fault)
            lines->failed |= !places_add(&places, key, (struct worker){stop->rank, NO_THREAD}, i);
    }
    places_sort(&places);
    const size_t count = MIN(places.count, most);
    for (size_t i = 0; i < count; i++)
        say_place(wording, &places.items[i], lines);
    places_release(&places);
    return most - count;
}

static void finish(struct wording *wording, struct buf *lines)
{
    wording->out->failed |= lines->failed;
    wording->finding->details = evidence_printf(wording->out, "%.*s", STR_ARG(buf_str(lines)));
    buf_release(lines);
    ranges_release(&wording->waiting);
}

static const char *say_fault(const struct wording *wording, enum fault fault)
{
    struct evidence *out = wording->out;
    const struct ranges *ranks = &wording->finding->ranks;
    const struct stop *first = wording->first;
    const char *who = evidence_ranks(out, ranks, true), *where = say_where(wording);
    const uint32_t name = !first                                   ? STRTAB_NONE
                          : has_passed(first, wording->mismatched) ? first->last_collective
                                                                   : first->call;
    const char *call = name != STRTAB_NONE ? say_name(out, wording->stops, name) : "";
    const char *function =
        wording->finding->function ? evidence_name(out, str_of(wording->finding->function)) : NULL;
    switch (fault) {
    case FAULT_CYCLE:
        return evidence_printf(out, "%s wait for each other%s", who, where);
    case FAULT_ABSENT:
        return evidence_printf(out, "%s %s not %s", who, by_number(ranks, "has", "have"),
                               function ? evidence_printf(out, "returned from %s", function)
                                        : "come to the next communication");
    case FAULT_UNRECORDED:
        return evidence_printf(out, "%s has left no trace", who);
    case FAULT_GONE:
        return evidence_printf(out, "%s %s gone on to %s", who, by_number(ranks, "has", "have"),
                               call);
    case FAULT_MISMATCH:
        return evidence_printf(out, "%s alone called %s%s", who, call, where);
    default:
        return evidence_printf(out, "%s waits%s for a message that does not come", who, where);
    }
}

static const char *say_hang(const struct wording *wording, enum fault fault)
{
    struct evidence *out = wording->out;
    const struct ranges *ranks = &wording->finding->ranks, *waiting = &wording->waiting;
    if (!ranks->count)
        return fault == FAULT_MISMATCH
                   ? "The ranks are in different collectives, and neither side is a majority."
                   : "The job stands still, and the trace does not show whom it waits for.";
    if (!waiting->count)
        return evidence_printf(out, "%s.", say_fault(wording, fault));
    return evidence_printf(out, "%s, and %s %s for %s.", say_fault(wording, fault),
                           evidence_ranks(out, waiting, false), by_number(waiting, "waits", "wait"),
                           by_number(ranks, "it", "them"));
}

static void say_doubts(const struct wording *wording, const struct culprits *culprits,
                       struct buf *lines)
{
    const struct stops *stops = wording->stops;
    if (wording->longest != NO_TIME)
        buf_printf(lines, "The job was ended after %s of waiting.\n",
                   evidence_time(wording->out, (double)wording->longest));
    else if (culprits->fault == FAULT_ABSENT && wording->first->shortest_stay != NO_TIME &&
             wording->finding->function)
        buf_printf(lines,
                   "Rank %" PRIu32 " has got through there before, so it may only be slow.\n",
                   wording->first->rank);
    if (stops->unrecorded.count && culprits->fault != FAULT_UNRECORDED)
        buf_printf(lines, "%s left no trace.\n",
                   evidence_ranks(wording->out, &stops->unrecorded, true));
    if (culprits->fault == FAULT_UNCLEAR)
        buf_text(lines, "Next time keep the trace of every rank, and record communicators.\n");
    else if (culprits->guessed)
        buf_text(lines, "A trace does not say whom an open call waits for, so that is inferred.\n");
}

static bool is_anybody_busy(const struct stops *stops)
{
    for (size_t i = 0; i < stops->count; i++)
        if (stops->items[i].state == STOP_BUSY)
            return true;
    return false;
}

static bool is_any_wait_timed(const struct stops *stops)
{
    for (size_t i = 0; i < stops->count; i++)
        if (stops->items[i].waited != NO_TIME)
            return true;
    return false;
}

void add_hang_finding(struct evidence *out, const struct stops *stops,
                      const struct stop_waits *waits, const struct culprits *culprits)
{
    const enum fault fault = culprits->fault;
    const bool timed = is_any_wait_timed(stops);
    if (fault == FAULT_UNCLEAR && !timed && is_anybody_busy(stops))
        return;
    struct wording wording = {out, stops, waits,
                              fault == FAULT_MISMATCH ? culprits->collective : 0};
    const enum finding_kind kind = fault == FAULT_UNCLEAR    ? FINDING_UNKNOWN
                                   : fault == FAULT_MISMATCH ? FINDING_MISMATCH
                                                             : FINDING_HANG;
    if (!begin(&wording, kind, culprits->ranks.count ? BASIS_ASSUMED : BASIS_UNKNOWN,
               &culprits->ranks))
        return;
    struct finding *finding = wording.finding;
    finding->text = say_hang(&wording, fault);
    finding->collective = culprits->collective ? (int64_t)culprits->collective : NO_NUMBER;
    finding->unconfirmed = !timed;
    struct buf lines = {0};
    const bool says_more = fault == FAULT_CYCLE || fault == FAULT_UNANSWERED ||
                           (fault == FAULT_ABSENT && !finding->function);
    const size_t left =
        says_more ? say_places(&wording, true, MOST_SINGLED_OUT, &lines) : MOST_SINGLED_OUT;
    say_places(&wording, false, MOST_PLACES - MOST_SINGLED_OUT + left, &lines);
    say_doubts(&wording, culprits, &lines);
    finish(&wording, &lines);
}

void add_crash_finding(struct evidence *out, const struct stops *stops, const struct ranges *ranks)
{
    struct wording wording = {out, stops};
    if (!begin(&wording, FINDING_CRASH, BASIS_EXACT, ranks) || !wording.first)
        return;
    wording.finding->text =
        evidence_printf(out, "%s crashed%s: %s.", evidence_ranks(out, ranks, true),
                        say_where(&wording), say_name(out, stops, wording.first->signal));
    struct buf lines = {0};
    if (stops->examined)
        say_places(&wording, false, MOST_PLACES, &lines);
    finish(&wording, &lines);
}
