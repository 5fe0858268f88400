#include "analysis/series/not_finite.h"

enum {
    /* A rank that was never finite is a source only if the others follow within so many values. */
    SPREADING_VALUES = 2
};

void finiteness_add(struct finiteness *own, struct progress at, bool finite)
{
    if (finite) {
        own->longest_ended = MAX(own->longest_ended, own->streak);
        own->streak = 0;
        own->last_finite = at;
    } else {
        own->first_bad = own->finite == own->values ? at : own->first_bad;
        own->streak_start = own->streak++ ? own->streak_start : at;
    }
    own->finite += finite;
    own->values++;
}

/* A gap between two measurements is no longer than the gaps before it. */
static bool stays_bad(const struct finiteness *own)
{
    return own->streak > own->longest_ended;
}

struct column_ranks {
    const struct finiteness *items;
    size_t count;
    bool from_the_start; /* ranks that were never finite count */
};

/* Where a rank breaks down in this way; or NULL. */
static const struct progress *onset(const struct column_ranks *ranks, size_t index, bool lasting)
{
    const struct finiteness *own = &ranks->items[index];
    if (own->finite == own->values || (!own->finite && !ranks->from_the_start))
        return NULL;
    return !lasting ? &own->first_bad : stays_bad(own) ? &own->streak_start : NULL;
}

static int find(const struct column_ranks *ranks, bool lasting, struct breakdown *found,
                struct error *err)
{
    const struct progress *first = NULL;
    for (size_t i = 0; i < ranks->count; i++)
        if (onset(ranks, i, lasting) &&
            (!first || progress_compare(*onset(ranks, i, lasting), *first) < 0))
            first = onset(ranks, i, lasting);
    if (!first)
        return 0;
    size_t cleared = 0, doubtful = 0;
    for (size_t i = 0; i < ranks->count; i++) {
        const struct finiteness *own = &ranks->items[i];
        const struct progress *at = onset(ranks, i, lasting);
        if (at && progress_compare(*at, *first) == 0) {
            if (!ranges_add(&found->ranks, own->rank, own->rank))
                return FAIL_MEMORY(err);
            continue;
        }
        const bool was_finite = own->finite && progress_compare(own->last_finite, *first) >= 0;
        cleared += was_finite;
        doubtful += !was_finite && at;
        if (at && (!found->spreads || progress_compare(*at, found->next) < 0)) {
            found->spreads = true;
            found->next = *at;
        }
    }
    const bool is_known = cleared && !doubtful;
    found->at = *first;
    found->on_all = ranges_size(&found->ranks) == ranks->count;
    if (lasting || (is_known && ranges_size(&found->ranks) <= cleared))
        found->kind = lasting ? BREAKDOWN_LASTING : BREAKDOWN_PASSING;
    if (!is_known)
        ranges_release(&found->ranks);
    return 0;
}

static bool is_before(const struct breakdown *a, const struct breakdown *b)
{
    if (a->kind != b->kind)
        return a->kind > b->kind;
    if (progress_compare(a->at, b->at))
        return progress_compare(a->at, b->at) < 0;
    return a->ranks.count && (!b->ranks.count || ranges_size(&a->ranks) < ranges_size(&b->ranks));
}

int breakdown_offer(struct breakdown *first, uint32_t column, const struct finiteness *ranks,
                    size_t count, struct error *err)
{
    struct column_ranks all = {ranks, count};
    for (size_t i = 0; i < count; i++)
        all.from_the_start |= ranks[i].finite && stays_bad(&ranks[i]) &&
                              ranks[i].values - ranks[i].streak <= SPREADING_VALUES;
    int result = 0;
    for (int lasting = 0; result == 0 && lasting <= 1; lasting++) {
        struct breakdown found = {.column = column};
        result = find(&all, lasting, &found, err);
        if (result == 0 && found.kind && is_before(&found, first)) {
            const struct breakdown replaced = *first;
            *first = found;
            found = replaced;
        }
        ranges_release(&found.ranks);
    }
    return result;
}
