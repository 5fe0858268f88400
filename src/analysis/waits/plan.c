/* Which part of a trace is walked, and how often. */
#include "analysis/waits/walk.h"

#include "base/array.h"

static int walk_excerpt(struct walk *walk, const struct timeline *all,
                        const struct timeline *selected, const struct excerpt *excerpt,
                        struct error *err)
{
    for (unsigned fallbacks = excerpt->whole.fallbacks;;) {
        const int status = walk_once(walk, all, selected, excerpt, fallbacks, err);
        walk->excerpt = NULL;
        if (status < 0 || walk->wanted == fallbacks)
            return status;
        fallbacks = walk->wanted;
        walk_release(walk);
    }
}

/*
 * Teams of threads, periods without tracing, and the posts from which missing receive records are
 * inferred, last across the moments that are noted.
 */
static bool can_restart(const struct walk *walk)
{
    size_t followed = 0;
    for (size_t i = 0; i < walk->thread_count; i++)
        followed += walk_follows(walk, &walk->threads[i]);
    return followed == walk->rank_count && !walk->stats.entered[CALL_TRACING_OFF] &&
           !walk->stats.entered[CALL_TASK] && !(walk->fallbacks & FALLBACK_CENSUS);
}

static int walk_everything(struct walk *walk, const struct timeline *all,
                           const struct timeline *selected, struct error *err)
{
    if (walk_excerpt(walk, all, selected, &(struct excerpt){.stop = INT64_MAX}, err) < 0)
        return error_code(err);
    const struct whole_walk whole = {walk->stats, walk->fallbacks, can_restart(walk)};
    return restarts_finish(&walk->restarts, all, &whole, err);
}

/* Without the cache the whole run is walked first, so that the result is the same. */
static int find_excerpt(struct excerpt *excerpt, const struct timeline *all,
                        const struct timeline *selected, struct error *err)
{
    struct walk whole = {0};
    int status = 0;
    if (!restarts_load(&whole.restarts, all)) {
        restarts_release(&whole.restarts);
        status = walk_everything(&whole, all, all, err);
    }
    if (status == 0 &&
        !restarts_choose(&whole.restarts, selected->first_ns, walk_window_end(selected), excerpt))
        status = FAIL_MEMORY(err);
    walk_release(&whole);
    return status;
}

/* What the tracer records, and how well the clocks agree, is the same in every window. */
static void take_over(struct walk_stats *stats, const struct walk_stats *whole)
{
    memcpy(stats->with_records, whole->with_records, sizeof stats->with_records);
    stats->messages = whole->messages;
    stats->absent_peers = whole->absent_peers;
    stats->worst_clock_violation = MAX(stats->worst_clock_violation, whole->worst_clock_violation);
}

static int walk_window(struct walk *walk, const struct timeline *all,
                       const struct timeline *selected, struct error *err)
{
    struct excerpt excerpt = {0};
    int status = find_excerpt(&excerpt, all, selected, err);
    if (status == 0)
        status = walk_excerpt(walk, all, selected, &excerpt, err);
    take_over(&walk->stats, &excerpt.whole.stats);
    map_release(&excerpt.counts);
    return status;
}

int walk_run(struct walk *walk, const struct timeline *selected, struct error *err)
{
    *walk = (struct walk){0};
    const struct timeline *all = walk_timeline_from(selected, 0, err);
    if (!all)
        return error_code(err);
    const int status = selected->selection.given & SELECT_WINDOW && restarts_pay(all)
                           ? walk_window(walk, all, selected, err)
                           : walk_everything(walk, all, selected, err);
    memo_put(all);
    waits_sort(walk);
    return status;
}
