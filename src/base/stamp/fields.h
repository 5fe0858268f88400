/*
 * The fields that stamps are made of, for the two readers in this folder. A stamp that is being
 * read has all that may belong to it as its text. Each take_ function reads at `at`; on success it
 * moves on and lists the field, and otherwise it changes nothing.
 */
#ifndef RANKFS_BASE_STAMP_FIELDS_H
#define RANKFS_BASE_STAMP_FIELDS_H

#include "base/array.h"
#include "base/stamp/stamp.h"
#include "base/words.h"

struct stamp_reader {
    struct stamp *stamp;
    const struct stamp_style *style;
    size_t at;
};

static inline struct stamp_reader stamp_begin(struct stamp *stamp, struct str text,
                                              const struct stamp_style *style)
{
    *stamp = (struct stamp){.text = {text.data, MIN(text.size, LONGEST_STAMP)},
                            .year = FIRST_YEAR,
                            .month = 1,
                            .day = 1};
    return (struct stamp_reader){stamp, style, 0};
}

/* Ends the stamp where the reader stands, and consumes that much of *text. */
static inline void stamp_end(const struct stamp_reader *in, struct str *text)
{
    in->stamp->text.size = in->at;
    *text = str_from(*text, in->at);
}

static inline char peek(const struct stamp_reader *in, size_t ahead)
{
    const struct str text = in->stamp->text;
    return (char)(in->at + ahead < text.size ? text.data[in->at + ahead] : 0);
}

static inline size_t digits_ahead(const struct stamp_reader *in, size_t ahead)
{
    size_t count = 0;
    while (is_digit(peek(in, ahead + count)))
        count++;
    return count;
}

/* Lists the next `size` bytes as a field, and passes them. */
static inline void pass_field(struct stamp_reader *in, char code, size_t size)
{
    struct stamp *stamp = in->stamp;
    if (stamp->field_count < MOST_STAMP_FIELDS)
        stamp->fields[stamp->field_count++] =
            (struct stamp_field){(uint8_t)in->at, (uint8_t)size, code};
    in->at += size;
}

/* The same for at most 18 digits, whose number it returns. */
static inline int64_t pass_number(struct stamp_reader *in, char code, size_t size)
{
    int64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value * 10 + (in->stamp->text.data[in->at + i] - '0');
    pass_field(in, code, size);
    return value;
}

static inline int full_year(int two_digits)
{
    return two_digits + (two_digits < FIRST_YEAR % 100 ? 2000 : 1900);
}

static inline bool is_date(int year, int month, int day)
{
    return year >= FIRST_YEAR && year < LAST_YEAR && month >= 1 && month <= 12 && day >= 1 &&
           day <= 31;
}

/* English names, whole or of three letters, in any case. The month counts from 1; 0 is none. */
int take_month_name(struct stamp_reader *in);
bool take_weekday(struct stamp_reader *in);

/* Digits, also in threes as in 839.500, which it adds to the stamp as a fraction of a second. */
bool take_fraction(struct stamp_reader *in);

/* AM or PM, `blanks` bytes ahead. */
bool take_meridiem(struct stamp_reader *in, size_t blanks, bool *afternoon);

/* Z, an offset, or a name that the style allows, `blanks` bytes ahead. It is applied to the stamp.
 */
bool take_zone(struct stamp_reader *in, size_t blanks);

#endif
