#include "base/words.h"

#include "base/word_bits.h"

/* How many of the first bytes are those of a word. */
static inline size_t word_run(struct str text)
{
    size_t size = 0;
    for (; text.size - size >= WORD_BITS; size += WORD_BITS) {
        const unsigned run = (unsigned)__builtin_ctz(~word_bits(text.data + size).word);
        if (run < WORD_BITS)
            return size + run;
    }
    while (size < text.size && is_word_byte(text.data[size]))
        size++;
    return size;
}

static char lower_case(char c)
{
    return (char)(is_letter(c) ? c | 0x20 : c);
}

struct str take_name_word(struct str *text)
{
    size_t size = word_run(*text);
    while (size && size + 1 < text->size) {
        const char c = text->data[size];
        const size_t more =
            c == '.' || c == '/' || c == '@' || c == '-' ? word_run(str_from(*text, size + 1)) : 0;
        if (!more)
            break;
        size += 1 + more;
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
        needle[i + 1] = lower_case(word.data[i]);
    needle[word.size + 1] = ' ';
    return strstr(list, needle);
}

int keyword_meaning(struct str word, const struct keyword *keywords, size_t count)
{
    if (word.size < 2 || word.size >= sizeof keywords->text || !is_letter(word.data[0]))
        return 0;
    const char first = (char)(word.data[0] | 0x20);
    for (const struct keyword *keyword = keywords; keyword < keywords + count; keyword++) {
        if (keyword->text[0] != first || keyword->text[word.size] || !keyword->text[word.size - 1])
            continue;
        size_t same = 1;
        while (same < word.size && keyword->text[same] == lower_case(word.data[same]))
            same++;
        if (same == word.size)
            return keyword->meaning;
    }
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
