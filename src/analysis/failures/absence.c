#include "analysis/failures/absence.h"

#include "base/clock.h"
#include "base/hash.h"

enum {
    LONG_SILENCE = 20 /* times the usual pause between two lines */
};

struct search {
    struct absence *out;
    const struct roster *roster;
    struct map last, passed; /* signatures of lines, to how many of the waiting ranks have them */
    bool failed;
};

static const struct watchdog *watchdog_of(const struct roster_rank *rank)
{
    return rank->erred ? &rank->erred->watchdog : NULL;
}

static bool timed_out_in_collective(const struct roster_rank *rank)
{
    const struct watchdog *watchdog = watchdog_of(rank);
    return rank->outcome == RANK_VICTIM && watchdog && watchdog->operation &&
           !word_is_among(str_of(watchdog->operation), " send recv recvanysource coalesced ");
}

/* Members may differ in size where each sends or gets a share of its own. */
static uint64_t call_of(const struct watchdog *watchdog)
{
    const bool sized = word_is_among(str_of(watchdog->operation), " allreduce broadcast reduce ");
    return hash_u64(hash_text((uint64_t)watchdog->sequence, watchdog->operation),
                    sized ? (uint64_t)watchdog->elements : 0);
}

static uint64_t tally(struct search *search, struct map *map, uint64_t key)
{
    uint64_t *count = map_put(map, key);
    search->failed |= !count;
    return count ? ++*count : 0;
}

static void add_rank(struct search *search, struct ranges *ranks, uint32_t rank)
{
    search->failed |= !ranges_add(ranks, rank, rank);
}

static void find_awaited(struct search *search)
{
    struct map calls = {0};
    uint64_t most = 0;
    for (size_t i = 0; i < search->roster->ranks.count; i++) {
        const struct roster_rank *rank = &search->roster->ranks.items[i];
        if (!timed_out_in_collective(rank))
            continue;
        const uint64_t count = tally(search, &calls, call_of(watchdog_of(rank)));
        search->out->awaited = count > most ? watchdog_of(rank) : search->out->awaited;
        most = MAX(most, count);
    }
    map_release(&calls);
}

static bool is_same_group(const struct watchdog *a, const struct watchdog *b)
{
    return a->group == b->group || !a->group || !b->group;
}

/* A rank that only heard of the timeout says how far it is. */
static bool has_enqueued_awaited(const struct search *search, const struct roster_rank *rank)
{
    const struct watchdog *own = watchdog_of(rank), *awaited = search->out->awaited;
    return own && own->enqueued != NO_VALUE &&
           (awaited && is_same_group(own, awaited) ? own->enqueued >= awaited->sequence
                                                   : own->enqueued > own->completed);
}

static void find_waiting(struct search *search)
{
    for (size_t i = 0; i < search->roster->ranks.count; i++) {
        const struct roster_rank *rank = &search->roster->ranks.items[i];
        if (rank->outcome != RANK_VICTIM && !has_enqueued_awaited(search, rank))
            continue;
        add_rank(search, &search->out->waiting, rank->rank);
    }
}

/* Where no rank is known to wait, those that end with the commonest line stand in for them. */
static void assume_waiting(struct search *search)
{
    const struct roster *roster = search->roster;
    struct map endings = {0};
    uint64_t usual = 0;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct log_ending *log = roster->ranks.items[i].main;
        if (log && log->recent[0] &&
            2 * tally(search, &endings, log->recent[0]) > roster_size(roster))
            usual = log->recent[0];
    }
    for (size_t i = 0; usual && i < roster->ranks.count; i++)
        if (roster->ranks.items[i].main && roster->ranks.items[i].main->recent[0] == usual)
            add_rank(search, &search->out->waiting, roster->ranks.items[i].rank);
    map_release(&endings);
}

static void learn_lines(struct search *search)
{
    for (size_t i = 0; i < search->roster->ranks.count; i++) {
        const struct roster_rank *rank = &search->roster->ranks.items[i];
        if (!rank->main || !ranges_contain(&search->out->waiting, rank->rank))
            continue;
        for (size_t j = 0; j < RECENT_LINES && rank->main->recent[j]; j++)
            tally(search, j ? &search->passed : &search->last, rank->main->recent[j]);
    }
}

typedef bool rank_test(const struct search *search, const struct roster_rank *rank);

static bool is_any(const struct search *search, const struct roster_rank *rank)
{
    (void)search, (void)rank;
    return true;
}

