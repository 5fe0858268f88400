/* summary.txt: on one screen, where the time goes, what is imbalanced, and who is the straggler. */
#include "analysis/profile/hotspots.h"
#include "views/output/amount.h"
#include "views/profile/views.h"

#include <math.h>

enum {
    NAME_WIDTH = 52, /* lines stay within 100 columns */
    SHORT_LIST = 5
};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void write_totals(const struct profile *profile, const struct metric *metric,
                         const struct hotspots *spots, struct buf *out)
{
    const size_t busy = profile->workers.count - spots->idle_workers;
    metric_title(out, metric);
    buf_printf(out, ": %s over %zu worker%s in %zu rank%s",
               amount_of(metric, spots->busy_total).text, busy, plural(busy), profile->rank_count,
               plural(profile->rank_count));
    if (spots->waiting > 0)
        buf_printf(out, ", %.1f%% of it in MPI or waiting",
                   percent(spots->waiting, spots->busy_total));
    buf_text(out, ".\n");
    if (spots->idle_workers)
        buf_printf(
            out,
            "Apart from that: %s in %zu idle thread%s of MPI or a profiler (see workers.tsv).\n",
            amount_of(metric, spots->idle_total).text, spots->idle_workers,
            plural(spots->idle_workers));
}

static void write_straggler(const struct metric *metric, const struct hotspots *spots,
                            struct buf *out)
{
    const struct straggler *straggler = &spots->straggler;
    if (straggler->named) {
        buf_printf(out, "\nStraggler: %s %s, with %s outside MPI and waiting",
                   spots->by_rank ? "rank" : "thread",
                   hotspots_peer_name(spots, straggler->worker).text,
                   amount_of(metric, straggler->work).text);
        buf_printf(out, ", %.0f%% above the mean of %s.\n",
                   percent(straggler->work - straggler->mean_work, straggler->mean_work),
                   amount_of(metric, straggler->mean_work).text);
    } else if (spots->unfinished) {
        buf_text(out, "\nNo straggler or imbalance is named, because the run is unfinished.\n");
    }
}

static void write_spots(const struct metric *metric, const char *title, const struct hotspot *spots,
                        size_t count, struct buf *out)
{
    if (!count)
        return;
    buf_printf(out, "\n%s\n%7s %10s %10s %9s  %s\n", title, "share", "exclusive", "inclusive",
               isnan(spots->calls) ? "" : "calls", "function");
    for (const struct hotspot *spot = spots; spot < spots + count; spot++) {
        buf_printf(out, "%6.1f%% %10s %10s %9s  ", 100 * spot->share,
                   amount_of(metric, spot->exclusive).text, amount_of(metric, spot->inclusive).text,
                   isnan(spot->calls) ? "" : amount_of_count(spot->calls).text);
        name_within(out, function_label(spot->function), NAME_WIDTH);
        buf_char(out, '\n');
    }
}

static void write_uneven(const struct metric *metric, const struct hotspots *spots, struct buf *out)
{
    const char *peer = spots->by_rank ? "rank" : "thread";
    if (!spots->uneven_count) {
        buf_printf(out, "\nNo function that matters is imbalanced over %ss.\n", peer);
        return;
    }
    buf_printf(out, "\nMost imbalanced over %ss, by how far the max is above the mean\n", peer);
    buf_printf(out, "%7s %10s %10s %9s  %s\n", "above", "max", "mean", peer, "function");
    for (size_t i = 0; i < MIN(spots->uneven_count, SHORT_LIST); i++) {
        const struct hotspot *spot = &spots->uneven[i];
        buf_printf(out, "%6.0f%% %10s %10s %9s  ", percent(spot->peak - spot->mean, spot->mean),
                   amount_of(metric, spot->peak).text, amount_of(metric, spot->mean).text,
                   hotspots_peer_name(spots, spot->peak_worker).text);
        name_within(out, function_label(spot->function), NAME_WIDTH);
        buf_char(out, '\n');
    }
}

int metric_summary(const struct profile *profile, const struct metric *metric, struct buf *out,
                   struct error *err)
{
    struct hotspots spots;
    hotspots_find(profile, metric, &spots);
    problems_banner(&profile->problems, out);
    write_totals(profile, metric, &spots, out);
    write_straggler(metric, &spots, out);
    write_spots(metric, "Top functions, summed over workers", spots.top, spots.top_count, out);
    write_spots(metric, "Within those: samples, call sites and parameters", spots.details,
                MIN(spots.detail_count, SHORT_LIST), out);
    const bool several = spots.by_rank || profile->workers.count - spots.idle_workers > 1;
    if (spots.top_count && several && !spots.unfinished)
        write_uneven(metric, &spots, out);
    if (profile->remarks.size) {
        buf_char(out, '\n');
        buf_str_add(out, buf_str(&profile->remarks));
    }
    return buf_check(out, err);
}
