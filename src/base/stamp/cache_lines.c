/* stamp_cache_lines, where most of the time of a large merge would go. */
#include "base/stamp/cache.h"

#include "base/array.h"

size_t stamp_cache_lines_portable(const struct stamp_cache *cache, struct str text,
                                  struct timed_line *lines, size_t most)
{
    size_t count = 0;
    for (const char *end; count < most && (end = memchr(text.data, '\n', text.size)); count++) {
        const struct str line = {text.data, (size_t)(end + 1 - text.data)};
        lines[count] = (struct timed_line){stamp_cache_time(cache, line), line.size};
        if (lines[count].time == NO_TIME)
            break;
        text = str_from(text, line.size);
    }
    return count;
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi")))

enum {
    STRIDE = 64,      /* two vectors, which the cached bytes must fit into */
    DIGIT_WINDOW = 16 /* from the seconds on, which the fraction must fit into */
};

static inline AVX2 __m256i load(const char *bytes)
{
    return _mm256_loadu_si256((const void *)bytes);
}

/* A bit for each line end among STRIDE bytes. */
static inline AVX2 uint64_t line_ends(const char *bytes)
{
    const __m256i end = _mm256_set1_epi8('\n');
    const uint32_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(bytes), end));
    const uint32_t high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(bytes + 32), end));
    return (uint64_t)high << 32 | low;
}

/* Picks from the window the digits of a number of nanoseconds, with zeros for those it lacks. */
static AVX2 __m128i digit_order(const struct stamp_cache *cache)
{
    const __m128i seconds = _mm_setr_epi8(-1, -1, -1, -1, -1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    const __m128i places = _mm_setr_epi8(0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    const __m128i before = _mm_set1_epi8((char)(cache->fraction_at - cache->seconds_at - 1));
    const __m128i in_fraction = _mm_cmpgt_epi8(places, _mm_setzero_si128());
    const __m128i lacking = _mm_cmpgt_epi8(places, _mm_set1_epi8((char)cache->fraction_size));
    return _mm_or_si128(_mm_blendv_epi8(seconds, _mm_add_epi8(places, before), in_fraction),
                        lacking);
}

/* As stamp_cache_digits, but any bytes but digits give a number that is too large. */
static inline AVX2 uint64_t window_value(const char *window, __m128i order)
{
    const __m128i bytes = _mm_loadu_si128((const void *)window);
    __m128i digits = _mm_shuffle_epi8(_mm_and_si128(bytes, _mm_set1_epi8(15)), order);
    if (_mm_movemask_epi8(_mm_cmpgt_epi8(digits, _mm_set1_epi8(9))))
        return UINT64_MAX;
    digits = _mm_maddubs_epi16(digits, _mm_set1_epi16(10 | 1 << 8));
    digits = _mm_madd_epi16(digits, _mm_set1_epi32(100 | 1 << 16));
    digits = _mm_madd_epi16(_mm_packus_epi32(digits, digits), _mm_set1_epi32(10000 | 1 << 16));
    const uint64_t halves = (uint64_t)_mm_cvtsi128_si64(digits);
    return (halves & UINT32_MAX) * 100000000 + (halves >> 32);
}

/* It stops early near the text's end, so that no load goes beyond that. */
static AVX2 size_t take_with_avx2(const struct stamp_cache *cache, struct str *text,
                                  struct timed_line *restrict lines, size_t most)
{
    const size_t size = cache->size, least_size = MAX(size + 1, cache->fraction_at + 8);
    if (text->size < size + STRIDE)
        return 0;
    const __m256i front = load(cache->bytes), front_mask = load(cache->mask);
    const __m256i back = load(cache->bytes + 32), back_mask = load(cache->mask + 32);
    const __m128i order = digit_order(cache);
    const uint64_t too_large = (cache->most_seconds + 1ULL) * SECOND;
    const char *start = text->data, *const last_load = start + text->size - STRIDE;
    size_t count = 0;
    for (; count < most && start + size <= last_load; count++) {
        if (!_mm256_testz_si256(_mm256_xor_si256(load(start), front), front_mask) ||
            (size > 32 && !_mm256_testz_si256(_mm256_xor_si256(load(start + 32), back), back_mask)))
            break;
        const char *next = start + size;
        uint64_t ends;
        while (!(ends = line_ends(next)) && next + STRIDE <= last_load)
            next += STRIDE;
        const struct str line = {start, (size_t)(next - start) + _tzcnt_u64(ends) + 1};
        const uint64_t value = window_value(start + cache->seconds_at, order);
        if (!ends || value >= too_large || line.size < least_size || stamp_may_go_on(cache, line))
            break;
        lines[count] = (struct timed_line){cache->time + (int64_t)value, line.size};
        start += line.size;
    }
    *text = str_from(*text, (size_t)(start - text->data));
    return count;
}

static bool suits_avx2(const struct stamp_cache *cache)
{
    const size_t gap = cache->fraction_at - cache->seconds_at;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           cache->size <= STRIDE &&
           (!cache->fraction_size ||
            (cache->fraction_at > cache->seconds_at && gap + cache->fraction_size <= DIGIT_WINDOW));
}
#endif

size_t stamp_cache_lines(const struct stamp_cache *cache, struct str text, struct timed_line *lines,
                         size_t most)
{
    if (!cache->size)
        return 0;
    size_t count = 0;
#ifdef __x86_64__
    if (suits_avx2(cache))
        count = take_with_avx2(cache, &text, lines, most);
#endif
    return count + stamp_cache_lines_portable(cache, text, lines + count, most - count);
}
