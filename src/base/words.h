/* Words in text that programs write for people. Letter case is ASCII's, whatever the locale. */
#ifndef RANKFS_BASE_WORDS_H
#define RANKFS_BASE_WORDS_H

#include "base/str.h"

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_word_byte(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || (c & 0x80);
}

/* Consumes a line and its line end. */
static inline struct str take_whole_line(struct str *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    const struct str line = {text->data, end ? (size_t)(end + 1 - text->data) : text->size};
    *text = str_from(*text, line.size);
    return line;
}

/* Consumes one of a terminal's control sequences, such as a colour. */
static inline bool take_terminal_escape(struct str *text)
{
    if (text->size < 3 || text->data[0] != '\033' || text->data[1] != '[')
        return false;
    size_t size = 2;
    while (size < text->size && text->data[size] >= 0x20 && text->data[size] < 0x40)
        size++;
    *text = str_from(*text, size + (size < text->size));
    return true;
}

/* Consumes letters, digits and underscores, and the bytes of "./@-" between them. */
struct str take_name_word(struct str *text);

bool has_digit(struct str word);

/* Whether `word`, in any case, is in a list of lower-case words that is written " like this ". */
bool word_is_among(struct str word, const char *list);

/* The same for words that are looked up in every line: what `word` means, or 0. */
struct keyword {
    char text[12]; /* in lower case */
    int meaning;
};
int keyword_meaning(struct str word, const struct keyword *keywords, size_t count);

/* Whether what follows a word is a number with a fraction or an exponent: "error: 1.2e-05". */
bool precedes_real(struct str rest);

#endif
