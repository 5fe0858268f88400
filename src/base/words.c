#include "base/words.h"

#include "base/number.h"

#include <strings.h>

struct str take_name_word(struct str *text)
{
    size_t size = 0;
    for (; size < text->size; size++) {
        const char c = text->data[size];
        const bool joint = size && (c == '.' || c == '/' || c == '@' || c == '-');
        if (!is_word_byte(c) &&
            !(joint && size + 1 < text->size && is_word_byte(text->data[size + 1])))
            break;
    }
    const struct str word = {text->data, size};
    *text = str_from(*text, size);
    return word;
}

bool word_is_among(struct str word, const char *list)
{
    char needle[20] = " ";
    if (word.size == 0 || word.size > sizeof needle - 3)
        return false;
    for (size_t i = 0; i < word.size; i++)
        needle[i + 1] = (char)(is_letter(word.data[i]) ? word.data[i] | 0x20 : word.data[i]);
    needle[word.size + 1] = ' ';
    return strstr(list, needle);
}

int keyword_meaning(struct str word, const struct keyword *keywords, size_t count)
{
    if (word.size < 2 || word.size >= sizeof keywords->text || !is_letter(word.data[0]))
        return 0;
    const char first = (char)(word.data[0] | 0x20);
    for (const struct keyword *keyword = keywords; keyword < keywords + count; keyword++)
        if (keyword->text[0] == first && !keyword->text[word.size] &&
            keyword->text[word.size - 1] &&
            strncasecmp_l(keyword->text, word.data, word.size, c_locale()) == 0)
            return keyword->meaning;
    return 0;
}

bool has_digit(struct str word)
{
    for (size_t i = 0; i < word.size; i++)
        if (is_digit(word.data[i]))
            return true;
    return false;
}

bool precedes_real(struct str rest)
{
    while (str_take(&rest, " ") || str_take(&rest, ":") || str_take(&rest, "="))
        continue;
    struct str word = str_take_word(&rest);
    word.size -= str_ends(word, ",");
    double real;
    int64_t whole;
    return str_to_double(word, &real) && !str_to_i64(word, &whole);
}