static bool is_unenqueued(const struct search *search, const struct roster_rank *rank)
{
    const struct watchdog *own = watchdog_of(rank), *awaited = search->out->awaited;
    return own && awaited && own->enqueued != NO_VALUE && own->group == awaited->group;
}

static bool is_elsewhere(const struct search *search, const struct roster_rank *rank)
{
    return rank->main && rank->main->recent[0] && !map_find(&search->last, rank->main->recent[0]) &&
           !map_find(&search->last, rank->main->closing);
}

static bool is_behind(const struct search *search, const struct roster_rank *rank)
{
    return is_elsewhere(search, rank) && map_find(&search->passed, rank->main->recent[0]);
}

/* Makes the result those ranks that do not wait and pass the test. Returns how many they are. */
static uint64_t select_ranks(struct search *search, enum absence_reason reason, rank_test *test)
{
    struct absence *out = search->out;
    out->reason = reason;
    out->ranks.count = 0;
    for (size_t i = 0; i < search->roster->ranks.count; i++) {
        const struct roster_rank *rank = &search->roster->ranks.items[i];
        if (!ranges_contain(&out->waiting, rank->rank) && test(search, rank))
            add_rank(search, &out->ranks, rank->rank);
    }
    if (test == is_any)
        search->failed |= !ranges_join(&out->ranks, &search->roster->unlisted);
    return ranges_size(&out->ranks);
}

static bool find_accused(struct search *search)
{
    for (size_t i = 0; i < search->roster->ranks.count; i++) {
        const struct roster_rank *rank = &search->roster->ranks.items[i];
        if (rank->outcome != RANK_VICTIM || !rank->erred || !rank->erred->accused)
            continue;
        struct str list = str_of(rank->erred->accused);
        for (uint32_t first, last; phrase_take_ranks(&list, &first, &last);)
            if (first == last && !ranges_contain(&search->out->waiting, first))
                add_rank(search, &search->out->ranks, first);
    }
    search->out->reason = ABSENCE_ACCUSED;
    return search->out->ranks.count > 0;
}

/* All ranks timed out. The few that did so in another call than most are at fault. */
static void compare_calls(struct search *search)
{
    struct absence *out = search->out;
    const struct roster *roster = search->roster;
    bool comparable = out->awaited;
    for (size_t i = 0; comparable && i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        const struct watchdog *own = watchdog_of(rank);
        if (!timed_out_in_collective(rank) || call_of(own) == call_of(out->awaited))
            continue;
        comparable = is_same_group(own, out->awaited) && own->sequence <= out->awaited->sequence &&
                     (!out->odd || own->sequence == out->odd->sequence);
        out->odd = out->odd ? out->odd : own;
        add_rank(search, &out->ranks, rank->rank);
    }
    if (comparable && out->odd && 2 * ranges_size(&out->ranks) < roster->counts[RANK_VICTIM]) {
        out->reason = out->odd->sequence == out->awaited->sequence ? ABSENCE_OTHER_CALL
                                                                   : ABSENCE_EARLIER_CALL;
    } else {
        out->reason = ABSENCE_UNCLEAR;
        out->ranks.count = 0;
    }
}

static bool timed_out_in_call(const struct roster_rank *rank)
{
    return rank->error.kind == PHRASE_TIMEOUT && rank->error.place.call[0] &&
           !word_is_among(str_of(rank->error.place.call), " send recv ");
}

static bool is_same_call(const struct roster_rank *a, const struct roster_rank *b)
{
    return strcmp(a->error.place.call, b->error.place.call) == 0;
}

/* All ranks timed out, and gloo numbers nothing. Two of any three are among the many. */
static void compare_places(struct search *search)
{
    const struct roster_rank *ranks = search->roster->ranks.items, *odd = NULL;
    const size_t count = search->roster->ranks.count;
    if (count < 3)
        return;
    const struct roster_rank *usual = is_same_call(&ranks[0], &ranks[1]) ? &ranks[0] : &ranks[2];
    for (const struct roster_rank *rank = ranks; rank < ranks + count; rank++) {
        const bool alike = is_same_call(rank, usual);
        if (!timed_out_in_call(rank) ||
            (alike ? rank->error.place.line != usual->error.place.line : odd != NULL))
            return;
        odd = alike ? odd : rank;
    }
    if (odd) {
        search->out->reason = ABSENCE_OTHER_PLACE;
        add_rank(search, &search->out->ranks, odd->rank);
    }
}

