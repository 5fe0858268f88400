#include "merge/buckets.h"

#include "base/array.h"
#include "base/varint.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DIGIT_BITS = 18,
    FARTHEST_INSERTION = 24 /* a word that must move further has its bucket sorted by a digit */
};

/* With more buckets than numbers, few share one. Twice as many pay if each value then has its own.
 */
struct digit digit_for(uint64_t least, uint64_t most, size_t count)
{
    const uint64_t range = most - least;
    const unsigned bits = bit_width(range);
    const unsigned wanted = bits <= bit_width(count) + 1 ? bits : bit_width(count);
    const unsigned shift = bits - MIN(wanted, MOST_DIGIT_BITS);
    return (struct digit){least, range, shift, (size_t)(range >> shift) + 1};
}

void sum_before(uint32_t *counts, size_t count)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t own = counts[i];
        counts[i] = sum;
        sum += own;
    }
}

static bool sort_words(uint64_t *words, size_t count);

/* NOLINTNEXTLINE(misc-no-recursion): each level takes at least five bits */
bool sort_buckets(uint64_t *words, size_t count, uint64_t base, unsigned shift)
{
    for (size_t i = 1; i < count; i++) {
        const uint64_t word = words[i];
        if (__builtin_expect(words[i - 1] <= word, 1))
            continue;
        size_t at = i;
        if (i < FARTHEST_INSERTION || words[i - FARTHEST_INSERTION] <= word) {
            for (; at && words[at - 1] > word; at--)
                words[at] = words[at - 1];
            words[at] = word;
            continue;
        }
        const uint64_t bucket = (word - base) >> shift;
        while (at && (words[at - 1] - base) >> shift == bucket)
            at--;
        while (i + 1 < count && (words[i + 1] - base) >> shift == bucket)
            i++;
        if (!sort_words(words + at, i + 1 - at))
            return false;
    }
    return true;
}

/* For a crowded bucket. False if memory is out. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static bool sort_words(uint64_t *words, size_t count)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, words[i]);
        most = MAX(most, words[i]);
    }
    const struct digit digit = digit_for(least, most, count);
    uint64_t *unsorted = malloc(count * sizeof *words + digit.buckets * sizeof(uint32_t));
    if (!unsorted)
        return false;
    uint32_t *starts = memset(unsorted + count, 0, digit.buckets * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[((unsorted[i] = words[i]) - least) >> digit.shift]++;
    sum_before(starts, digit.buckets);
    for (size_t i = 0; i < count; i++)
        words[starts[(unsorted[i] - least) >> digit.shift]++] = unsorted[i];
    free(unsorted);
    return digit.shift == 0 || sort_buckets(words, count, least, digit.shift);
}
