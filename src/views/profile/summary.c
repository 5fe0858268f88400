/* summary.txt: on one screen, where the time goes, what is imbalanced, and who is the straggler. */
#include "analysis/profile/findings.h"
#include "analysis/profile/hotspots.h"
#include "views/check/problems.h"
#include "views/profile/views.h"
#include "views/table/text.h"

#include <math.h>

enum {
    NAME_WIDTH = 52, /* lines stay within 100 columns */
    LONGEST_CAUSE = 400,
    SHORT_LIST = 5
};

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
               human_amount(metric, spots->busy_total).text, busy, plural(busy),
               profile->rank_count, plural(profile->rank_count));
    if (spots->waiting > 0)
        buf_printf(out, ", %.1f%% of it in %s or waiting",
                   percent(spots->waiting, spots->busy_total), profile_library(profile));
    buf_text(out, ".\n");
    if (spots->idle_workers)
        buf_printf(out,
                   "Apart from that: %s in %zu idle thread%s of %sa profiler (see workers.tsv).\n",
                   human_amount(metric, spots->idle_total).text, spots->idle_workers,
                   plural(spots->idle_workers), profile->of_framework ? "" : "MPI or ");
}

/* Where the diagnosis finds extra work on many ranks, the one with the most is no straggler. */
static void write_label(const struct profile *profile, const struct metric *metric, struct buf *out)
{
    struct evidence evidence;
    struct error err = {0};
    evidence_init(&evidence);
    out->failed |= profile_evidence(profile, &evidence, &err) < 0;
    const struct finding *found = evidence.findings.count ? evidence.findings.items : NULL;
    if (metric == profile_main_metric(profile) && found && found->kind == FINDING_IMBALANCE &&
        ranges_size(&found->ranks) > 1) {
        buf_char(out, '\n');
        name_within(out, str_of(found->text), LONGEST_CAUSE);
        buf_text(out, "\nBusiest:");
    } else {
        buf_text(out, "\nStraggler:");
    }
    evidence_release(&evidence);
}

static void write_straggler(const struct profile *profile, const struct metric *metric,
                            const struct hotspots *spots, struct buf *out)
{
    const struct straggler *straggler = &spots->straggler;
    const char *peer = spots->by_rank ? "rank" : "thread";
    if (straggler->notable) {
        write_label(profile, metric, out);
        buf_printf(out, " %s %s, with %s outside %s and waiting", peer,
                   hotspots_peer_name(spots, straggler->worker).text,
                   human_amount(metric, straggler->work).text, profile_library(profile));
        buf_printf(out, ", %.0f%% above the mean of %s.\n",
                   percent(straggler->work - straggler->mean_work, straggler->mean_work),
                   human_amount(metric, straggler->mean_work).text);
    } else if (straggler->named) {
        buf_printf(out, "\nNo one %s stands out: each has %s to %s outside %s and waiting.\n", peer,
                   human_amount(metric, straggler->least_work).text,
                   human_amount(metric, straggler->work).text, profile_library(profile));
    } else if (spots->unfinished) {
        buf_text(out, "\nNo straggler or imbalance is named, because the run is unfinished.\n");
    }
}

/* The rank with the most work need not be one that others wait for. */
static bool contradicts(const struct hotspots *spots, const struct finding *cause)
{
    return cause && spots->straggler.notable && spots->by_rank &&
           !(cause->kind == FINDING_STRAGGLER &&
             ranges_contain(&cause->ranks, spots->straggler.worker.rank));
}

static void write_spots(const struct metric *metric, const char *title, const struct hotspot *spots,
                        size_t count, struct buf *out)
{
    if (!count)
        return;
    const struct text_column columns[] = {
        {{"share", COLUMN_REAL}, 7, 0, {UNIT_SHARE}},
        {{"exclusive", COLUMN_REAL}, 10, 1, metric_unit(metric)},
        {{"inclusive", COLUMN_REAL}, 10, 1, metric_unit(metric)},
        {{isnan(spots->calls) ? "" : "calls", COLUMN_REAL}, 9, 1, {.aligned = true}},
        {{"function"}, 0, 2, .longest = NAME_WIDTH}};
    buf_printf(out, "\n%s\n", title);
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (const struct hotspot *spot = spots; spot < spots + count; spot++) {
        table_real(table, spot->share);
        table_real(table, spot->exclusive);
        table_real(table, spot->inclusive);
        table_real(table, spot->calls);
        table_str(table, function_label(spot->function));
        table_end_row(table);
    }
    text_table_end(&text);
}

static void write_uneven(const struct metric *metric, const struct hotspots *spots, struct buf *out)
{
    const char *peer = spots->by_rank ? "rank" : "thread";
    if (!spots->uneven_count) {
        buf_printf(out, "\nNo function that matters is imbalanced over %ss.\n", peer);
        return;
    }
    buf_printf(out, "\nMost imbalanced over %ss, by how far the max is above the mean\n", peer);
    const struct text_column columns[] = {{{"above"}, 7},
                                          {{"max", COLUMN_REAL}, 10, 1, metric_unit(metric)},
                                          {{"mean", COLUMN_REAL}, 10, 1, metric_unit(metric)},
                                          {{peer}, 9, 1},
                                          {{"function"}, 0, 2, .longest = NAME_WIDTH}};
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < MIN(spots->uneven_count, SHORT_LIST); i++) {
        const struct hotspot *spot = &spots->uneven[i];
        table_text(table,
                   human_printf("%.0f%%", percent(spot->peak - spot->mean, spot->mean)).text);
        table_real(table, spot->peak);
        table_real(table, spot->mean);
        table_text(table, hotspots_peer_name(spots, spot->peak_worker).text);
        table_str(table, function_label(spot->function));
        table_end_row(table);
    }
    text_table_end(&text);
}

int metric_summary(const struct profile *profile, const struct metric *metric,
                   const struct finding *cause, struct buf *out, struct error *err)
{
    struct hotspots spots;
    hotspots_find(profile, metric, NULL, &spots);
    problems_banner(&profile->problems, out);
    if (cause) {
        name_within(out, str_of(cause->text), LONGEST_CAUSE);
        buf_text(out, "\n\n");
    }
    write_totals(profile, metric, &spots, out);
    if (!contradicts(&spots, cause))
        write_straggler(profile, metric, &spots, out);
    write_spots(metric, "Top functions, summed over workers", spots.top, spots.top_count, out);
    write_spots(metric, "Within those: samples, call sites and parameters", spots.details,
                MIN(spots.detail_count, SHORT_LIST), out);
    if (spots.compared)
        write_uneven(metric, &spots, out);
    if (profile->remarks.size) {
        buf_char(out, '\n');
        buf_str_add(out, buf_str(&profile->remarks));
    }
    return buf_check(out, err);
}
