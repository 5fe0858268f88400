#include "formats/superpmi/contexts.h"

#include "base/array.h"
#include "base/number.h"

#include <stdlib.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

static void sort_by_digit(const uint32_t *from, uint32_t *to, size_t count, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
}

int spmi_contexts_sort(struct spmi_contexts *contexts, struct error *err)
{
    if (contexts->count < 2)
        return 0;
    uint32_t *const spare = malloc(contexts->count * sizeof *spare);
    if (!spare)
        return FAIL_MEMORY(err);
    uint32_t *from = contexts->items, *to = spare;
    uint64_t varying = 0;
    for (size_t i = 1; i < contexts->count; i++)
        varying |= from[i] ^ from[0];
    for (unsigned shift = 0; varying >> shift; shift += DIGIT_BITS) {
        uint32_t *const sorted = to;
        sort_by_digit(from, sorted, contexts->count, shift);
        to = from;
        from = sorted;
    }
    if (from == spare)
        memcpy(contexts->items, spare, contexts->count * sizeof *spare);
    free(spare);
    return 0;
}

int spmi_contexts_normalize(struct spmi_contexts *contexts, struct error *err)
{
    const int result = spmi_contexts_sort(contexts, err);
    size_t kept = 0;
    for (size_t i = 0; i < contexts->count; i++)
        if (contexts->items[i] != (kept ? contexts->items[kept - 1] : 0))
            contexts->items[kept++] = contexts->items[i];
    contexts->count = kept;
    return result;
}

bool spmi_contexts_append(struct spmi_contexts *contexts, const struct spmi_contexts *more)
{
    if (more->count == 0)
        return true;
    if (!ARRAY_RESERVE(contexts, more->count))
        return false;
    memcpy(contexts->items + contexts->count, more->items, more->count * sizeof *more->items);
    contexts->count += more->count;
    return true;
}

static size_t count_below(const struct spmi_contexts *contexts, uint64_t bound)
{
    size_t at;
    BISECT(at, contexts->count, contexts->items[at] < bound);
    return at;
}

size_t spmi_contexts_count(const struct spmi_contexts *contexts, uint64_t context)
{
    if (context > UINT32_MAX)
        return 0;
    return count_below(contexts, context + 1) - count_below(contexts, context);
}

void spmi_contexts_remove(struct spmi_contexts *contexts, const struct spmi_contexts *unwanted)
{
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < contexts->count; i++) {
        while (next < unwanted->count && unwanted->items[next] < contexts->items[i])
            next++;
        if (next == unwanted->count || unwanted->items[next] != contexts->items[i])
            contexts->items[kept++] = contexts->items[i];
    }
    contexts->count = kept;
}

void spmi_contexts_format(const struct spmi_contexts *contexts, struct buf *out)
{
    size_t longest = strlen("0\r\n");
    for (uint32_t last = contexts->count ? contexts->items[contexts->count - 1] : 0; last >= 10;
         last /= 10)
        longest++;
    char *end = buf_room(out, contexts->count * longest + NUMBER_ROOM);
    if (!end)
        return;
    for (size_t i = 0; i < contexts->count; i++) {
        end = put_u64(end, contexts->items[i]);
        *end++ = '\r';
        *end++ = '\n';
    }
    out->size = (size_t)(end - out->data);
}
