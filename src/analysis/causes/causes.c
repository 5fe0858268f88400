#include "analysis/causes/causes.h"

#include "analysis/causes/delays.h"
#include "analysis/causes/findings.h"

#include <assert.h>
#include <stdlib.h>

enum {
    COST_OF_ROW = 160, /* with its share of an array and a map that have doubled */
    LEAST_ROWS = 1 << 16
};

struct tally {
    struct causes *causes;
    struct map rows; /* from worker << 32 | site to an index + 1 */
    size_t most_rows;
};

/* When the table is full, a new site's cost goes to the nearest caller that has a row. */
static int add_charge(void *arg, const struct charge *charge, struct error *err)
{
    struct tally *tally = arg;
    struct causes *causes = tally->causes;
    const uint64_t worker = (uint64_t)charge->worker << 32;
    uint32_t site = charge->site;
    while (causes->costs.count >= tally->most_rows && site != SITE_ROOT &&
           !map_find(&tally->rows, worker | site))
        site = causes->sites.items[site].parent;
    uint64_t *row = map_put(&tally->rows, worker | site);
    if (!row || (!*row && !ARRAY_PUSH(&causes->costs, (struct cause){charge->worker, site})))
        return FAIL_MEMORY(err);
    *row = *row ? *row : causes->costs.count;
    causes->costs.items[*row - 1].short_term += charge->short_term;
    causes->costs.items[*row - 1].long_term += charge->long_term;
    causes->costs.items[*row - 1].loss += charge->loss;
    return 0;
}

static int sum_charges(struct causes *causes, size_t memory, struct error *err)
{
    struct tally tally = {causes, .most_rows = MAX(memory / 2 / COST_OF_ROW, LEAST_ROWS)};
    const int status = causes_visit(causes, add_charge, &tally, err);
    map_release(&tally.rows);
    return status;
}

static int by_place(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return a->worker != b->worker ? COMPARE(a->worker, b->worker) : COMPARE(a->site, b->site);
}

static int largest_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    const int order = COMPARE(b->short_term + b->long_term, a->short_term + a->long_term);
    return order ? order : by_place(a, b);
}

static void merge_gaps(struct causes *causes)
{
    struct cause *const rows = causes->costs.items;
    for (size_t i = 0; i < causes->costs.count; i++)
        rows[i].site = causes->sites.items[rows[i].site].path;
    array_sort(rows, causes->costs.count, sizeof *rows, by_place);
    size_t kept = 0;
    for (size_t i = 0; i < causes->costs.count; i++) {
        if (kept && by_place(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1].short_term += rows[i].short_term;
            rows[kept - 1].long_term += rows[i].long_term;
            rows[kept - 1].loss += rows[i].loss;
        } else {
            rows[kept++] = rows[i];
        }
    }
    causes->costs.count = kept;
    array_sort(rows, kept, sizeof *rows, largest_first);
}

static bool list_members(struct ranges *members, const struct measured_run *run, uint32_t group)
{
    const struct trace *trace = run->timeline->trace;
    const struct communicator *named = group ? &trace->communicators.items[group - 1] : NULL;
    for (size_t i = 0; i < (named ? named->count : run->rank_count); i++) {
        const uint32_t rank = named ? trace->members.items[named->first + i]
                                    : trace->workers[run->ranks[i].worker].id.rank;
        if (selection_has_rank(&run->timeline->selection, rank) && !ranges_add(members, rank, rank))
            return false;
    }
    return true;
}

static int keep_collectives(struct causes *causes, const struct measured_run *run,
                            struct error *err)
{
    while (causes->groups.count <= causes->trace->communicators.count)
        if (!ARRAY_PUSH(&causes->groups, (struct ranges){0}))
            return FAIL_MEMORY(err);
    struct collective_row row;
    int status;
    for (; (status = sync_log_next_row(run->syncs, &row, err)) > 0; causes->collective_count++) {
        assert(row.group < causes->groups.count);
        struct ranges *members = &causes->groups.items[row.group];
        if (!members->count && !list_members(members, run, row.group))
            return FAIL_MEMORY(err);
        if (scratch_add(&causes->collectives, &row, sizeof row, err) < 0)
            return error_code(err);
    }
    return status;
}

int causes_find(struct causes *causes, const struct measured_run *run, struct error *err)
{
    causes->trace = run->timeline->trace;
    evidence_init(&causes->evidence);
    if (!sites_init(&causes->sites, causes->trace))
        return FAIL_MEMORY(err);
    if (sync_log_finish(run->syncs, err) < 0 || delays_find(causes, run, err) < 0 ||
        keep_collectives(causes, run, err) < 0 ||
        sum_charges(causes, env_memory_for_results(run->timeline->scope.env), err) < 0 ||
        findings_add(causes, run, err) < 0)
        return error_code(err);
    merge_gaps(causes);
    return 0;
}

size_t causes_cost(const struct causes *causes)
{
    return sites_cost(&causes->sites) + causes->costs.capacity * sizeof *causes->costs.items +
           causes->evidence.arena.cost + scratch_cost(&causes->delays) +
           scratch_cost(&causes->collectives);
}

void causes_release(struct causes *causes)
{
    sites_release(&causes->sites);
    free(causes->costs.items);
    evidence_release(&causes->evidence);
    scratch_release(&causes->delays);
    scratch_release(&causes->collectives);
    for (size_t i = 0; i < causes->groups.count; i++)
        ranges_release(&causes->groups.items[i]);
    free(causes->groups.items);
}

int causes_read_collectives(const struct causes *causes, uint64_t first, size_t count,
                            struct collective_row *rows, struct error *err)
{
    assert(first + count <= causes->collective_count);
    return scratch_read(&causes->collectives, rows, count * sizeof *rows, first * sizeof *rows,
                        err);
}
