#include "formats/tables/cells.h"

#include "base/words.h"

#include <math.h>

static bool parse_special(struct str text, struct number *number)
{
    const bool negative = str_take(&text, "-");
    const bool is_nan = word_is_among(text, " nan nanq nan(ind) ");
    if (!is_nan && !word_is_among(text, " inf infinity "))
        return false;
    const struct str name = is_nan ? STR("nan") : negative ? STR("-inf") : STR("inf");
    number->value = is_nan ? NAN : negative ? -INFINITY : INFINITY;
    number->size = name.size;
    memcpy(number->text, name.data, name.size);
    return true;
}

bool number_parse(struct str text, struct number *number)
{
    str_take(&text, "+");
    number->may_be_grouped = false;
    if (text.size == 0 || text.size > LONGEST_NUMBER)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        const char c = text.data[i];
        if (c == ',')
            number->may_be_grouped = text.size - i == strlen(",000") && i && text.data[0] != '0';
        else if (!is_digit(c) && !(c && strchr("+-.eEdD", c)))
            return parse_special(text, number);
        number->text[i] = (char)(c == ',' ? '.' : c == 'd' || c == 'D' ? 'e' : c);
    }
    number->size = text.size;
    return str_to_double((struct str){number->text, number->size}, &number->value);
}

bool cell_is_missing(struct str text)
{
    return text.size == 0 || word_is_among(text, " na n/a #n/a none null - ");
}
