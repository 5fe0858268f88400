/*
 * Ranks without a profile. pprof stops at the first without a word; here the ranks behind it count,
 * and the gap is named. TAU writes a profile at exit, so a rank that was killed has none, and only
 * its trace can show that.
 */
#include "formats/tau/find.h"
#include "formats/tau/profile/read.h"
#include "formats/tau/ranks.h"
#include "formats/tau/trace/catalog.h"

/* The selected ranks that have a trace and no profile. */
struct unprofiled {
    struct ranges stopped; /* those whose trace is unfinished */
    uint32_t end;          /* the highest of them all + 1 */
};

static bool lacks_profile(const struct scope *scope, const struct ranges *present, uint32_t rank)
{
    return selection_has_rank(scope->selection, rank) && !ranges_contain(present, rank);
}

static int find_unprofiled(const struct scope *scope, const struct ranges *present,
                           struct unprofiled *out, struct error *err)
{
    for (size_t i = 0; i < scope->run->input_count; i++) {
        struct worker worker;
        if (tau_parse_name(scope->run->inputs[i].name, "tautrace.", ".trc", &worker) &&
            lacks_profile(scope, present, worker.rank))
            out->end = MAX(out->end, worker.rank + 1);
    }
    if (!out->end)
        return 0; /* the usual case, told by names alone */

    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    int result = catalog ? 0 : error_code(err);
    for (size_t i = 0; result == 0 && i < catalog->files.count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        const uint32_t rank = file->worker.rank;
        if (file->readable && !file->finished && lacks_profile(scope, present, rank) &&
            !ranges_add(&out->stopped, rank, rank))
            result = FAIL_MEMORY(err);
    }
    memo_put(catalog);
    return result;
}

static void report(struct profile *profile, enum severity severity, const char *file,
                   const struct ranges *ranks, const char *why)
{
    if (!ranks->count)
        return;
    struct buf list = {0};
    tau_name_ranks(ranks, ALL_RANGES, &list);
    problems_add(&profile->problems, severity, file, NOWHERE, "there is no profile of %s%s",
                 buf_cstr(&list), why);
    profile->problems.failed |= list.failed;
    buf_release(&list);
    /* Graver problems open the summary by themselves. */
    if (severity == SEVERITY_NOTE) {
        buf_text(&profile->remarks, "There is no profile of ");
        tau_name_ranks(ranks, FEW_RANGES, &profile->remarks);
        buf_text(&profile->remarks, ".\n");
    }
}

/* The ranks that are neither present nor known to have stopped. False if memory is out. */
static bool find_missing(const struct ranges *present, const struct unprofiled *unprofiled,
                         struct ranges *missing)
{
    const struct ranges *const parts[] = {present, &unprofiled->stopped};
    struct ranges known = {0};
    bool ok = true;
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (size_t i = 0; ok && i < parts[part]->count; i++)
            ok = ranges_add(&known, parts[part]->items[i].first, parts[part]->items[i].last);
    ok = ok && ranges_gaps(&known, unprofiled->end, missing);
    ranges_release(&known);
    return ok;
}

int tau_profile_find_gaps(const struct scope *scope, const struct ranges *present,
                          const struct run_input *merged, struct profile *profile,
                          struct error *err)
{
    struct unprofiled unprofiled = {0};
    struct ranges missing = {0};
    int result = find_unprofiled(scope, present, &unprofiled, err);
    if (result == 0 && !(scope->selection->given & SELECT_RANKS) &&
        !find_missing(present, &unprofiled, &missing))
        result = FAIL_MEMORY(err);

    const char *file = merged ? merged->file.path : scope->run->directory;
    report(profile, SEVERITY_UNFINISHED, file, &unprofiled.stopped, ", whose trace is unfinished");
    /* Rank 0 is written last, so a merged file without it was cut between two threads. */
    const bool cut = merged && ranges_contain(&missing, 0);
    report(profile, cut ? SEVERITY_UNFINISHED : SEVERITY_NOTE, file, &missing, "");
    ranges_release(&unprofiled.stopped);
    ranges_release(&missing);
    return result;
}
