/* The parts of a radix sort that begins with the highest digit. */
#ifndef RANKFS_MERGE_BUCKETS_H
#define RANKFS_MERGE_BUCKETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Numbers from `base` to `base + range`, put into buckets by their highest bits. */
struct digit {
    uint64_t base, range;
    unsigned shift;
    size_t buckets;
};

/* For `count` numbers from `least` to `most`. */
struct digit digit_for(uint64_t least, uint64_t most, size_t count);

/* Turns the buckets' counts into where they start. */
void sum_before(uint32_t *counts, size_t count);

/* Sorts words that are already in the order of (word - base) >> shift. False if memory is out. */
bool sort_buckets(uint64_t *words, size_t count, uint64_t base, unsigned shift);

#endif
