#include "analysis/trace/traffic.h"

static bool is_larger(const struct traffic *a, const struct traffic *b)
{
    return a->bytes != b->bytes ? a->bytes > b->bytes : a->count > b->count;
}

static bool offer_pair(void *arg, const struct traffic *traffic)
{
    struct busiest_pairs *pairs = arg;
    traffic_add(&pairs->total, traffic->count, traffic->bytes);
    size_t place = pairs->count;
    for (; place > 0 && is_larger(traffic, &pairs->largest[place - 1]); place--)
        if (place < MOST_BUSY_PAIRS)
            pairs->largest[place] = pairs->largest[place - 1];
    if (place < MOST_BUSY_PAIRS)
        pairs->largest[place] = *traffic;
    pairs->count = MIN(pairs->count + 1, MOST_BUSY_PAIRS);
    return true;
}

int busiest_pairs_find(const struct overview *overview, struct busiest_pairs *pairs,
                       struct error *err)
{
    return overview_visit(overview, offer_pair, pairs, err);
}
