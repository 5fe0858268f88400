#include "model/profile/function_table.h"

#include <stdlib.h>

static uint32_t add_by_key(struct function_table *table, struct str key,
                           const struct function_spec *spec)
{
    const uint32_t id =
        ARRAY_RESERVE(&table->specs, 1) ? strtab_add(&table->keys, key) : STRTAB_NONE;
    if (id == STRTAB_NONE)
        return id;
    if (id == table->specs.count) {
        struct function_spec *kept = &table->specs.items[table->specs.count++];
        *kept = *spec;
        kept->name.data = strtab_get(&table->keys, id).data;
        kept->module.data = kept->name.data + kept->name.size + 1;
        kept->file.data = kept->module.data + kept->module.size + 1;
    }
    struct function_spec *known = &table->specs.items[id];
    if (known->call.paradigm == PARADIGM_NONE && known->call.kind == CALL_WORK)
        known->call = spec->call;
    known->overlaps |= spec->overlaps;
    return id;
}

uint32_t function_table_add(struct function_table *table, const struct function_spec *spec)
{
    /* The key is the three texts, each terminated, and then what makes that unambiguous. */
    const struct str texts[] = {spec->name, spec->module, spec->file};
    const uint32_t tail[] = {(uint32_t)spec->name.size, (uint32_t)spec->module.size, spec->line};
    const size_t size =
        spec->name.size + spec->module.size + spec->file.size + COUNT_OF(texts) + sizeof tail;
    char *const key = buf_room(&table->scratch, size), *at = key;
    if (!key)
        return STRTAB_NONE;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i].size)
            at = mempcpy(at, texts[i].data, texts[i].size);
        *at++ = '\0';
    }
    memcpy(at, tail, sizeof tail);
    return add_by_key(table, (struct str){key, size}, spec);
}

uint32_t function_table_copy(struct function_table *table, const struct function_table *from,
                             uint32_t id)
{
    return add_by_key(table, strtab_get(&from->keys, id), &from->specs.items[id]);
}

size_t function_table_cost(const struct function_table *table)
{
    return strtab_cost(&table->keys) + table->specs.count * sizeof *table->specs.items;
}

void function_table_release(struct function_table *table)
{
    strtab_release(&table->keys);
    free(table->specs.items);
    buf_release(&table->scratch);
    *table = (struct function_table){0};
}

struct function_spec function_of_timer(struct str name)
{
    /* "name [{file} {line,column}-{line,column}]", where all after the line is optional. */
    struct function_spec spec = {.name = name};
    const bool throttled = str_ends(name, "}] [THROTTLED]");
    const char *open = throttled || str_ends(name, "}]") ? str_find(name, " [{") : NULL;
    if (!open)
        return spec;
    const struct str before = {name.data, (size_t)(open - name.data)};
    const struct str position = str_from(name, before.size + strlen(" [{"));
    const char *close = str_find(position, "} {");
    if (!close)
        return spec;
    spec.file = (struct str){position.data, (size_t)(close - position.data)};
    struct str numbers = str_from(position, spec.file.size + strlen("} {"));
    uint64_t line = 0;
    spec.line = str_take_u64(&numbers, &line) && line <= UINT32_MAX ? (uint32_t)line : 0;
    /*
     * The mark of a throttled timer must stay in sight, since its figures are incomplete. And only
     * its position tells one loop from another.
     */
    if (!throttled && !str_starts(name, "Loop:"))
        spec.suffix_size = name.size - str_trim_end(before).size;
    return spec;
}

/* Where the last `wanted` is that lies outside all brackets; or the size. */
static size_t last_outside_brackets(struct str text, char wanted)
{
    size_t depth = 0;
    for (size_t i = text.size; i-- > 0;) {
        const char c = text.data[i];
        if (c == ')' || c == '>')
            depth++;
        else if ((c == '(' || c == '<') && depth)
            depth--;
        if (c == wanted && !depth)
            return i;
    }
    return text.size;
}

static struct str without_suffix(struct str text, const char *suffix)
{
    return (struct str){text.data, text.size - (str_ends(text, suffix) ? strlen(suffix) : 0)};
}

/* Without the parameters and the type of the result, if `label` is a declaration. */
static struct str declared_name(struct str label)
{
    struct str name = without_suffix(without_suffix(str_trim_end(label), " C"), " const");
    const size_t open = str_ends(name, ")") ? last_outside_brackets(name, '(') : name.size;
    if (open == name.size || open == 0 || name.data[open - 1] == ' ')
        return label;
    name.size = open;
    const size_t blank = last_outside_brackets(name, ' ');
    if (blank == name.size || str_find(name, "operator") || str_find(name, ": "))
        return name;
    for (name = str_from(name, blank + 1); str_take(&name, "*") || str_take(&name, "&");)
        continue;
    return name;
}

struct str function_bare_name(const struct function_spec *function)
{
    struct str name = declared_name(function_label(function));
    if (function->call.paradigm == PARADIGM_MPI && str_starts(name, "PMPI_"))
        name = str_from(name, 1);
    return name;
}
