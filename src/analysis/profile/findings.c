#include "analysis/profile/findings.h"

#include "analysis/profile/hotspots.h"

#include <math.h>
#include <stdlib.h>

/* At most, as a part of any of its workers'. */
#define MASTERS_WORK 0.1

/* A rank, which is as late as its busiest thread; or a thread, if there is one rank. */
struct load {
    struct worker id;
    double work, waiting;
    bool at_fault;
};

/* Amounts are in the metric's unit, and leave out what precedes and follows the program's part. */
struct judging {
    const struct profile *profile;
    const struct metric *metric;
    struct evidence *out;
    struct hotspots spots;
    ARRAY(struct load) loads;
    double runtime;
    double most_work, mean_work, mean_waiting;
    double excess;   /* of all that are above the mean, together */
    size_t at_fault; /* how many are */
    bool is_straggler;
};

static const char *say_time(const struct judging *judging, double amount)
{
    if (judging->metric->time_samples)
        return evidence_printf(judging->out, "%.0f samples", amount);
    return evidence_time(judging->out, amount * metric_seconds(judging->metric) * 1e9);
}

/* What a rank spends in calls of this kind, on average. */
static double mean_in(const struct judging *judging, enum call_kind kind)
{
    double most = 0;
    for (size_t i = 0; i < judging->metric->functions.count; i++) {
        const struct function_cost *cost = &judging->metric->functions.items[i];
        const struct function_spec *function = profile_function(judging->profile, cost->function);
        if (function->call.kind == kind && !function->overlaps)
            most = fmax(most, cost->inclusive); /* not the sum: MPI_Init may call PMPI_Init */
    }
    return most / (double)judging->profile->rank_count;
}

static void list_loads(struct judging *judging)
{
    const struct profile *profile = judging->profile;
    for (size_t i = 0; i < profile->workers.count; i++) {
        const struct worker_cost cost = metric_worker(judging->metric, i);
        const struct load load = {profile->workers.items[i].id, cost.total - cost.waiting,
                                  cost.waiting};
        struct load *last =
            judging->loads.count ? &judging->loads.items[judging->loads.count - 1] : NULL;
        if (profile->workers.items[i].idle)
            continue;
        if (!last || !judging->spots.by_rank || last->id.rank != load.id.rank)
            judging->out->failed |= !ARRAY_PUSH(&judging->loads, load);
        else if (load.work > last->work)
            *last = load;
    }
}

/* A first rank or thread that hardly works, where all others do, hands out their work. */
static void drop_master(struct judging *judging)
{
    struct load *loads = judging->loads.items;
    if (judging->loads.count < 3)
        return;
    for (size_t i = 1; i < judging->loads.count; i++)
        if (loads[0].work >= loads[i].work * MASTERS_WORK)
            return;
    memmove(loads, loads + 1, --judging->loads.count * sizeof *loads);
}

static void measure(struct judging *judging)
{
    const double outside = mean_in(judging, CALL_INIT) + mean_in(judging, CALL_FINALIZE);
    list_loads(judging);
    drop_master(judging);
    const double count = (double)judging->loads.count;
    for (size_t i = 0; i < judging->loads.count; i++) {
        const struct load load = judging->loads.items[i];
        judging->runtime =
            fmax(judging->runtime, fmax(load.work + load.waiting - outside, load.work));
        judging->most_work = fmax(judging->most_work, load.work);
        judging->mean_work += load.work / count;
        judging->mean_waiting += load.waiting / count;
    }
    judging->mean_waiting = fmax(judging->mean_waiting - outside, 0);
}

/* Marks those that are at least so far above the mean, and returns their part of the excess. */
static double mark_above(struct judging *judging, double least)
{
    double part = 0;
    judging->at_fault = 0;
    for (size_t i = 0; i < judging->loads.count; i++) {
        struct load *load = &judging->loads.items[i];
        load->at_fault = load->work - judging->mean_work >= least;
        judging->at_fault += load->at_fault;
        part += load->at_fault ? load->work - judging->mean_work : 0;
    }
    return part;
}

/* Returns how much longer the slowest works than it would if the work were as the others'. */
static double find_culprits(struct judging *judging)
{
    const double count = (double)judging->loads.count,
                 lead = judging->most_work - judging->mean_work;
    if (!(lead > 0))
        return 0;
    judging->excess = mark_above(judging, 0);
    const double part = mark_above(judging, lead / 2);
    judging->is_straggler =
        judging->at_fault <= MAX(judging->loads.count / 4, 1) && part >= judging->excess * 2 / 3;
    if (judging->is_straggler)
        return lead + part / (count - (double)judging->at_fault);
    mark_above(judging, judging->excess / count / 2);
    return lead;
}

static bool is_at_fault(const struct judging *judging, struct worker worker)
{
    for (size_t i = 0; i < judging->loads.count; i++) {
        const struct load *load = &judging->loads.items[i];
        if (judging->spots.by_rank ? load->id.rank == worker.rank
                                   : worker_compare(load->id, worker) == 0)
            return load->at_fault;
    }
    return false;
}

/* The most uneven work that peaks on one at fault, if it explains half of the slowest's lead. */
static const struct hotspot *find_function(const struct judging *judging)
{
    for (size_t i = 0; i < judging->spots.uneven_count; i++) {
        const struct hotspot *spot = &judging->spots.uneven[i];
        const struct call_type call = spot->function->call;
        if (call.kind == CALL_WORK && call.paradigm == PARADIGM_NONE &&
            is_at_fault(judging, spot->peak_worker) &&
            spot->peak - spot->mean >= (judging->most_work - judging->mean_work) / 2)
            return spot;
    }
    return NULL;
}

