#include "formats/superpmi/sorted.h"

#include "base/array.h"
#include "base/hash.h"

#include <assert.h>

static void note_contexts(struct spmi_sorted *sorted, const struct spmi_contexts *more)
{
    if (!more->count)
        return;
    const uint32_t *items = more->items;
    assert(items[0] >= sorted->last);
    sorted->irregular |= items[0] == sorted->last;
    for (size_t i = 1; i < more->count && !sorted->irregular; i++)
        sorted->irregular = items[i] == items[i - 1];
    uint64_t power = 10;
    for (size_t digit = 0, first = 0, end; digit < SPMI_MOST_DIGITS; digit++, power *= 10) {
        BISECT(end, more->count, items[end] < power);
        sorted->by_digits[digit] += end - first;
        first = end;
    }
    sorted->hash = hash_bytes(sorted->hash, items, more->count * sizeof *items);
    sorted->last = items[more->count - 1];
    sorted->count += more->count;
}

int spmi_sorted_add(struct spmi_sorted *sorted, const struct spmi_contexts *more, struct error *err)
{
    note_contexts(sorted, more);
    return more->count
               ? scratch_add(&sorted->numbers, more->items, more->count * sizeof *more->items, err)
               : 0;
}

void spmi_sorted_adopt(struct spmi_sorted *sorted, struct spmi_contexts *contexts)
{
    note_contexts(sorted, contexts);
    const size_t size = sizeof *contexts->items;
    scratch_adopt(&sorted->numbers, (struct buf){(char *)contexts->items, contexts->count * size,
                                                 contexts->capacity * size});
    *contexts = (struct spmi_contexts){0};
}

int spmi_sorted_read(const struct spmi_sorted *sorted, size_t first, size_t most,
                     struct spmi_contexts *out, struct error *err)
{
    const size_t count = MIN(most, sorted->count - first), size = sizeof *out->items;
    out->count = 0;
    if (!ARRAY_RESERVE(out, count))
        return FAIL_MEMORY(err);
    out->count = count;
    return scratch_read(&sorted->numbers, out->items, count * size, first * size, err);
}

static ssize_t count_below(const struct spmi_sorted *sorted, uint64_t bound, struct error *err)
{
    size_t at;
    uint32_t context;
    int result = 0;
    BISECT(at, sorted->count,
           result == 0 &&
               (result = scratch_read(&sorted->numbers, &context, sizeof context,
                                      at * sizeof context, err)) == 0 &&
               context < bound);
    return result < 0 ? result : (ssize_t)at;
}

ssize_t spmi_sorted_count(const struct spmi_sorted *sorted, uint64_t context, struct error *err)
{
    if (context > UINT32_MAX)
        return 0;
    const ssize_t first = count_below(sorted, context, err);
    const ssize_t end = first < 0 ? first : count_below(sorted, context + 1, err);
    return end < 0 ? end : end - first;
}

/* The lines come in runs of equal length. */
static uint64_t line_size(size_t run)
{
    return strlen("0\r\n") + run;
}

uint64_t spmi_sorted_offset(const struct spmi_sorted *sorted, size_t line)
{
    uint64_t offset = 0;
    for (size_t run = 0; run < SPMI_MOST_DIGITS; run++) {
        const size_t lines = MIN(line, sorted->by_digits[run]);
        offset += lines * line_size(run);
        line -= lines;
    }
    return offset;
}

size_t spmi_sorted_line(const struct spmi_sorted *sorted, uint64_t offset)
{
    size_t line = 0;
    for (size_t run = 0; run < SPMI_MOST_DIGITS; run++) {
        if (offset < sorted->by_digits[run] * line_size(run))
            return line + offset / line_size(run);
        offset -= sorted->by_digits[run] * line_size(run);
        line += sorted->by_digits[run];
    }
    return line;
}