/* Rank 0 often writes lines that no other rank does, so its own last one proves nothing. */
static bool rests_on_rank_0(const struct search *search)
{
    const struct roster_rank *ranks = search->roster->ranks.items;
    if (!ranges_contain(&search->out->ranks, 0))
        return false;
    for (size_t i = 1; i < search->roster->ranks.count; i++)
        if (ranks[i].main && ranks[i].main->recent[0] == ranks[0].main->recent[0])
            return false;
    return true;
}

/*
 * A rank that comes too late finds its connections closed, and so looks like a victim. The one
 * rank without an error then ends as those that timed out do, and was stopped while it waited.
 */
static bool has_latecomer(const struct search *search)
{
    const struct roster *roster = search->roster;
    const struct roster_rank *only = roster_find(roster, search->out->ranks.items[0].first);
    if (!roster->timed_out || !only || !only->main || is_elsewhere(search, only))
        return false;
    for (size_t i = 0; i < roster->ranks.count; i++) {
        const struct roster_rank *rank = &roster->ranks.items[i];
        if (rank->error.kind == PHRASE_PEER_LOST && rank->main &&
            rank->main->recent[0] != only->main->recent[0] &&
            rank->main->recent[0] == only->main->recent[1])
            return true;
    }
    return false;
}

static void find_reason(struct search *search, bool known_to_wait)
{
    const uint64_t size = roster_size(search->roster);
    if (find_accused(search))
        return;
    const uint64_t absent = select_ranks(search, ABSENCE_ONLY, is_any);
    if (!absent) {
        compare_calls(search);
        if (!search->out->awaited)
            compare_places(search);
        return;
    }
    const uint64_t unenqueued = select_ranks(search, ABSENCE_UNENQUEUED, is_unenqueued);
    if (unenqueued && (unenqueued == 1 || 2 * unenqueued < size))
        return;
    /* Rank 0 often writes to the terminal and has no file, and some programs count from 1. */
    if (known_to_wait && absent == 1 && !ranges_contain(&search->roster->unlisted, 0) &&
        select_ranks(search, ABSENCE_ONLY, is_any) && !has_latecomer(search))
        return;
    const uint64_t behind = select_ranks(search, ABSENCE_BEHIND, is_behind);
    if (behind && 2 * behind <= size)
        return;
    const uint64_t elsewhere = select_ranks(search, ABSENCE_ELSEWHERE, is_elsewhere);
    if (search->last.count == 1 && elsewhere && !rests_on_rank_0(search) &&
        (elsewhere == 1 || (elsewhere == absent && 2 * elsewhere <= size)))
        return;
    select_ranks(search, ABSENCE_UNCLEAR, is_any);
}

/*
 * A job that is cut off at work also has ranks that are a line behind. But then the logs go on
 * until the end, whereas a hang leaves them silent for longer than their lines usually lie apart.
 */
static bool is_lasting(const struct search *search)
{
    const struct absence *out = search->out;
    const struct statement *const *stated = search->roster->stated;
    const struct statement *limit =
        stated[stated[PHRASE_TIME_LIMIT] ? PHRASE_TIME_LIMIT : PHRASE_CANCELLED];
    const struct roster_rank *rank =
        out->ranks.count ? roster_find(search->roster, out->ranks.items[0].first) : NULL;
    if (!limit || !rank || !rank->main || rank->main->last_time == NO_TIME ||
        limit->time == NO_TIME)
        return false;
    const double last = (double)rank->main->last_time;
    const double usual =
        (last - (double)rank->main->worker->earliest) / (double)rank->main->line_count;
    return (double)limit->time - last > LONG_SILENCE * MAX(usual, (double)SECOND);
}

bool absence_find(struct absence *absence, const struct roster *roster)
{
    struct search search = {absence, roster};
    find_awaited(&search);
    find_waiting(&search);
    const bool known_to_wait = absence->waiting.count > 0;
    if (!known_to_wait)
        assume_waiting(&search);
    learn_lines(&search);
    find_reason(&search, known_to_wait);
    absence->lasting = is_lasting(&search);
    map_release(&search.last);
    map_release(&search.passed);
    return !search.failed;
}

void absence_release(struct absence *absence)
{
    ranges_release(&absence->ranks);
    ranges_release(&absence->waiting);
}
