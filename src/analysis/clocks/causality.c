#include "analysis/clocks/causality.h"

#include "analysis/clocks/bounds.h"
#include "base/number.h"

#include <stdlib.h>

enum {
    MOST_SEARCHES = 4, /* for bounds; each reads all messages */
    /* Relaxation may always take so many rounds, and more until it has looked at so many bounds. */
    LEAST_ROUNDS = 256,
    MOST_LOOKS = 1 << 28
};

struct solver {
    const struct clocks *clocks;
    const uint32_t *anchors;
    struct bounds bounds;
    int64_t *shifts; /* by rank */
    int64_t *moves;  /* by anchor: what is added to the shifts of all its ranks */
};

/* Puts the receiver's shift at least `lead` above the sender's, if it may. True if one moved. */
typedef bool mover(const struct solver *solver, const struct bound *bound, int64_t lead);

static bool move_unplaced_sender(const struct solver *solver, const struct bound *bound,
                                 int64_t lead)
{
    int64_t *shifts = solver->shifts;
    const int64_t most = subtract_saturating(shifts[bound->receiver], lead);
    if (solver->clocks->ranks[bound->sender].source != CLOCK_NONE || shifts[bound->sender] <= most)
        return false;
    shifts[bound->sender] = most;
    return true;
}

static bool move_receivers_anchor(const struct solver *solver, const struct bound *bound,
                                  int64_t lead)
{
    const uint32_t from = solver->anchors[bound->sender], to = solver->anchors[bound->receiver];
    const int64_t lack = subtract_saturating(add_saturating(solver->shifts[bound->sender], lead),
                                             solver->shifts[bound->receiver]);
    const int64_t least = add_saturating(solver->moves[from], lack);
    if (from == to || solver->moves[to] >= least)
        return false;
    solver->moves[to] = least;
    return true;
}

static bool move_receiver(const struct solver *solver, const struct bound *bound, int64_t lead)
{
    const int64_t least = add_saturating(solver->shifts[bound->sender], lead);
    if (solver->shifts[bound->receiver] >= least)
        return false;
    solver->shifts[bound->receiver] = least;
    return true;
}

/* Bellman and Ford's relaxation, sweeping both ways in turn. False if it does not come to rest. */
static bool relax(const struct solver *solver, mover *move, int64_t margin)
{
    const size_t count = solver->bounds.count;
    const size_t most_rounds =
        MIN(solver->clocks->rank_count, LEAST_ROUNDS + MOST_LOOKS / (count + 1));
    for (size_t round = 0; round <= most_rounds; round++) {
        bool moved = false;
        for (size_t i = 0; i < count; i++) {
            const struct bound *bound = &solver->bounds.items[round % 2 ? count - 1 - i : i];
            moved |= move(solver, bound, subtract_saturating(margin, bound->fastest));
        }
        if (!moved)
            return true;
    }
    return false;
}

static void reset(const struct solver *solver)
{
    for (size_t i = 0; i < solver->clocks->rank_count; i++) {
        solver->shifts[i] = solver->clocks->ranks[i].shift;
        solver->moves[i] = 0;
    }
}

/*
 * Finds shifts by which each message takes at least `margin` ticks. False if the bounds contradict
 * each other. Ranks with no other evidence give way first, or one whose clock is far ahead would
 * drag its receivers away from the ranks that they are known to agree with. For the same reason the
 * ranks of one anchor move together before any moves alone.
 */
static bool solve(const struct solver *solver, int64_t margin)
{
    reset(solver);
    if (!relax(solver, move_unplaced_sender, margin))
        return false;
    if (relax(solver, move_receivers_anchor, margin))
        for (size_t i = 0; i < solver->clocks->rank_count; i++)
            solver->shifts[i] =
                add_saturating(solver->shifts[i], solver->moves[solver->anchors[i]]);
    return relax(solver, move_receiver, margin);
}

static void apply(const struct solver *solver, struct clocks *clocks)
{
    /* Only the differences matter, so the best-placed rank keeps its clock. */
    size_t best = 0;
    for (size_t i = 0; i < clocks->rank_count; i++)
        best = clocks->ranks[i].source < clocks->ranks[best].source ? i : best;
    const int64_t moved = subtract_saturating(solver->shifts[best], clocks->ranks[best].shift);
    for (size_t i = 0; i < solver->bounds.count; i++) {
        const uint32_t ends[] = {solver->bounds.items[i].sender, solver->bounds.items[i].receiver};
        for (size_t j = 0; j < COUNT_OF(ends); j++)
            clocks->ranks[ends[j]].source = MIN(clocks->ranks[ends[j]].source, CLOCK_MESSAGES);
    }
    for (size_t i = 0; i < clocks->rank_count; i++)
        if (clocks->ranks[i].source != CLOCK_NONE)
            clocks->ranks[i].shift = subtract_saturating(solver->shifts[i], moved);
}

static bool all_hold(const struct solver *solver, int64_t margin)
{
    for (size_t i = 0; i < solver->bounds.count; i++) {
        const struct bound *bound = &solver->bounds.items[i];
        if (add_saturating(bound->fastest, solver->shifts[bound->receiver]) <
            add_saturating(margin, solver->shifts[bound->sender]))
            return false;
    }
    return true;
}

/* 1 with the shifts in the solver, or 0 if there are none that will do. */
static int find_shifts(struct solver *solver, struct env *env, const struct calls *calls,
                       const struct rank_workers *ranks, struct error *err)
{
    /* Within one tick the merge might put a receive first, so leave one if there is room. */
    int64_t margin = 1;
    reset(solver);
    for (unsigned search = 0; search < MOST_SEARCHES && !solver->bounds.complete; search++) {
        if (bounds_find(&solver->bounds, env, calls, ranks, solver->shifts,
                        solver->clocks->rank_count, err) < 0)
            return error_code(err);
        if (all_hold(solver, margin))
            break;
        while (!solve(solver, margin))
            if (margin-- == 0)
                return 0;
    }
    return solver->bounds.count != 0;
}

int causality_enforce(struct env *env, const struct calls *calls, const struct rank_workers *ranks,
                      struct clocks *clocks, const uint32_t *anchors, struct error *err)
{
    struct solver solver = {clocks, anchors};
    solver.shifts = array_new(clocks->rank_count, sizeof *solver.shifts);
    solver.moves = array_new(clocks->rank_count, sizeof *solver.moves);
    const int found = solver.shifts && solver.moves ? find_shifts(&solver, env, calls, ranks, err)
                                                    : FAIL_MEMORY(err);
    if (found > 0)
        apply(&solver, clocks);
    free(solver.shifts);
    free(solver.moves);
    free(solver.bounds.items);
    return MIN(found, 0);
}
