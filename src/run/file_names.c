#include "run/file_names.h"

#include "base/array.h"
#include "base/codec.h"
#include "run/siblings/fields.h"

#include <stdio.h>
#include <strings.h>

static bool is_word_before(struct str name, size_t end, struct str word)
{
    return end >= word.size && strncasecmp(name.data + end - word.size, word.data, word.size) == 0;
}

bool take_rank_label(struct str *name, struct rank_label *label)
{
    const struct str word = STR("rank"), local = STR("local");
    for (size_t end = word.size; end < name->size; end++) {
        if (!is_word_before(*name, end, word))
            continue;
        const size_t start = end - word.size;
        struct str rest = str_from(*name, end + (strchr("-_.=", name->data[end]) != NULL));
        if (!str_take_u64(&rest, &label->rank))
            continue;
        label->text = (struct str){name->data + start, name->size - rest.size - start};
        label->local = is_word_before(*name, start, local) ||
                       (start && is_word_before(*name, start - 1, local));
        *name = rest;
        return true;
    }
    return false;
}

bool is_rank_folder_name(const char *name, uint64_t *rank)
{
    struct str rest = str_of(name);
    struct rank_label label;
    if (!str_starts(rest, "rank") || str_starts(rest, "rank=") || !take_rank_label(&rest, &label))
        return false;
    *rank = label.rank;
    return str_is(label.text, name);
}

bool is_worker_folder_name(const char *name)
{
    struct name_fields fields;
    name_fields_parse(str_of(name), STR(""), &fields);
    for (size_t i = 0; i < fields.count; i++)
        if (fields.items[i].meaning >= MEANS_RANK && fields.items[i].meaning <= MEANS_PID)
            return true;
    return false;
}

void name_pattern(struct str name, struct buf *out)
{
    for (size_t i = 0; i < name.size; i++)
        if (!is_digit(name.data[i]))
            buf_char(out, name.data[i]);
        else if (i == 0 || !is_digit(name.data[i - 1]))
            buf_char(out, '\0');
}

struct str input_name(const char *name)
{
    return without_compression_suffix(name);
}

const struct listed *find_input(const struct listing *listing, struct str name)
{
    static const char *const suffixes[] = {"", ".gz", ".zst", ".xz", ".bz2"};
    const struct listed *found = NULL;
    for (size_t i = 0; i < COUNT_OF(suffixes) && !found; i++) {
        char whole[NAME_MAX + 1];
        if (snprintf(whole, sizeof whole, "%.*s%s", STR_ARG(name), suffixes[i]) <= NAME_MAX)
            found = listing_find(listing, whole);
    }
    return found;
}

bool is_compressed_copy(const struct listing *listing, const char *name)
{
    const struct str plain = input_name(name);
    if (!name[plain.size])
        return false;
    const struct listed *first = find_input(listing, plain);
    return first && strcmp(first->name, name) != 0;
}

struct str extension_of(struct str name)
{
    const char *dot = memrchr(name.data, '.', name.size);
    return str_from(name, dot ? (size_t)(dot + 1 - name.data) : name.size);
}

struct str without_last_number(struct str name)
{
    size_t stem = name.size;
    while (stem && is_digit(name.data[stem - 1]))
        stem--;
    if (stem && stem < name.size && strchr("._-", name.data[stem - 1]))
        name.size = stem - 1;
    return name;
}
