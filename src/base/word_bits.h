/* The classes of base/words.h for many bytes at once, for what looks at every word of a log. */
#ifndef RANKFS_BASE_WORD_BITS_H
#define RANKFS_BASE_WORD_BITS_H

#include "base/words.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    WORD_BITS = 16
};

/* Bit i is for byte i. */
struct word_bits {
    unsigned letters, word, slashes;
};

/* Of up to WORD_BITS bytes. */
static inline struct word_bits word_bits_portable(struct str text)
{
    struct word_bits bits = {0};
    for (size_t i = 0; i < text.size; i++) {
        bits.letters |= (unsigned)is_letter(text.data[i]) << i;
        bits.word |= (unsigned)is_word_byte(text.data[i]) << i;
        bits.slashes |= (unsigned)(text.data[i] == '/') << i;
    }
    return bits;
}

#ifdef __SSE2__
static inline __m128i bytes_between(__m128i bytes, char least, char most)
{
    return _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8((char)(least - 1))),
                         _mm_cmplt_epi8(bytes, _mm_set1_epi8((char)(most + 1))));
}
#endif

/* Of exactly WORD_BITS bytes. */
static inline struct word_bits word_bits(const char *text)
{
#ifdef __SSE2__
    const __m128i bytes = _mm_loadu_si128((const void *)text);
    const __m128i letters = bytes_between(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), 'a', 'z');
    const __m128i others =
        _mm_or_si128(bytes_between(bytes, '0', '9'), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('_')));
    /* A mask takes each byte's high bit, so those beyond ASCII stand for themselves. */
    return (struct word_bits){
        (unsigned)_mm_movemask_epi8(letters),
        (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_or_si128(letters, others), bytes)),
        (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('/')))};
#else
    return word_bits_portable((struct str){text, WORD_BITS});
#endif
}

/* Of the WORD_BITS bytes from `at` on, or as many as there are. */
static inline struct word_bits word_bits_at(struct str text, size_t at)
{
    if (text.size - at >= WORD_BITS)
        return word_bits(text.data + at);
    if (text.size < WORD_BITS)
        return word_bits_portable(str_from(text, at));
    const struct word_bits last = word_bits(text.data + text.size - WORD_BITS);
    const size_t before = at + WORD_BITS - text.size;
    return (struct word_bits){last.letters >> before, last.word >> before, last.slashes >> before};
}

#endif
