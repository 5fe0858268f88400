#include "analysis/hangs/trace/evidence.h"

#include "analysis/hangs/trace/wording.h"

static void set_times(struct evidence *out, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    const int64_t start = ticks_to_ns(timeline->start, 0, trace->tick);
    if (!trace->dated || timeline->last_ns <= 0)
        return;
    out->start = MAX(add_saturating(trace->epoch, start), 0);
    out->end = add_saturating(out->start, timeline->last_ns);
}

/* A library may abort a rank that loses its peer, so a fault while waiting counts only alone. */
static bool find_crashed(const struct stops *stops, struct ranges *crashed)
{
    for (int waiting = 0; waiting <= 1 && !crashed->count; waiting++)
        for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++)
            if (stop->faulted && stop->may_wait == waiting &&
                !ranges_add(crashed, stop->rank, stop->rank))
                return false;
    return true;
}

/* A profiler that records only some steps also leaves a complete trace, and the job goes on. */
static bool records_the_end(const struct trace *trace)
{
    for (size_t i = 0; i < trace->name_info.count; i++)
        if (trace->name_info.items[i].call.kind == CALL_FINALIZE)
            return true;
    return false;
}

static enum fate fate_of(const struct stops *stops, const struct stop *stop,
                         const struct finding *finding, bool ends)
{
    if (finding && ranges_contain(&finding->ranks, stop->rank))
        return finding->kind == FINDING_CRASH ? FATE_FAILED : FATE_UNKNOWN;
    if (finding && finding->ranks.count && stop_waits(stop))
        return FATE_VICTIM;
    if (stop->ending == ENDING_SIGNAL)
        return FATE_STOPPED;
    const bool finished = stops->examined ? stop->state == STOP_FINISHED : ends;
    return finished && stop->ending == ENDING_COMPLETE ? FATE_FINISHED : FATE_UNKNOWN;
}

static void add_fates(struct evidence *out, const struct stops *stops)
{
    const struct finding *finding = out->findings.count ? out->findings.items : NULL;
    const bool ends = records_the_end(stops->timeline->trace);
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++) {
        const struct rank_fate fate = {stop->rank, fate_of(stops, stop, finding, ends),
                                       .place = finding ? stop_place(out, stops, stop) : NULL};
        out->failed |= !ARRAY_PUSH(&out->fates, fate);
    }
}

static int judge(struct evidence *out, const struct stops *stops, struct error *err)
{
    struct stop_waits waits;
    struct culprits culprits = {0};
    const int result = stop_waits_find(&waits, stops, err);
    if (result == 0)
        out->failed |= !culprits_find(&culprits, stops, &waits);
    if (result == 0 && !out->failed)
        add_hang_finding(out, stops, &waits, &culprits);
    ranges_release(&culprits.ranks);
    stop_waits_release(&waits);
    return result;
}

int trace_end_evidence(const struct timeline *timeline, struct evidence *out, struct error *err)
{
    struct stops stops;
    struct ranges crashed = {0};
    int result = stops_find(&stops, timeline, err);
    if (result == 0) {
        out->failed |= !find_crashed(&stops, &crashed);
        if (crashed.count)
            add_crash_finding(out, &stops, &crashed);
        else if (stops.stand_still && stops.count + ranges_size(&stops.unrecorded) > 1)
            result = judge(out, &stops, err);
        add_fates(out, &stops);
        set_times(out, timeline);
    }
    ranges_release(&crashed);
    stops_release(&stops);
    return result < 0 ? result : evidence_check(out, err);
}
