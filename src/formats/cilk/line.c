#include "formats/cilk/line.h"

#include "base/array.h"

enum {
    MOST_DIGITS = 20
};

const char *const cilk_type_names[CILK_TYPES] = {"Steal", "Orphaned", "Sync", "Workers"};

const char *cilk_parse_line(struct str text, struct cilk_line *line)
{
    const struct str type = str_take_word(&text);
    *line = (struct cilk_line){.pedigree = str_take_word(&text)};
    while (line->type < CILK_TYPES && !str_is(type, cilk_type_names[line->type]))
        line->type++;
    if (line->type == CILK_TYPES)
        return "expected Steal, Orphaned, Sync or Workers";

    const struct str first = str_take_word(&text), second = str_take_word(&text);
    if (second.size == 0)
        return str_is(first, "-1") ? "has three fields: the runtime wrote an empty pedigree"
                                   : "expected a type, a pedigree and two numbers";
    if (!str_to_i64(first, &line->values[0]) || !str_to_i64(second, &line->values[1]))
        return "expected two numbers after the pedigree";
    int64_t sequence;
    text = str_trim(text);
    line->numbered = text.size != 0;
    if (line->numbered && !str_to_i64(text, &sequence))
        return "expected the line to end after two numbers";
    if (line->type == CILK_STEAL && (line->values[0] < 0 || line->values[0] >= CILK_MOST_FILES))
        return "the victim is no worker";
    return NULL;
}

uint32_t cilk_header_workers(const struct cilk_line *line)
{
    const int64_t workers = line->values[0];
    return workers > 0 && workers <= CILK_MOST_WORKERS ? (uint32_t)workers : 0;
}

uint32_t cilk_usual_files(uint32_t workers)
{
    return workers + MAX(2 * workers, 3) - 1;
}

char *cilk_put_key(char *out, struct str pedigree)
{
    const char *at = pedigree.data, *const end = at + pedigree.size;
    for (;; at++) {
        while (end - at > 1 && at[0] == '0' && is_digit(at[1]))
            at++;
        char *const count = out++;
        while (at < end && is_digit(*at))
            *out++ = *at++;
        const struct str term = {count + 1, (size_t)(out - count) - 1};
        uint64_t value;
        if (term.size == 0 || (term.size >= MOST_DIGITS && !str_to_u64(term, &value)))
            return NULL;
        *count = (char)term.size;
        if (at == end)
            break;
        if (*at != '_' && *at != '.')
            return NULL;
    }
    *out = '\0';
    return out + 1;
}

void cilk_add_pedigree(struct buf *out, const char *key)
{
    const size_t size = strlen(key) - 1;
    char *text = buf_room(out, size);
    if (!text)
        return;
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(key[i + 1] <= MOST_DIGITS ? '_' : key[i + 1]);
    out->size += size;
}
