#include "run/siblings/fields.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/words.h"

#include <strings.h>

enum {
    SHORTEST_ID = 8
};

struct str take_last_letters(struct str *text)
{
    const struct str whole = *text;
    while (text->size && is_letter(text->data[text->size - 1]))
        text->size--;
    return str_from(whole, text->size);
}

bool take_last_separator(struct str *text)
{
    if (!text->size || !strchr("._-=", text->data[text->size - 1]))
        return false;
    text->size--;
    return true;
}

static bool is_alphanumeric(char c)
{
    return is_letter(c) || is_digit(c);
}

static bool is_hex_digit(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/* In a template, 9 is any digit, f any hexadecimal one, and - any separator. */
static size_t template_size(struct str text, const char *template)
{
    size_t size = 0;
    for (char c; (c = template[size]); size++) {
        if (size == text.size)
            return 0;
        const char seen = text.data[size];
        if (c == '9'   ? !is_digit(seen)
            : c == 'f' ? !is_hex_digit(seen)
            : c == '-' ? !strchr("-_.:T", seen)
                       : c != seen)
            return 0;
    }
    return size < text.size && is_digit(text.data[size]) ? 0 : size;
}

/* The length of a date like 2025-03-04 at the front, with the time that may follow it; or 0. */
static size_t date_size(struct str text)
{
    static const char *const templates[] = {"2099-99-99-99-99-99", "2099-99-99-99-99", "2099-99-99",
                                            "20999999-999999"};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(templates) && !size; i++)
        size = template_size(text, templates[i]);
    return size;
}

/* The length of a UUID or of a long hexadecimal word at the front; or 0. */
static size_t id_size(struct str text)
{
    size_t size = 0, letters = 0;
    for (; size < text.size && is_hex_digit(text.data[size]); size++)
        letters += !is_digit(text.data[size]);
    if (size < SHORTEST_ID || (size < text.size && is_letter(text.data[size])))
        return 0;
    const size_t uuid = template_size(text, "ffffffff-ffff-ffff-ffff-ffffffffffff");
    /* One letter in front is a label, as in PBS's job.e1234567. */
    return uuid && text.data[size] == '-' ? uuid : letters > is_letter(text.data[0]) ? size : 0;
}

/* `before` is what precedes the word that ends in "rank". */
static enum field_meaning meaning_of_rank(struct str before)
{
    take_last_separator(&before);
    const struct str word = take_last_letters(&before);
    const size_t local = strlen("local");
    return word_is_among(str_from(word, word.size - MIN(word.size, local)), " local ")
               ? MEANS_DEVICE
               : MEANS_RANK;
}

static enum field_meaning meaning_of_number(struct str before)
{
    static const struct {
        enum field_meaning meaning;
        const char *words;
    } labels[] = {
        {MEANS_WORKER, " worker task proc process processor pe replica trainer learner r w "},
        {MEANS_DEVICE, " gpu device dev cuda npu xpu local tp pp dp ep cp "},
        {MEANS_HOST, " node host nid cn ip machine compute "},
        {MEANS_PID, " pid "},
        {MEANS_JOB,
         " job run try attempt seed trial fold exp case test epoch step iter iteration "}};
    const bool dotted = str_ends(before, ".");
    take_last_separator(&before);
    const struct str word = take_last_letters(&before), rank = STR("rank");
    if (word.size >= rank.size &&
        strncasecmp(word.data + word.size - rank.size, rank.data, rank.size) == 0)
        return meaning_of_rank((struct str){before.data, before.size + word.size - rank.size});
    /* In "node.3.log", the word is the program's name. */
    for (size_t i = 0; i < COUNT_OF(labels) && word.size && !dotted; i++)
        if (word_is_among(word, labels[i].words))
            return labels[i].meaning;
    return MEANS_NOTHING;
}

static struct name_field hashed_field(struct str name, size_t start, size_t size,
                                      enum field_meaning meaning)
{
    return (struct name_field){start, start + size, meaning,
                               hash_bytes(0, name.data + start, size) | HASHED_VALUE};
}

/* The field that starts at `at`, and does not reach beyond `name`. Its size is 0 without one. */
static struct name_field field_at(struct str name, size_t at)
{
    const struct str rest = str_from(name, at);
    size_t size = is_digit(rest.data[0]) ? date_size(rest) : 0;
    if (size) {
        struct name_field date = {at, at + size, MEANS_DATE};
        for (size_t i = 0; i < size; i++)
            if (is_digit(rest.data[i]))
                date.value = date.value * 10 + (uint64_t)(rest.data[i] - '0');
        return date;
    }
    if ((!at || !is_alphanumeric(name.data[at - 1])) && (size = id_size(rest)))
        return hashed_field(name, at, size, MEANS_NOTHING);
    while (size < rest.size && is_digit(rest.data[size]))
        size++;
    if (!size)
        return (struct name_field){at, at};
    struct name_field number = {at, at + size, meaning_of_number((struct str){name.data, at})};
    if (!str_to_u64((struct str){rest.data, size}, &number.value) || number.value >= HASHED_VALUE)
        return hashed_field(name, at, size, number.meaning);
    return number;
}

void name_fields_parse(struct str name, struct str word, struct name_fields *fields)
{
    const size_t word_at = word.size ? (size_t)(word.data - name.data) : name.size;
    fields->count = 0;
    for (size_t at = 0; at < name.size && fields->count < MOST_NAME_FIELDS;) {
        const struct name_field field =
            at == word_at
                ? hashed_field(name, at, word.size, MEANS_WORD)
                : field_at((struct str){name.data, at < word_at ? word_at : name.size}, at);
        if (field.end > at)
            fields->items[fields->count++] = field;
        at = MAX(field.end, at + 1);
    }
}

void name_shape(struct str name, const struct name_fields *fields, struct buf *out)
{
    size_t at = 0;
    for (const struct name_field *field = fields->items; field < fields->items + fields->count;
         field++) {
        const char mark[] = {'\0', (char)(field->meaning >= MEANS_DATE ? field->meaning : 0)};
        buf_add(out, name.data + at, field->start - at);
        buf_add(out, mark, sizeof mark);
        at = field->end;
    }
    buf_str_add(out, str_from(name, at));
}

const struct name_field *rank_field(const struct name_fields *fields)
{
    for (size_t i = fields->count; i-- > 0;)
        if (fields->items[i].meaning == MEANS_RANK)
            return &fields->items[i];
    return NULL;
}
