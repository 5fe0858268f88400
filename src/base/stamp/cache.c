#include "base/stamp/cache.h"

#include "base/array.h"

#define BIT(c) (UINT64_C(1) << (c) % 64)
#define BITS(first, last) (BIT(last) * 2 - BIT(first))

/* The second byte behind a stamp tells whether a fraction, PM, a zone, a year or a date follows. */
static void set_telling(struct stamp_cache *cache, const struct stamp *stamp,
                        const struct stamp_style *style, char first)
{
    const bool awaits_date = stamp->kind == STAMP_CLOCK
                                 ? style->date_last
                                 : stamp->kind == STAMP_YEARLESS && stamp_field(stamp, 'a').size;
    if (awaits_date || (first != ' ' && first != ']' && first != '"')) {
        cache->telling[0] = BITS('0', '9');
        cache->telling[1] = BITS('A', 'Z') | BIT('m');
    } else {
        cache->telling[0] = cache->telling[1] = 0;
    }
    if (first != ' ')
        return;
    cache->telling[0] |= BIT('+') | BIT('-');
    cache->telling[1] |= BIT('A') | BIT('P') | BIT('a') | BIT('p') | BIT('U') | BIT('G') |
                         (style->zone_names ? BITS('A', 'Z') : 0);
}

void stamp_cache_set(struct stamp_cache *cache, struct str line, const struct stamp *stamp,
                     const struct stamp_style *style, int64_t time)
{
    const struct str clock = stamp_field(stamp, 'S'), fraction = stamp_field(stamp, 'f');
    const struct str seconds = clock.size ? clock : stamp_field(stamp, 's');
    const size_t size = (size_t)(stamp->text.data - line.data) + stamp->text.size + 1;
    cache->size = 0;
    if (stamp->kind == STAMP_ELAPSED || seconds.size < 2 || size < 8 || fraction.size > 9 ||
        size >= line.size || size > STAMP_CACHE_SIZE || memchr(seconds.data, '.', seconds.size) ||
        memchr(fraction.data, '.', fraction.size))
        return;
    cache->seconds_at = (size_t)(seconds.data - line.data) + seconds.size - 2;
    cache->fraction_at = fraction.size ? (size_t)(fraction.data - line.data) : 0;
    cache->fraction_mask = fraction.size < 8 ? (UINT64_C(1) << 8 * fraction.size) - 1 : UINT64_MAX;
    cache->fraction_size = fraction.size;
    cache->most_seconds = clock.size ? 59 : 99;
    const int64_t digits =
        cache->fraction_at + 8 <= line.size ? stamp_cache_digits(cache, line.data) : -1;
    if (digits < 0)
        return;
    cache->time = time - digits;
    cache->size = size;
    memcpy(cache->bytes, line.data, size);
    cache->following = size + 8 <= line.size ? eight_bytes(line.data + size) : 0;
    memset(cache->mask, 0, sizeof cache->mask);
    memset(cache->mask, 0xff, size);
    if (stamp->level) /* any capital will do */
        cache->mask[stamp->text.data - line.data] = (char)0xe0;
    memset(cache->mask + cache->seconds_at, 0xf0, 2);
    memset(cache->mask + cache->fraction_at, 0xf0, fraction.size);
    set_telling(cache, stamp, style, line.data[size - 1]);
}