static struct finding *add(const struct judging *judging, enum finding_kind kind, const char *text)
{
    struct evidence *out = judging->out;
    struct finding *finding =
        evidence_add(out, kind, kind == FINDING_UNKNOWN ? BASIS_UNKNOWN : BASIS_ASSUMED);
    if (!finding)
        return NULL;
    finding->text = text;
    finding->details =
        "A profile has only sums. To see who waits for whom, and when, record a trace.\n";
    finding->paths[0] =
        judging->metric ? evidence_printf(out, "profile/%s/summary.txt", judging->metric->folder)
                        : "check/problems.tsv";
    return finding;
}

static const char *say_culprits(const struct judging *judging, const struct finding *finding)
{
    struct evidence *out = judging->out;
    const char *where =
        finding->function
            ? evidence_printf(out, " in %s", evidence_name(out, str_of(finding->function)))
            : "";
    const bool one = ranges_size(&finding->ranks) == 1;
    if (!judging->spots.by_rank)
        return evidence_printf(out, "The threads' work is uneven%s.", where);
    if (judging->is_straggler)
        return evidence_printf(out, "%s %s the job up%s.",
                               evidence_ranks(out, &finding->ranks, true), one ? "holds" : "hold",
                               where);
    return evidence_printf(out, "Work is uneven%s, where %s %s more than the mean.", where,
                           evidence_ranks(out, &finding->ranks, false), one ? "has" : "have");
}

static const char *say_works(const struct judging *judging)
{
    return evidence_printf(judging->out, "The busiest %s works for %s, and the mean is %s.\n",
                           judging->spots.by_rank ? "rank" : "thread",
                           say_time(judging, judging->most_work),
                           say_time(judging, judging->mean_work));
}

static void add_delay(const struct judging *judging, double lost)
{
    struct evidence *out = judging->out;
    const bool is_straggler = judging->is_straggler && judging->spots.by_rank;
    struct finding *finding =
        add(judging, is_straggler ? FINDING_STRAGGLER : FINDING_IMBALANCE, "");
    if (!finding)
        return;
    for (const struct load *load = judging->loads.items;
         load < judging->loads.items + judging->loads.count; load++)
        if (load->at_fault)
            out->failed |= !ranges_add(&finding->ranks, load->id.rank, load->id.rank);
    const struct hotspot *spot = find_function(judging);
    if (spot)
        finding->function = evidence_printf(out, "%.*s", STR_ARG(function_label(spot->function)));
    const double waiting = (double)judging->loads.count *
                           fmin(judging->most_work - judging->mean_work, judging->mean_waiting);
    const double seconds = judging->metric->time_samples ? NAN : metric_seconds(judging->metric);
    finding->lost_s = lost * seconds;
    finding->waiting_s = waiting * seconds;
    finding->text = say_culprits(judging, finding);
    finding->details = evidence_printf(
        out, "That costs about %s of the run's %s (%.0f%%), and others wait %s in all.\n%s%s",
        say_time(judging, lost), say_time(judging, judging->runtime), 100 * lost / judging->runtime,
        say_time(judging, waiting), say_works(judging), finding->details);
    finding->paths[1] = evidence_printf(out, "profile/%s/workers.tsv", judging->metric->folder);
}

static void add_unawaited(const struct judging *judging)
{
    struct finding *finding =
        add(judging, FINDING_UNKNOWN,
            "The work is uneven, but the profile does not show that anybody waits for it.");
    if (finding)
        finding->details =
            evidence_printf(judging->out, "%s%s", say_works(judging), finding->details);
}

static void judge(struct judging *judging)
{
    struct evidence *out = judging->out;
    const double least = judging->runtime * LEAST_LOSS, lost = find_culprits(judging);
    /* Extra work delays the others only if they are seen to wait for about as long. */
    const bool waited_for = judging->mean_waiting >= (judging->most_work - judging->mean_work) / 2;
    if (lost >= least && waited_for)
        add_delay(judging, lost);
    else if (lost >= least)
        add_unawaited(judging);
    else if (judging->mean_waiting >= least)
        add(judging, FINDING_UNKNOWN,
            evidence_printf(out,
                            "The work is even in sum, yet %.0f%% of the time goes into "
                            "communication or waiting, and a profile cannot show why.",
                            100 * judging->mean_waiting / judging->runtime));
    else
        add(judging, FINDING_NONE,
            evidence_printf(out,
                            "Nobody holds the job up: neither uneven work nor waiting costs a "
                            "twentieth of the run's %s.",
                            say_time(judging, judging->runtime)));
}

int profile_evidence(const struct profile *profile, struct evidence *out, struct error *err)
{
    struct judging judging = {profile, profile_main_metric(profile), out};
    if (judging.metric && (metric_seconds(judging.metric) > 0 || judging.metric->time_samples)) {
        hotspots_find(profile, judging.metric, NULL, &judging.spots);
        measure(&judging);
    }
    if (problems_count(&profile->problems, SEVERITY_UNFINISHED))
        add(&judging, FINDING_UNKNOWN,
            "The run is unfinished, so the sums in its profiles cannot be compared.");
    else if (!(judging.runtime > 0))
        add(&judging, FINDING_UNKNOWN,
            "The profile measures no time, so it cannot show who is late.");
    else if (judging.loads.count < 2)
        add(&judging, FINDING_UNKNOWN,
            "The profile has one busy worker, and nobody to compare it with.");
    else if (judging.metric->time_samples && !(judging.spots.waiting > 0))
        add(&judging, FINDING_UNKNOWN,
            "No sample is in MPI or another known wait, so work cannot be told from waiting.");
    else
        judge(&judging);
    free(judging.loads.items);
    return evidence_check(out, err);
}
