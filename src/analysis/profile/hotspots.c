#include "analysis/profile/hotspots.h"

#include <math.h>

/* A function counts as uneven if its peak is this far above its mean, and above a peer's total. */
#define LEAST_IMBALANCE 0.05
#define LEAST_EXCESS 0.005

/* A straggler that is less far above the mean is not worth a verdict. */
#define NOTABLE_EXCESS 0.05

/* Nor is one if over a quarter of its peers have this part of its lead over the one with least. */
#define AS_SLOW 0.75

int function_compare(const struct function_spec *a, const struct function_spec *b)
{
    int order = str_compare(a->name, b->name);
    if (!order)
        order = str_compare(a->module, b->module);
    if (!order)
        order = str_compare(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

double function_imbalance(const struct profile *profile, const struct function_cost *cost)
{
    if (cost->exclusive <= 0)
        return NAN;
    const double peak = profile_peak(profile, &cost->all).value;
    return fmax(peak * (double)profile_peers(profile) / cost->exclusive - 1, 0);
}

static int preference(const struct metric *metric)
{
    enum {
        WALL_CLOCK = 1 << 0,
        ANY_TIME = 1 << 1,
        NOT_EMPTY = 1 << 2
    };
    return (metric->total != 0 ? NOT_EMPTY : 0) | (metric_seconds(metric) != 0 ? ANY_TIME : 0) |
           (metric->wall_clock ? WALL_CLOCK : 0);
}

const struct metric *profile_main_metric(const struct profile *profile)
{
    const struct metric *best = NULL;
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (!best || preference(&profile->metrics.items[i]) > preference(best))
            best = &profile->metrics.items[i];
    return best;
}

struct worker_name hotspots_peer_name(const struct hotspots *spots, struct worker worker)
{
    return worker_name(spots->by_rank ? (struct worker){worker.rank, NO_THREAD, 0} : worker);
}

static double by_exclusive(const struct hotspot *spot)
{
    return spot->exclusive;
}

static double by_excess(const struct hotspot *spot)
{
    return spot->peak - spot->mean;
}

/* Keeps the MOST_HOTSPOTS with the largest scores, in order. */
static void offer(struct hotspot *list, size_t *count, const struct hotspot *spot,
                  double (*score)(const struct hotspot *))
{
    size_t at = *count;
    while (at > 0 && (score(spot) != score(&list[at - 1])
                          ? score(spot) > score(&list[at - 1])
                          : function_compare(spot->function, list[at - 1].function) < 0))
        at--;
    if (at == MOST_HOTSPOTS)
        return;
    *count = MIN(*count + 1, MOST_HOTSPOTS);
    memmove(&list[at + 1], &list[at], (*count - 1 - at) * sizeof *list);
    list[at] = *spot;
}

static void find_functions(const struct profile *profile, const struct metric *metric,
                           struct hotspots *out)
{
    const double peers = (double)(profile_peers(profile) - (out->by_rank ? 0 : out->idle_workers));
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct function_cost *cost = &metric->functions.items[i];
        const double exclusive = cost->exclusive - cost->idle_exclusive;
        const struct peak peak = profile_peak(profile, &cost->busy);
        const struct hotspot spot = {.function = profile_function(profile, cost->function),
                                     .calls = profile->counts_calls ? cost->calls - cost->idle_calls
                                                                    : NAN,
                                     .exclusive = exclusive,
                                     .inclusive = cost->inclusive - cost->idle_inclusive,
                                     .share = out->busy_total > 0 ? exclusive / out->busy_total : 0,
                                     .mean = exclusive / peers,
                                     .peak = peak.value,
                                     .peak_worker = profile->workers.items[peak.worker].id};
        if (!(exclusive > 0))
            continue;
        if (spot.function->overlaps) {
            offer(out->details, &out->detail_count, &spot, by_exclusive);
            continue;
        }
        offer(out->top, &out->top_count, &spot, by_exclusive);
        if (!out->unfinished && !is_outside_run(spot.function->call.kind) &&
            by_excess(&spot) > LEAST_IMBALANCE * spot.mean &&
            by_excess(&spot) > LEAST_EXCESS * out->busy_total / peers)
            offer(out->uneven, &out->uneven_count, &spot, by_excess);
    }
}

/* A rank, or a thread if there is one rank. A zeroed one stands before the first. */
struct peer {
    size_t first, end; /* its workers */
    double work;
};

/* Passes over those that have only idle workers. False after the last. */
static bool next_peer(const struct profile *profile, const struct metric *metric, struct peer *peer)
{
    const struct merged_worker *workers = profile->workers.items;
    bool busy = false;
    while (!busy && peer->end < profile->workers.count) {
        *peer = (struct peer){peer->end, peer->end};
        do {
            const struct worker_cost cost = metric_worker(metric, peer->end);
            peer->work += workers[peer->end].idle ? 0 : cost.total - cost.waiting;
            busy |= !workers[peer->end++].idle;
        } while (profile_compares_ranks(profile) && peer->end < profile->workers.count &&
                 workers[peer->end].id.rank == workers[peer->first].id.rank);
    }
    return busy;
}

static void find_straggler(const struct profile *profile, const struct metric *metric,
                           struct hotspots *out)
{
    struct straggler *best = &out->straggler;
    size_t peers = 0, as_slow = 0;
    for (struct peer peer = {0}; next_peer(profile, metric, &peer); peers++) {
        const struct worker id = profile->workers.items[peer.first].id;
        if (!peers || peer.work > best->work ||
            (peer.work == best->work && worker_compare(id, best->worker) < 0)) {
            best->work = peer.work;
            best->worker = id;
        }
        best->least_work = peers ? fmin(best->least_work, peer.work) : peer.work;
        best->mean_work += peer.work;
    }
    best->mean_work /= (double)MAX(peers, 1);
    for (struct peer peer = {0}; next_peer(profile, metric, &peer);)
        as_slow += peer.work - best->least_work >= AS_SLOW * (best->work - best->least_work);
    best->named = !out->unfinished && peers > 1 && best->work > best->least_work;
    best->notable = best->named && best->work > best->mean_work * (1 + NOTABLE_EXCESS) &&
                    as_slow <= MAX(peers / 4, 1);
}

void hotspots_find(const struct profile *profile, const struct metric *metric,
                   const struct problems *others, struct hotspots *out)
{
    *out = (struct hotspots){.by_rank = profile_compares_ranks(profile)};
    out->unfinished = problems_count(&profile->problems, SEVERITY_UNFINISHED) ||
                      (others && problems_count(others, SEVERITY_UNFINISHED));
    for (size_t i = 0; i < profile->workers.count; i++) {
        const struct worker_cost cost = metric_worker(metric, i);
        if (profile->workers.items[i].idle) {
            out->idle_workers++;
            out->idle_total += cost.total;
        } else {
            out->busy_total += cost.total;
            out->waiting += cost.waiting;
        }
    }
    find_functions(profile, metric, out);
    find_straggler(profile, metric, out);
    out->compared =
        out->top_count && !out->unfinished &&
        (out->by_rank ? profile->rank_count : profile->workers.count - out->idle_workers) > 1;
}
